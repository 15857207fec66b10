"""Messages for seats. Each is stored until its agent acknowledges it, so it arrives once."""

import secrets
from contextlib import suppress

from schemas.base import rfc3339
from schemas.errors import Refusal, refusal
from schemas.records import Message
from schemas.seat import Seat
from state import audit
from state.records import Reader, Txn

MAX_CHARACTERS = 16_000
MAX_WAITING = 100
# Two agents that thank each other would otherwise go on all night.
MAX_PER_SEAT_PER_HOUR = 30
SENT = "message.sent"


def send(txn: Txn, sender: str, to: Seat, text: str) -> str:
    if to.spec.agent == "command" or to.deleting:
        why = "is being deleted" if to.deleting else "runs a command, which takes no messages"
        raise refusal(f"{to.ref} {why}", "give it an item with `yard work add`")
    if not text.strip() or len(text) > MAX_CHARACTERS:
        raise refusal(f"a message has from 1 to {MAX_CHARACTERS:,} characters")
    if len(waiting(txn, to.name)) >= MAX_WAITING:
        raise refusal(f"{to.ref} already has {MAX_WAITING} messages waiting")
    message = Message(seat=to.name, id=secrets.token_hex(4), sender=sender, text=text)
    txn.put(message)
    audit.record(txn, sender, SENT, to.ref, f"{message.id}: {text}")
    return message.id


def send_notice(txn: Txn, to: Seat, text: str) -> None:
    """From yard itself, to a seat that may be unable to take it."""
    with suppress(Refusal):
        send(txn, "yard", to, text)


def send_from_seat(txn: Txn, sender: str, address: str, text: str) -> str:
    """Only among seats that share a crew or a repository, so that no code crosses between them."""
    me = txn.get(Seat, sender)
    assert me
    peers = {
        it.name: it
        for it in txn.all(Seat)
        if it != me and ((me.crew and it.crew == me.crew) or {*it.spec.repos} & {*me.spec.repos})
    }
    to = coordinator_of(txn, me) if address == "coordinator" else None
    if not (to := to or peers.get(address.removeprefix("seat/"))):
        raise refusal(f"there is no seat {address}; you can write to: {', '.join(peers) or 'none'}")
    since = rfc3339(txn.now - 3600)
    sent = audit.search(txn, {"actor": me.ref, "action": SENT, "since": since, "limit": 100})
    if len(sent) >= MAX_PER_SEAT_PER_HOUR:
        raise refusal(f"a seat may send {MAX_PER_SEAT_PER_HOUR} messages an hour")
    return send(txn, me.ref, to, text)


def coordinator_of(db: Reader, seat: Seat) -> Seat | None:
    def fits(it: Seat) -> bool:
        listens = it.spec.role == "coordinator" and it.spec.agent != "command" and not it.deleting
        return listens and it.crew == seat.crew and it.name != seat.name

    return next(filter(fits, db.all(Seat)), None) if seat.crew else None


def waiting(db: Reader, seat: str) -> list[Message]:
    return db.all(Message, "key > ? AND key < ?", f"{seat} ", f"{seat}!", order="born")


def note_typed(txn: Txn, message: Message, launch: str) -> bool:
    """False if it was acknowledged meanwhile."""
    if txn.get(Message, message.key) != message:
        return False
    if message.launch != launch:
        message = message.but(launch=launch, since=txn.now, presses=0)
    return txn.put(message.but(presses=message.presses + 1))


def acknowledge(txn: Txn, seat: str, id: str) -> bool:
    if message := txn.get(Message, f"{seat} {id}"):
        txn.delete(Message, message.key)
        audit.record(txn, "yard", "message.delivered", f"seat/{seat}", id)
    return message is not None


def drop(txn: Txn, seat: str) -> None:
    for message in waiting(txn, seat):
        txn.delete(Message, message.key)
        audit.record(txn, "yard", "message.dropped", f"seat/{seat}", message.id)
