"""What every controller is given."""

from dataclasses import dataclass

from controllers.host.cells import Cells, Tenant
from controllers.host.checks import Checker
from controllers.host.environment import Operator
from controllers.host.jobs import Jobs
from controllers.host.mirror import Mirror
from schemas.policy import Policy, PolicySpec
from state.awake import Awake
from state.home import Home
from state.secrets import Vault
from state.store import Store

BUILT_IN = PolicySpec()


@dataclass(frozen=True)
class Context:
    home: Home
    store: Store
    jobs: Jobs
    cells: Cells
    vault: Vault
    awake: Awake

    @classmethod
    def open(cls, home: Home) -> "Context":
        store = Store(home.database)
        cells = Cells(home, Operator.observe())
        return cls(home, store, Jobs(store), cells, Vault(store), Awake(store))

    @property
    def operator(self) -> Operator:
        return self.cells.operator

    @property
    def checker(self) -> Checker:
        return Checker(self.home, self.jobs, self.cells, self.vault)

    def tenant(self, actor: str, repo: str, policy: str | None) -> Tenant:
        """Where the Policy is gone, the built-in one, which has the sandbox on and nothing open."""
        with self.store.read() as db:
            found = db.get(Policy, policy) if policy else None
        return Tenant(actor, repo, policy, found.spec if found else BUILT_IN)

    def mirror(self, repo: str) -> Mirror:
        return Mirror(self.home.mirror(repo))

    def now(self) -> float:
        return self.store.clock()
