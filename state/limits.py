"""Usage limits: a seat waits out its own, and every seat those that two of them agree on."""

from schemas.base import rfc3339
from schemas.records import Launch, Limit, Turn
from schemas.seat import Seat
from state import audit, launches, messages
from state.records import Reader, Txn

# A reset that is already past would have the seat ask again at once, over and over.
MIN_WAIT_SECONDS = 5
MAX_WAIT_SECONDS = 8 * 24 * 3600


def hit(txn: Txn, seat: str, resets_at: float) -> None:
    """End the seat's turn, to go on with after the reset. It counts against nothing."""
    turn, found, launch = txn.get(Turn, seat), txn.get(Seat, seat), txn.get(Launch, seat)
    if found and turn and turn.phase in ("working", "ended"):
        txn.put(turn.but(phase="ended", since=txn.now, result="limit", report="a usage limit"))
    elif found and launch and launch.chatting:
        # What it was asked is in its conversation, so it needs only a nudge.
        messages.send_notice(txn, found, "A usage limit cut your last reply short. Carry on.")
    else:
        return
    if launch:
        launches.note(txn, launch, chatting=False)
    resets_at = min(max(resets_at, txn.now + MIN_WAIT_SECONDS), txn.now + MAX_WAIT_SECONDS)
    for old in txn.all(Limit):
        if old.resets_at <= txn.now:
            txn.delete(Limit, old.key)
    txn.put(Limit(account=found.spec.account_name or "", seat=seat, resets_at=resets_at))
    audit.record(txn, "yard", "seat.limited", found.ref, f"until {rfc3339(resets_at)}")


def lift(txn: Txn, account: str | None) -> None:
    for limit in txn.all(Limit, "body ->> '$.account' = ?", account):
        txn.delete(Limit, limit.key)


def holding(db: Reader, seat: Seat, now: float) -> float | None:
    """When the seat may be prompted again, if not now."""
    limits = [it for it in db.all(Limit) if it.account == seat.spec.account_name]
    own = [it.resets_at for it in limits if it.seat == seat.name]
    agreed = sorted(it.resets_at for it in limits)[-2:-1]
    return max((until for until in own + agreed if until > now), default=None)
