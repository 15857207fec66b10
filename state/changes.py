"""Queries over the changes that are on their way to a base."""

from schemas.records import Change
from state.records import Reader


def admitted(db: Reader, repo: str) -> list[Change]:
    """Those that have passed verification, oldest first."""
    where = "body ->> '$.repo' = ? AND body ->> '$.base' IS NOT NULL"
    return db.all(Change, where, repo, order="born")
