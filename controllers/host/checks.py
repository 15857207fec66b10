"""Running a Repo's checks on one commit, for verification and for landing alike."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from controllers.host import spawn
from controllers.host.cells import Cells, Tenant
from controllers.host.environment import (
    Quarters,
    own_packages_first,
    setup_script,
)
from controllers.host.git import Git
from controllers.host.jobs import Failed, Jobs, Run
from controllers.host.mirror import Mirror
from controllers.host.spawn import Cell, OnStart
from schemas import durations
from schemas.controller import Transient
from schemas.documents import read_model
from schemas.records import Job
from schemas.repo import CHECKS_FILE, Check, ChecksFile, Repo
from state.home import Home
from state.redact import redact
from state.secrets import Vault

JOB_PREFIX = "check/"
SETUP_TIMEOUT = "30m"
TAIL_CHARACTERS = 4000
_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\))|[\x00-\x08\x0b-\x1f]")


def declared(repo: Repo, mirror: Mirror, commit: str) -> tuple[Check, ...]:
    """Raises Refusal if the commit's declaration cannot be read."""
    return repo.spec.checks or _declared_at(mirror, commit)


@lru_cache(maxsize=128)
def _declared_at(mirror: Mirror, commit: str) -> tuple[Check, ...]:
    text = mirror.read(commit, CHECKS_FILE)
    return read_model(ChecksFile, text, CHECKS_FILE, list_field="checks").checks if text else ()


def relevant(checks: tuple[Check, ...], changed: list[str]) -> tuple[Check, ...]:
    """If `paths` would select none, all are run: nothing is verified by running nothing."""
    selected = tuple(
        check
        for check in checks
        if not check.paths or any(GitIgnoreSpec.from_lines(check.paths).match_files(changed))
    )
    return selected if selected and changed else checks


class _SetupFailed(Failed):
    pass


def perform(cell: Cell, label: str, script: str, timeout: str, on_start: OnStart | None) -> None:
    # With -e and pipefail, neither a later line nor `| tail` can hide a failure.
    cell = cell.able_to_run("bash", "-c", script)
    command = cell.confine("bash", "-e", "-o", "pipefail", "-c", script)
    done = spawn.run(command, durations.seconds(timeout), tail_bytes=65536, on_start=on_start)
    if done.code or done.timed_out:
        how = f"timed out after {timeout}" if done.timed_out else f"exited {done.code}"
        # Redacted before it is cut, or half a key would no longer look like one.
        tail = redact(_ESCAPES.sub("", done.output))[-TAIL_CHARACTERS:].strip()
        if cell.enclosure and done.code in (126, 127):
            tail += "\n(A program outside the checkout may need `readablePaths` in the Policy.)"
        raise Failed(f"{label} {how}:\n$ {script.strip()}\n{tail}")


@dataclass(frozen=True)
class Checker:
    home: Home
    jobs: Jobs
    cells: Cells
    vault: Vault

    def ensure(
        self,
        tenant: Tenant,
        repo: Repo,
        commit: str,
        checks: tuple[Check, ...],
        base: str,
        pool: str,
    ) -> Job:
        """The job's id is the tree and all that is run on it, so no tree is checked twice."""
        mirror = Mirror(self.home.mirror(repo.name))
        inputs: list[object] = [
            mirror.tree(commit),
            repo.spec.setup,
            sorted(repo.spec.env.items()),
            checks,
        ]
        inputs += [
            tenant.policy.sandbox,
            tenant.policy.writable_paths,
            self.vault.versions(repo.spec.env),
        ]
        id = f"{JOB_PREFIX}{repo.name}/{hashlib.sha256(repr(inputs).encode()).hexdigest()[:20]}"

        def task(run: Run) -> str:
            with suppress(_SetupFailed):
                return self.run(tenant, repo, commit, checks, run.on_start)
            # Set-up uses the network. The change is to blame only if the base sets up and it,
            # tried again, does not.
            try:
                self.run(tenant, repo, base, (), run.on_start)
            except _SetupFailed as failure:
                raise Transient(f"{failure}\nIt fails on the base too.") from None
            return self.run(tenant, repo, commit, checks, run.on_start)

        spare = self.jobs.spare_heavy_slots(at_least=slots(repo))
        job = self.jobs.ensure(id, task, pool=pool, slots=min(slots(repo), spare))
        if job.state == "crashed":
            # That is no verdict on the change: the loop shows it, and tries again.
            self.jobs.forget(id)
            raise Transient(f"the checks could not be run: {job.output}")
        return job

    def run(
        self,
        tenant: Tenant,
        repo: Repo,
        commit: str,
        checks: tuple[Check, ...],
        on_start: OnStart | None = None,
    ) -> str:
        """Raises Failed."""
        if problem := self.cells.problem(tenant):
            raise Transient(problem)
        with self._fresh_checkout(tenant, repo, commit) as cell:
            try:
                if script := setup_script(repo.spec):
                    perform(cell, "The set-up", script, SETUP_TIMEOUT, on_start)
            except Failed as failure:
                raise _SetupFailed(failure) from None
            for check in checks:
                perform(cell, f'Check "{check.name}"', check.run, check.timeout, on_start)
        return ", ".join(check.name for check in checks)

    @contextmanager
    def _fresh_checkout(self, tenant: Tenant, repo: Repo, commit: str) -> Iterator[Cell]:
        self.home.checkouts.mkdir(exist_ok=True)
        root = Path(tempfile.mkdtemp(dir=self.home.checkouts))
        quarters = Quarters(
            root / "home", root / "tmp", self.home.check_cache(repo.name), root / "venv"
        )
        cell = self.cells.of(tenant, root / "src" / repo.name, quarters, repo.spec)
        git = Git.confined(cell)
        try:
            quarters.create()
            cell.cwd.mkdir(parents=True)
            git("clone", "--quiet", "--shared", "-n", str(self.home.mirror(repo.name)), ".")
            git("checkout", "--quiet", "--detach", commit)
            defaults = {"CI": "true"} | own_packages_first(cell.cwd, repo.spec)
            yield cell.with_env(defaults | dict(cell.env) | self.vault.fill(repo.spec.env))
        finally:
            shutil.rmtree(root, ignore_errors=True)
            if root.exists():
                # Some tools make their folders read-only. From inside, no link can lead chmod out.
                own = (str(it) for it in (cell.cwd, *quarters.folders) if it.is_relative_to(root))
                cell.cwd.mkdir(parents=True, exist_ok=True)
                spawn.run(cell.offline().confine("chmod", "-R", "ug+rwX", *own), 600)
                shutil.rmtree(root, ignore_errors=True)


def slots(repo: Repo) -> int:
    return repo.spec.land.slots or max(1, (os.cpu_count() or 1) // 2)
