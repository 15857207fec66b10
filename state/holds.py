"""Holds: how any controller keeps a seat from running, without touching its process."""

from schemas.records import Hold
from schemas.seat import Seat
from state.records import Reader, Txn


def on(db: Reader, *subjects: str) -> list[Hold]:
    return [
        hold
        for subject in subjects
        for hold in db.all(Hold, "key > ? AND key < ?", f"{subject} ", f"{subject}!")
    ]


def on_seat(db: Reader, seat: Seat) -> list[Hold]:
    return on(db, seat.ref, seat.metadata.owner, f"account/{seat.spec.account_name}")


def publish(txn: Txn, by: str, holds: list[Hold]) -> None:
    """Make these the only holds that `by` has placed."""
    wanted = {hold.key for hold in holds}
    for hold in placed_by(txn, by):
        if hold.key not in wanted:
            txn.delete(Hold, hold.key)
    for hold in holds:
        txn.put(hold)


def placed_by(db: Reader, by: str) -> list[Hold]:
    return db.all(Hold, "body ->> '$.by' = ?", by)


def lift_all(txn: Txn, ref: str) -> None:
    """For an object that is going away: the holds on it, and the holds it placed."""
    for hold in (*on(txn, ref), *placed_by(txn, ref)):
        txn.delete(Hold, hold.key)
