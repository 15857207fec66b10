"""Telling a stuck seat's coordinator, and asking a person, who alone can stop it."""

from schemas.records import Alarm, Decision, Turn
from schemas.seat import Seat
from state import audit, messages
from state.records import Txn


def sound(txn: Txn, seat: Seat, turn: Turn, why: str) -> None:
    txn.put(Alarm(seat=seat.name))
    audit.record(txn, "yard", "seat.stuck", seat.ref, why)
    news = f"{seat.ref} seems stuck on work/{turn.work}: {why}"
    if coordinator := messages.coordinator_of(txn, seat):
        messages.send_notice(txn, coordinator, news)
    question = f"{news}. Stop its agent, and put the item back with what it has done?"
    txn.put(
        Decision(subject=seat.ref, id=turn.id, kind="stuck", question=question, asked_at=txn.now)
    )


def clear(txn: Txn, seat: Seat) -> None:
    txn.delete(Alarm, seat.name)
    txn.delete(Decision, seat.ref)
