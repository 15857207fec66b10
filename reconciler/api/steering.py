"""The methods that pause and prod, without touching any spec."""

from controllers.context import Context
from reconciler.api import lookup
from schemas.api import Named, SuspendRequest, SyncedRequest, Ticket, Waited
from schemas.base import rfc3339
from schemas.crew import Crew
from schemas.errors import refusal
from schemas.records import Hold
from schemas.seat import Seat
from schemas.source import Source
from state import audit, holds, limits, sources
from state.records import Reader, Txn

BY_PERSON = "person"


def suspend(context: Context, request: SuspendRequest) -> Named:
    """A hold, outside the spec, so that no commit can undo it."""
    person = lookup.operator()

    def write(txn: Txn) -> str:
        it = lookup.existing(txn, request["ref"])
        if not isinstance(it, Source | Crew | Seat):
            raise refusal(f"{it.ref} cannot be suspended", "name a source, a crew or a seat")
        why = f"by {person} at {rfc3339(txn.now)[:19]}Z: {request['reason']}".removesuffix(": ")
        hold = Hold(subject=it.ref, by=BY_PERSON, reason="Suspended", message=why)
        if request["suspend"]:
            txn.put(hold)
            audit.record(txn, person, "spec.suspended", it.ref, request["reason"])
        elif txn.get(Hold, hold.key):
            txn.delete(Hold, hold.key)
            audit.record(txn, person, "spec.resumed", it.ref)
        if not request["suspend"]:
            _try_again(txn, it.ref)
        if isinstance(it, Source):
            # Edits made while it was suspended are undone, even if no commit has come since.
            txn.put(it.with_status(applied_under=""))
        return it.ref

    ref = context.store.write(write)
    with context.store.read() as db:
        it = lookup.existing(db, ref)
    if not request["suspend"] and isinstance(it, Source) and it.spec.suspend:
        raise refusal(f"{ref} is still suspended by its spec", "remove `suspend: true` from it")
    return Named(ref=ref)


def sync(context: Context, request: Named) -> Ticket:
    def write(txn: Txn) -> Ticket:
        source = _source(txn, request)
        if source.spec.suspend or holds.on(txn, source.ref):
            raise refusal(f"{source.ref} is suspended", f"see `yard why {source.ref}`")
        return Ticket(ref=source.ref, number=sources.request_sync(txn, source))

    return context.store.write(write)


def synced(context: Context, request: SyncedRequest) -> Waited:
    with context.store.read() as db:
        source = _source(db, request)
    ready, done = source.condition("Ready"), source.status.syncs_done >= request["number"]
    message = f"{ready.reason}: {ready.message}" if ready else ""
    met = done and ready is not None and ready.status == "True"
    return Waited(met=met, hopeless=done and not met, message=message, final=done)


def _try_again(txn: Txn, ref: str) -> None:
    for seat in txn.all(Seat):
        if ref in (seat.ref, seat.metadata.owner):
            txn.put(seat.with_status(backoffs={}, failed_launches={}))
            limits.lift(txn, seat.spec.account_name)


def _source(db: Reader, request: Named) -> Source:
    if not isinstance(found := lookup.existing(db, request["ref"]), Source):
        raise refusal(f"{found.ref} is not a Source")
    return found
