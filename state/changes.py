"""The changes that are on their way to a base, and which of them wait for a person."""

from schemas.records import Change, Decision
from schemas.repo import Repo
from schemas.work import Work
from state import audit, grants
from state.records import Reader, Txn


def admitted(db: Reader, repo: str) -> list[Change]:
    """Those that have passed verification, oldest first."""
    where = "body ->> '$.repo' = ? AND body ->> '$.base' IS NOT NULL"
    return db.all(Change, where, repo, order="born")


def approver(db: Reader, change: Change) -> str | None:
    """Who approved this very commit."""
    grant = grants.find(db, f"work/{change.work}", change.head, now=0)
    return grant.by if grant and grant.allowed else None


def needs_person(db: Reader, repo: Repo, change: Change) -> bool:
    wanted = repo.spec.land.approval == "person" or bool(change.concerns)
    return wanted and not approver(db, change)


def put_in_line(txn: Txn, repo: Repo, change: Change, item: Work) -> None:
    """Ask a person if the change needs one, and withdraw the question if it no longer does."""
    if not needs_person(txn, repo, change):
        txn.delete(Decision, item.ref)
        message = "waiting for its turn to be built"
        txn.put(item.with_condition("Landed", False, "InLine", message, txn.now))
        return
    head, question = change.head, f"Land {change.head[:10]} on {repo.status.branch} of {repo.name}?"
    txn.put(
        Decision(
            subject=item.ref, id=head, what=head, kind="land", question=question, asked_at=txn.now
        )
    )
    advice = f"run `yard approve {item.ref}`"
    txn.put(item.with_condition("Landed", False, "AwaitingApproval", advice, txn.now))
    audit.record(txn, "yard", "decision.asked", item.ref, "\n".join((question, *change.concerns)))
