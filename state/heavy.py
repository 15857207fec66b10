"""The pool of slots for heavy jobs. Each slot is a lease, so a job that dies frees it."""

from schemas.host import LOCAL
from schemas.records import Lease, Room
from state import leases
from state.lease_rules import Grant, Release, Renew, is_live
from state.records import Reader, Txn

TTL_SECONDS = 60


def taken(db: Reader, now: float) -> list[Lease]:
    """Slots are taken from the lowest up, so the first that was never used is the end."""
    found: list[Lease] = []
    while lease := db.get(Lease, f"heavy/{len(found)}"):
        found.append(lease)
    return [lease for lease in found if is_live(lease, now)]


def size(db: Reader) -> int:
    room = db.get(Room, LOCAL)
    return room.heavy_slots if room else 1


def hold(txn: Txn, holder: str, keep: bool, running_checks: int) -> bool:
    """Take, renew or release the holder's slot. Returns whether it has one now."""
    in_use = taken(txn, txn.now)
    if own := next((lease for lease in in_use if lease.holder == holder), None):
        command = Renew(holder, own.fence, TTL_SECONDS) if keep else Release(holder, own.fence)
        leases.perform(txn, own.resource, command)
        return keep
    if not keep or len(in_use) + running_checks >= size(txn):
        return False
    slots = (f"heavy/{number}" for number in range(len(in_use) + 1))
    free = next(slot for slot in slots if all(slot != lease.resource for lease in in_use))
    leases.perform(txn, free, Grant(holder, TTL_SECONDS))
    return True
