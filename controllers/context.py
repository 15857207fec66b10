"""What every controller is given."""

from dataclasses import dataclass
from functools import cached_property

from controllers.host.checks import Checker
from controllers.host.environment import Operator
from controllers.host.jobs import Jobs
from controllers.host.mirror import Mirror
from state.home import Home
from state.secrets import Vault
from state.store import Store


@dataclass(frozen=True)
class Context:
    home: Home
    store: Store
    jobs: Jobs
    operator: Operator

    @classmethod
    def open(cls, home: Home) -> "Context":
        store = Store(home.database)
        return cls(home, store, Jobs(store), Operator.observe())

    @property
    def checker(self) -> Checker:
        return Checker(self.home, self.jobs, self.operator)

    @cached_property
    def vault(self) -> Vault:
        return Vault(self.store)

    def mirror(self, repo: str) -> Mirror:
        return Mirror(self.home.mirror(repo))

    def now(self) -> float:
        return self.store.clock()
