"""Queries over the changes that are on their way to a base."""

from schemas.records import Change
from schemas.repo import Repo
from state import grants
from state.records import Reader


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
