"""Making the cells that seats and checks run in."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from controllers.host.environment import Operator, Quarters, cleared
from controllers.host.sandbox import self_test, terms
from controllers.host.sandbox.allowance import Allowance
from controllers.host.sandbox.confinement import NAME, Contact, Enclosure
from controllers.host.spawn import Cell
from controllers.host.tokens import Tokens
from schemas.policy import PolicySpec
from schemas.repo import RepoSpec
from state.home import Home


@dataclass(frozen=True)
class Tenant:
    """Whose cell it is, and under which Policy."""

    actor: str
    """A seat, or the Repo whose checks these are."""
    repo: str
    policy_name: str | None
    policy: PolicySpec

    @property
    def isolation(self) -> str:
        return NAME if self.policy.sandbox.enabled else "none"


@dataclass(frozen=True)
class Cells:
    home: Home
    operator: Operator
    host_log: Path | None = None
    """For `yard init`: allow every host, and write here the ones that were reached."""

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens.load(self.home)

    def of(self, tenant: Tenant, cwd: Path, quarters: Quarters, repo: RepoSpec | None) -> Cell:
        cell = Cell(cwd, cleared(self.operator, quarters, repo))
        if not tenant.policy.sandbox.enabled:
            return cell
        allowance = self._terms(tenant.policy).plus("read", self.home.mirror(tenant.repo))
        allowance = allowance.plus("write", cwd, *quarters.folders)
        search_path = self.operator.variables["PATH"]
        return replace(cell, enclosure=Enclosure(allowance, self._contact(tenant), search_path))

    def problem(self, tenant: Tenant) -> str | None:
        """Why the sandbox that this tenant needs cannot be had."""
        if not tenant.policy.sandbox.enabled:
            return None
        return self_test.problem(
            self._terms(tenant.policy), self._contact(tenant), self.operator.variables["PATH"]
        )

    def _terms(self, policy: PolicySpec) -> Allowance:
        return terms.under(policy.sandbox, policy.writable_paths, self.operator, self.home)

    def _contact(self, tenant: Tenant) -> Contact:
        token = self.tokens.for_proxy(tenant.actor, tenant.repo, tenant.policy_name or "")
        return Contact(self.home, token, self.operator.proxies, self.host_log)
