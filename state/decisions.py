"""A person's answers. Only the operator's API may import this, so a seat can approve nothing."""

from schemas.errors import refusal
from schemas.records import Change, Decision
from schemas.work import Work
from state import audit, jobs, refreshes, work
from state.matrix import Command
from state.records import Txn


def answer(txn: Txn, subject: str, id: str, approved: bool, person: str) -> None:
    """`id` names what the person saw; for a change, that is its exact commit."""
    decision = txn.get(Decision, subject)
    if not decision or decision.id != id:
        raise refusal(f"{subject} has moved on since it was shown", "look at it again")
    txn.delete(Decision, subject)
    action = "decision.approved" if approved else "decision.denied"
    audit.record(txn, person, action, subject, f"{decision.kind} {decision.id}")
    item = txn.get(Work, subject.partition("/")[2])
    assert item
    if not approved:
        work.move(txn, item, Command.DENY, reason="Denied", message=f"by {person}", actor=person)
    elif decision.kind == "land":
        _let_land(txn, item, person)
    else:
        jobs.forget_failed_checks(txn, item.spec.repo)
        item = item.with_status(extra_attempts=item.status.attempts, interruptions=0)
        work.requeue(txn, item, "Retrying", f"by {person}", actor=person)


def _let_land(txn: Txn, item: Work, person: str) -> None:
    change = txn.get(Change, item.name)
    assert change
    txn.put(change.but(approved_by=person))
    refreshes.request(txn, change.repo)
    if item.status.reason == work.TESTS_CHANGED:
        message = f"passes with its own changes to the tests, which {person} approved"
        item = item.with_condition("Verified", True, "Approved", message, txn.now)
        work.move(txn, item, Command.BLOCK, reason=work.LANDING, actor=person)
