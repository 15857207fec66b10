"""What happens to a work item. Each function is one transaction's worth."""

import secrets

from schemas.objects import Health, Report
from schemas.records import Change, Decision, Turn
from schemas.work import State, Work
from state import audit, grants, leases, matrix, requests
from state.lease_rules import Revoke
from state.matrix import Command
from state.records import Txn

# Reasons for being Blocked that other modules act on.
LANDING = "Landing"
TESTS_CHANGED = "TestsChanged"
NO_CHECKS = "NoChecks"
APPROVAL = "Approval"
ATTEMPTS_SPENT = "AttemptsSpent"


def queued(work: Work, now: float) -> Work:
    """A new item's status. It is set on creation, so a long queue costs the controllers nothing."""
    work = work.but(metadata=work.metadata.but(generation=1))
    for type in ("Verified", "Landed"):
        work = work.with_condition(type, False, "NotYet", "", now)
    return work.with_report(Report("Reconciling", "Queued"), now)


def move(
    txn: Txn, work: Work, *commands: Command, reason: str, message: str = "", actor: str = "yard"
) -> Work:
    """Walk the matrix, and let go of whatever the new state has no use for."""
    state = work.status.state
    for command in commands:
        state = matrix.after(state, command)
    work = work.with_status(state=state, reason=reason, message=message)
    work = work.with_report(Report(_health(work), reason, message), txn.now)
    txn.put(work)
    txn.delete(Decision, work.ref)
    if state not in (State.CLAIMED, State.RUNNING):
        _free_seat(txn, work)
    if work.finished or state == State.PENDING:
        txn.delete(Change, work.name)
        grants.drop(txn, work.ref)
    if work.finished:
        requests.withdraw(txn, work.ref)
    detail = f"{reason}: {message}" if message else reason
    audit.record(txn, actor, f"work.{state.lower()}", work.ref, detail)
    return work


def requeue(txn: Txn, work: Work, reason: str, message: str = "", actor: str = "yard") -> None:
    block = () if work.status.state == State.BLOCKED else (Command.BLOCK,)
    move(txn, work, *block, Command.UNBLOCK, reason=reason, message=message, actor=actor)


def complete(txn: Txn, work: Work, reason: str, message: str) -> None:
    # A blocked item has no claimant, so yard claims it to finish it.
    claim = (Command.CLAIM,) if work.status.state == State.BLOCKED else ()
    move(txn, work, *claim, Command.COMPLETE, reason=reason, message=message)


def block_on_person(txn: Txn, work: Work, reason: str, message: str) -> None:
    txn.delete(Change, work.name)
    move(txn, work, Command.BLOCK, reason=reason, message=message)
    question = f"{message}. Let it try again?"
    id = secrets.token_hex(4)
    txn.put(Decision(subject=work.ref, id=id, kind="retry", question=question, asked_at=txn.now))


def hand_back(txn: Txn, work: Work, reason: str, failure: str) -> None:
    """Return a refused change to its author, or to a person once the attempts are spent."""
    summary = failure.partition("\n")[0].rstrip(":.")
    work = work.with_status(last_failure=failure)
    work = work.with_condition("Verified", False, reason, summary, txn.now)
    work = work.with_condition("Landed", False, "NotYet", "", txn.now)
    txn.delete(Change, work.name)
    audit.record(txn, "yard", "work.refused", work.ref, failure)
    if not work.has_attempts_left:
        message = f"{summary}, and attempt {work.status.attempts} was the last"
        block_on_person(txn, work, ATTEMPTS_SPENT, message)
    elif turn := _turn_being_judged(txn, work):
        txn.put(progress(work, "Retrying", summary, txn.now))
        txn.put(turn.followed_by("failure", secrets.token_hex(4), txn.now))
    else:
        requeue(txn, work, reason, summary)


def settle_request(txn: Txn, request: Decision, news: str, actor: str) -> None:
    """Close a request. If an item made it, its agent is told, and woken unless it has others."""
    txn.delete(Decision, request.key)
    if item := txn.get(Work, request.about.removeprefix("work/")):
        txn.put(
            item := item.with_status(answers=(*item.status.answers, f"{news}: {request.detail}"))
        )
        if item.status.reason == APPROVAL and not requests.about(txn, item.ref):
            requeue(txn, item, "Answered", f"by {actor}", actor=actor)


def progress(work: Work, reason: str, message: str, now: float) -> Work:
    """News within a state."""
    work = work.with_status(reason=reason, message=message)
    return work.with_report(Report("Reconciling", reason, message), now)


def _health(work: Work) -> Health:
    if work.status.state == State.DONE:
        return "Ready"
    # These end with an approval or an apply, which whoever waits for the item may be about to give.
    expected = work.status.reason in (LANDING, TESTS_CHANGED, NO_CHECKS, APPROVAL)
    stuck = work.status.state == State.BLOCKED and not expected
    return "Stalled" if stuck or work.finished else "Reconciling"


def _free_seat(txn: Txn, work: Work) -> None:
    # A turn in any other phase may have unsaved files. Its seat sees the dead claim and saves them.
    if turn := _turn_being_judged(txn, work):
        txn.delete(Turn, turn.key)
    leases.perform(txn, work.ref, Revoke())


def _turn_being_judged(txn: Txn, work: Work) -> Turn | None:
    turn = txn.get(Turn, work.status.seat or "")
    return turn if turn and (turn.work, turn.phase) == (work.name, "judging") else None
