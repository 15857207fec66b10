"""The outbox. An effect commits with the change that orders it, and is done at least once."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from schemas.base import Model
from schemas.controller import Again
from schemas.records import Effect
from state.records import Reader, Txn
from state.store import Store

# Returns None when the effect is done with. It must be safe to repeat.
Handler = Callable[[Effect], Again | None]


def order(txn: Txn, handler: str, subject: str, payload: Model) -> None:
    fields = payload.model_dump(mode="json")
    txn.put(Effect(handler=handler, subject=subject, payload=fields, ordered_at=txn.now))


def pending(db: Reader, handler: str, subject: str) -> bool:
    return db.get(Effect, f"{handler} {subject}") is not None


@dataclass(frozen=True)
class Outbox:
    store: Store
    handlers: Mapping[str, Handler]
    name = "outbox"
    watches = Effect

    def keys(self) -> Iterable[str]:
        with self.store.read() as db:
            return db.keys(Effect)

    def reconcile(self, key: str) -> Again | None:
        with self.store.read() as db:
            effect = db.get(Effect, key)
        if not effect:
            return None
        again = self.handlers[effect.handler](effect)
        if not again:
            self.store.write(Txn.delete, Effect, key)
        return again
