"""A person's answers. Only the operator's API may import this, so a seat can approve nothing."""

from schemas.errors import refusal
from schemas.records import Change, Decision
from schemas.source import Source
from schemas.work import Work
from state import audit, jobs, objects, refreshes, sources, work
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
    match objects.find(txn, subject):
        case Source() as source:
            verdict = "approved_revision" if approved else "denied_revision"
            sources.request_sync(txn, source.with_status(**{verdict: id}))
        case Work() as item if not approved:
            message = f"by {person}"
            work.move(txn, item, Command.DENY, reason="Denied", message=message, actor=person)
        case Work() as item if decision.kind == "land":
            _let_land(txn, item, person)
        case Work() as item:
            jobs.forget_failed_checks(txn, item.spec.repo)
            item = item.with_status(extra_attempts=item.status.attempts, interruptions=0, outages=0)
            work.requeue(txn, item, "Retrying", f"by {person}", actor=person)


def _let_land(txn: Txn, item: Work, person: str) -> None:
    change = txn.get(Change, item.name)
    assert change
    txn.put(change.but(approved_by=person))
    refreshes.request(txn, change.repo)
    txn.put(item := work.in_line(item, txn.now))
    if item.status.reason == work.TESTS_CHANGED:
        message = f"passes with its own changes to the tests, which {person} approved"
        item = item.with_condition("Verified", True, "Approved", message, txn.now)
        work.move(txn, item, Command.BLOCK, reason=work.LANDING, actor=person)
