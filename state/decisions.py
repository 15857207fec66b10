"""A person's answers: the one place where authority is written.

Only the operator's API may import this, so nothing that a seat can reach approves anything.
"""

from schemas.errors import refusal
from schemas.records import Change, Decision, Grant, Turn
from schemas.repo import Repo
from schemas.seat import Seat
from schemas.source import Source
from schemas.work import Work
from state import audit, changes, grants, jobs, leases, objects, refreshes, requests, sources, work
from state.lease_rules import Revoke
from state.matrix import Command
from state.records import Txn
from state.seal import Seal

# What names a commit needs no expiry. A command may wait for its seat to finish another item.
LIFETIME_SECONDS = {"command": 4 * 3600, "host": 24 * 3600}
_NEWS = {"command": "You may now run exactly this, once", "host": "You may now reach"}


def answer(txn: Txn, subject: str, id: str, approved: bool, person: str) -> None:
    """`id` names what the person saw; for a change, that is its exact commit."""
    decision = txn.get(Decision, subject)
    if not decision or decision.id != id:
        raise refusal(f"{subject} has moved on since it was shown", "look at it again")
    txn.delete(Decision, subject)
    about, action = decision.about or subject, f"decision.{'approved' if approved else 'denied'}"
    audit.record(txn, person, action, about, f"{decision.kind} {decision.id}: {decision.question}")
    if decision.what:
        _grant(txn, decision, approved, person)
    if decision.about:
        news = _NEWS[decision.kind] if approved else "A person refused this; do without it"
        for request in (decision, *requests.twins(txn, decision)):
            work.settle_request(txn, request, news, person)
        return
    match objects.find(txn, about):
        case Source() as source:
            sources.request_sync(txn, source)
        case Seat() as seat if approved and (turn := txn.get(Turn, seat.name)):
            # A seat that has lost its claim stops its agent and saves what it has.
            leases.perform(txn, f"work/{turn.work}", Revoke())
        case Work() as item if not approved:
            message = f"by {person}"
            work.move(txn, item, Command.DENY, reason="Denied", message=message, actor=person)
        case Work() as item if decision.kind == "land":
            _let_land(txn, item, person)
        case Work() as item:
            jobs.forget_failed_checks(txn, item.spec.repo)
            item = item.with_status(extra_attempts=item.status.attempts, interruptions=0, outages=0)
            work.requeue(txn, item, "Retrying", f"by {person}", actor=person)


def _grant(txn: Txn, decision: Decision, approved: bool, person: str) -> None:
    """A denial is kept too, so that asking again does not wear anyone down."""
    lifetime = LIFETIME_SECONDS.get(decision.kind)
    grant = Grant(
        scope=decision.scope or decision.subject,
        what=decision.what,
        allowed=approved,
        by=person,
        expires_at=txn.now + lifetime if lifetime else None,
    )
    grants.drop_expired(txn)
    txn.put(grant, Seal())
    if decision.kind == "host" and approved:
        jobs.forget_failed_checks(txn, grant.scope.removeprefix("repo/"))


def _let_land(txn: Txn, item: Work, person: str) -> None:
    change, repo = txn.get(Change, item.name), txn.get(Repo, item.spec.repo)
    assert change and repo
    refreshes.request(txn, repo.name)
    if item.status.reason == work.TESTS_CHANGED:
        message = f"passes with its own changes to the tests, which {person} approved"
        item = item.with_condition("Verified", True, "Approved", message, txn.now)
        item = work.move(txn, item, Command.BLOCK, reason=work.LANDING, actor=person)
    changes.put_in_line(txn, repo, change, item)
