"""The lease rules, applied inside the caller's transaction."""

from datetime import datetime

from schemas.base import rfc3339
from schemas.records import Lease
from state.lease_rules import Command, Grant, Refused, Validate, View, decide
from state.records import Reader, Txn


class LeaseRefused(Exception):
    """Raising this undoes the write that the lease guards."""


def perform(txn: Txn, resource: str, command: Command) -> Lease:
    outcome = decide(_view(txn, resource, command, txn.now), command, txn.now)
    if isinstance(outcome, Refused):
        raise LeaseRefused(outcome.reason)
    if outcome.fence:
        txn.put(outcome)
    return outcome


def valid(db: Reader, resource: str, claim: Validate, now: float) -> Lease | None:
    outcome = decide(_view(db, resource, claim, now), claim, now)
    return None if isinstance(outcome, Refused) else outcome


def held(db: Reader) -> list[str]:
    return db.keys(Lease, "body ->> '$.holder' > ''", index="leases_by_holder")


def _view(db: Reader, resource: str, command: Command, now: float) -> View:
    lease = db.get(Lease, resource) or Lease(resource=resource)
    if not isinstance(command, Grant):
        return View(lease)
    live = "body ->> '$.holder' = ? AND body ->> '$.expiresAt' > ?"
    newest = db.select(Lease, "max(body ->> '$.grantedAt')", "1", index="leases_by_grant").get
    return View(
        lease,
        held=len(db.keys(Lease, live, command.holder, rfc3339(now), index="leases_by_holder")),
        newest_grant=datetime.fromisoformat(newest).timestamp() if newest else 0,
    )
