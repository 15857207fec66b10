"""A seat's side of a work item: offered, acknowledged, worked on, and handed in under a fence."""

import secrets

from schemas.records import CLAIM_SECONDS, Change, Lease, Result, Turn
from schemas.seat import Seat
from schemas.work import State, Work
from state import audit, leases, queue, refreshes, requests, work
from state.lease_rules import Grant, Renew, Validate
from state.leases import LeaseRefused
from state.matrix import Command
from state.records import Reader, Txn

MAX_INTERRUPTIONS = 5
# With the seat's backoff between tries, this sits out about two hours of a vendor's trouble.
MAX_OUTAGES = 30
MAX_REPORT_CHARACTERS = 4000


def offer(txn: Txn, seat: Seat, repos: list[str]) -> None:
    """Reserve the seat's next item. It stays Pending until the seat acknowledges it."""
    if not txn.get(Turn, seat.name) and (item := queue.next_for(txn, seat, repos)):
        id, repo = secrets.token_hex(4), item.spec.repo
        txn.put(Turn(seat=seat.name, id=id, work=item.name, repo=repo, since=txn.now))
        refreshes.request(txn, repo)


def advance(txn: Txn, /, seen: Turn, **changes: object) -> bool:
    """Change a turn, unless a hook or another controller has moved it since it was seen."""
    return txn.get(Turn, seen.key) == seen and txn.put(seen.but(**changes))


def acknowledge(txn: Txn, seat: str, turn_id: str) -> str:
    """The agent has its prompt. The first acknowledgement is the claim. Returns the item's name."""
    turn = txn.get(Turn, seat)
    item = turn and txn.get(Work, turn.work)
    if not (turn and item and turn.id == turn_id and turn.phase in ("due", "sent")):
        raise LeaseRefused("this prompt is no longer current")
    fence, item = turn.fence, item.with_status(answers=())
    if fence is not None:
        leases.perform(txn, item.ref, Validate(turn.holder, fence))
        txn.put(item)
        audit.record(txn, turn.holder, "work.prompted", item.ref, turn.note)
    elif item.status.state == State.PENDING and not item.deleting:
        fence = leases.perform(txn, item.ref, Grant(turn.holder, CLAIM_SECONDS)).fence
        item = item.with_status(seat=seat)
        work.move(txn, item, Command.CLAIM, Command.START, reason="Working", actor=turn.holder)
    else:
        raise LeaseRefused(f"{item.ref} is no longer on offer")
    txn.put(turn.but(phase="working", since=txn.now, fence=fence))
    return item.name


def claim(db: Reader, turn: Turn, now: float) -> Lease | None:
    """The turn's lease, if it is still good."""
    if turn.fence is None:
        return None
    return leases.valid(db, f"work/{turn.work}", Validate(turn.holder, turn.fence), now)


def renew(txn: Txn, turn: Turn) -> None:
    if lease := claim(txn, turn, txn.now):
        leases.perform(txn, lease.resource, Renew(turn.holder, lease.fence, CLAIM_SECONDS))


def end(txn: Txn, seat: str, result: Result, report: str) -> None:
    turn = txn.get(Turn, seat)
    if turn and turn.phase == "working":
        report = report[-MAX_REPORT_CHARACTERS:]
        txn.put(turn.but(phase="ended", since=txn.now, result=result, report=report))


def hand_in(txn: Txn, turn: Turn, head: str, can_remind: bool, fault: str = "") -> None:
    """Take a turn's saved result. Under a stale fence this changes nothing."""
    item = txn.get(Work, turn.work)
    if not (item and claim(txn, turn, txn.now) and advance(txn, turn, phase="judging")):
        return
    item = item.with_status(head=head, base=turn.base)
    if turn.result == "limit":
        txn.put(item)
        txn.put(turn.followed_by("resume", secrets.token_hex(4), txn.now))
        return
    if turn.result in ("interrupted", "outage"):
        _resume(txn, item, turn)
        return
    audit.record(txn, turn.holder, "work.reported", item.ref, turn.report)
    item = item.with_status(report=turn.report)
    if turn.result != "ok" and _waits_for_a_person(txn, item, turn):
        return
    requests.withdraw(txn, item.ref)
    if turn.result == "none" and can_remind and turn.note != "reminder":
        txn.put(item)
        txn.put(turn.followed_by("reminder", secrets.token_hex(4), txn.now))
        return
    item = item.with_status(attempts=item.status.attempts + 1, interruptions=0, outages=0)
    match turn.result:
        case "ok" if fault:
            work.hand_back(txn, item, "WorkLeftBehind", fault)
        case "ok":
            txn.put(work.progress(item, "Verifying", "", txn.now))
            policy = seat.spec.policy if (seat := txn.get(Seat, turn.seat)) else None
            txn.put(
                Change(
                    work=item.name, repo=turn.repo, head=head, submitted_at=txn.now, policy=policy
                )
            )
        case "fail":
            message = "the agent ended with RESULT: fail"
            work.move(txn, item, Command.FAIL, reason="AgentFailed", message=message)
        case "none":
            work.block_on_person(txn, item, "NoResult", "the agent ended with no RESULT line")


def abandon(txn: Txn, turn: Turn, head: str | None, why: str) -> None:
    """Drop a turn. What it had saved goes with the item to whoever takes it next."""
    if txn.get(Turn, turn.key) != turn:
        return
    txn.delete(Turn, turn.key)
    item = txn.get(Work, turn.work)
    if not item or turn.fence is None or item.status.seat != turn.seat:
        return
    if head and not queue.turns_about(txn, item.name):
        txn.put(item := item.with_status(head=head, base=turn.base))
    if item.status.state == State.RUNNING and turn.phase != "judging":
        work.requeue(txn, item, "Requeued", why)


def _waits_for_a_person(txn: Txn, item: Work, turn: Turn) -> bool:
    """A turn that ended for want of an approval spends no attempt, and goes on with the answer."""
    if open_requests := requests.about(txn, item.ref):
        message = f"run `yard approve {open_requests[0].subject}`: {open_requests[0].question}"
        work.move(txn, item, Command.BLOCK, reason=work.APPROVAL, message=message)
    elif item.status.answers:
        txn.put(item)
        txn.put(turn.followed_by("resume", secrets.token_hex(4), txn.now))
    return bool(open_requests or item.status.answers)


def _resume(txn: Txn, item: Work, turn: Turn) -> None:
    """An interruption spends no attempt, but a turn that is always cut short needs a person."""
    status = item.status
    if turn.result == "outage":
        item = item.with_status(outages=(count := status.outages + 1))
    else:
        item = item.with_status(interruptions=(count := status.interruptions + 1))
    audit.record(txn, "yard", "work.interrupted", item.ref, turn.report)
    if count >= (MAX_OUTAGES if turn.result == "outage" else MAX_INTERRUPTIONS):
        message = f"its turn was cut short {count} times; last: {turn.report}"
        work.block_on_person(txn, item, "Interrupted", message)
    else:
        txn.put(item)
        txn.put(turn.followed_by("resume", secrets.token_hex(4), txn.now))
