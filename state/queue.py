"""Queries over work. Each one's cost follows the live items, never the finished ones."""

from collections.abc import Sequence

from schemas.records import Turn
from schemas.seat import Seat
from schemas.work import LIVE_STATES, ROLE_OF_STAGE, State, Work
from state.records import Reader, Value

_STATE = "body ->> '$.status.state'"

# An item waits for its author while the author could still take it.
_AUTHOR_IS_AWAY = """NOT EXISTS (
    SELECT 1 FROM records AS seat, json_each(seat.body, '$.spec.repos') AS repo
    WHERE seat.type = 'Seat' AND seat.key = records.body ->> '$.status.seat'
    AND repo.value = records.body ->> '$.spec.repo'
    AND seat.body ->> '$.status.available'
)"""
_IS_NOT_ON_OFFER = """key NOT IN (
    SELECT body ->> '$.work' FROM records WHERE type = 'Turn' AND body ->> '$.fence' IS NULL
)"""


def unfinished(db: Reader) -> list[Work]:
    return db.all(Work, f"{_STATE} IN ({_marks(LIVE_STATES)})", *LIVE_STATES, order="born")


def needing_attention(db: Reader) -> list[str]:
    """Names of the items whose controller may have something to do."""
    started = (State.CLAIMED, State.RUNNING, State.BLOCKED)
    return [
        *db.keys(Work, f"{_STATE} IN ({_marks(started)})", *started),
        *db.keys(Work, "body ->> '$.metadata.deletionTimestamp' IS NOT NULL"),
        *db.keys(
            Work, "body ->> '$.metadata.generation' != body ->> '$.status.observedGeneration'"
        ),
    ]


def counts(db: Reader) -> dict[str, int]:
    rows = db.select(Work, f"{_STATE}, count(*)", f"1 GROUP BY {_STATE}")
    return {row[0]: row[1] for row in rows}


def in_state(db: Reader, state: State, limit: int) -> list[Work]:
    return db.all(Work, f"{_STATE} = ?", state, order=f"born LIMIT {limit}")


def turns_about(db: Reader, work: str) -> list[Turn]:
    return db.all(Turn, "body ->> '$.work' = ?", work)


def next_for(db: Reader, seat: Seat, repos: Sequence[str]) -> Work | None:
    """Finishing comes before starting; then the most urgent, then the oldest."""
    stages = [stage for stage, role in ROLE_OF_STAGE.items() if role == seat.spec.role]
    takeable = f"""{_STATE} = 'Pending' AND body ->> '$.spec.repo' = ?
        AND body ->> '$.metadata.deletionTimestamp' IS NULL AND {_IS_NOT_ON_OFFER}
        AND coalesce(body ->> '$.spec.seat' = ?, body ->> '$.spec.stage' IN ({_marks(stages)}))
        AND (body ->> '$.spec.crew' IS NULL OR body ->> '$.spec.crew' = ?)
        AND (body ->> '$.spec.pod' IS NULL OR body ->> '$.spec.pod' = ?)"""

    def first(condition: str, *args: Value) -> Work | None:
        where = f"{takeable} AND {condition} ORDER BY body ->> '$.spec.priority' DESC, born LIMIT 1"
        address = (seat.name, *stages, seat.crew, seat.spec.pod, *args)
        columns = "-(body ->> '$.spec.priority'), born, body"
        rows = [row for repo in repos for row in db.select(Work, columns, where, repo, *address)]
        return Work.model_validate_json(min(rows)[2]) if rows else None

    returned = f"key IN (SELECT key FROM records WHERE type = 'Work' AND {_STATE} = 'Pending'"
    return first(f"{returned} AND body ->> '$.status.seat' = ?)", seat.name) or first(
        f"(body ->> '$.spec.seat' IS NOT NULL OR {_AUTHOR_IS_AWAY})"
    )


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
