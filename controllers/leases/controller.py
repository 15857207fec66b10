"""Ticks each held lease when its time is up."""

from collections.abc import Iterable
from dataclasses import dataclass

from controllers.context import Context
from schemas.controller import Again
from schemas.records import Lease
from state import audit, leases
from state.lease_rules import Expire, is_live
from state.records import Txn


@dataclass(frozen=True)
class Leases:
    context: Context
    name = "leases"
    watches = Lease

    def keys(self) -> Iterable[str]:
        with self.context.store.read() as db:
            return leases.held(db)

    def reconcile(self, key: str) -> Again | None:
        self.context.awake.catch_up()
        with self.context.store.read() as db:
            lease = db.get(Lease, key)
        if not (lease and lease.holder):
            return None
        if is_live(lease, now := self.context.now()):
            return Again(lease.expires_at - now)
        self.context.store.write(_expire, lease)
        return None


def _expire(txn: Txn, lease: Lease) -> None:
    if not leases.perform(txn, lease.resource, Expire()).holder:
        audit.record(txn, "yard", "lease.expired", lease.resource, f"held by {lease.holder}")
