"""The part of a controller that is the same for every spec kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Generic, TypeVar

from controllers.context import Context
from schemas.controller import Again
from schemas.objects import Object

Kind = TypeVar("Kind", bound=Object)


class KindController(ABC, Generic[Kind]):
    name: str
    watches: type[Kind]

    def __init__(self, context: Context) -> None:
        self.context = context
        self.store = context.store

    def keys(self) -> Iterable[str]:
        with self.store.read() as db:
            return db.keys(self.watches)

    def reconcile(self, key: str) -> Again | None:
        with self.store.read() as db:
            found = db.get(self.watches, key)
        return self.tick(found) if found else None

    @abstractmethod
    def tick(self, it: Kind, /) -> Again | None:
        """Observe, plan, act."""
