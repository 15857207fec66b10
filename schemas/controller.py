"""What the loop asks of a controller."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from schemas.base import Model


@dataclass(frozen=True)
class Again:
    """Tick again after this long, even if nothing in the store changes."""

    seconds: float = 0


class Transient(Exception):
    """The world's failure rather than a bug: it is shown and retried, and needs no traceback."""


class Controller(Protocol):
    """Makes the host match one type of record, a key at a time.

    A key ticks when its record changes, when anything that its last tick read from the store
    changes, and now and then regardless. It never ticks twice at once. A tick that raises is
    retried with backoff, and shows as the object's Degraded condition.
    """

    @property
    def name(self) -> str: ...

    @property
    def watches(self) -> type[Model]: ...

    def keys(self) -> Iterable[str]:
        """The keys that may need work. History must not be among them."""

    def reconcile(self, key: str) -> Again | None: ...
