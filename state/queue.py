"""Queries over work. Each one's cost follows the live items, never the finished ones."""

from collections.abc import Sequence
from itertools import product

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
_TAKEABLE = f"""{_STATE} = 'Pending' AND body ->> '$.spec.repo' = ?
    AND coalesce('seat/' || (body ->> '$.spec.seat'), body ->> '$.spec.stage') = ?
    AND coalesce(body ->> '$.spec.crew', '') = ? AND coalesce(body ->> '$.spec.pod', '') = ?
    AND body ->> '$.metadata.deletionTimestamp' IS NULL AND {_IS_NOT_ON_OFFER}"""


def unfinished(db: Reader) -> list[Work]:
    return [item for state in LIVE_STATES for item in in_state(db, state)]


def needing_attention(db: Reader) -> list[str]:
    """Names of the items whose controller may have something to do."""
    started = f"{_STATE} IN ('Claimed', 'Running', 'Blocked')"
    edited = "body ->> '$.metadata.generation' != body ->> '$.status.observedGeneration'"
    return [
        *db.keys(Work, started, index="work_by_state"),
        *db.keys(Work, "body ->> '$.metadata.deletionTimestamp' IS NOT NULL", index="deleting"),
        *db.keys(Work, edited, index="unobserved"),
    ]


def counts(db: Reader) -> dict[str, int]:
    found = {
        state.value: db.select(Work, "count(*)", f"{_STATE} = ?", state, index="work_by_state").get
        for state in State
    }
    return {state: count for state, count in found.items() if count}


def in_state(db: Reader, state: State, limit: int = -1) -> list[Work]:
    return db.all(Work, f"{_STATE} = ?", state, order=f"born LIMIT {limit}", index="work_by_state")


def turns_about(db: Reader, work: str) -> list[Turn]:
    return db.all(Turn, "body ->> '$.work' = ?", work, index="turns_by_work")


def next_for(db: Reader, seat: Seat, repos: Sequence[str]) -> Work | None:
    """Finishing comes before starting; then the most urgent, then the oldest."""
    stages = [stage for stage, role in ROLE_OF_STAGE.items() if role == seat.spec.role]
    callings = [
        *product(stages, {"", seat.crew or ""}, {"", seat.spec.pod or ""}),
        (seat.ref, "", ""),
    ]
    addresses = [(repo, *calling) for repo in repos for calling in callings]

    def first(index: str, condition: str, *args: Value) -> Work | None:
        where = (
            f"{_TAKEABLE} AND {condition} ORDER BY body ->> '$.spec.priority' DESC, born LIMIT 1"
        )
        columns = "-(body ->> '$.spec.priority'), born, body"
        rows = [
            row
            for at in addresses
            for row in db.select(Work, columns, where, *at, *args, index=index)
        ]
        return Work.model_validate_json(min(rows)[2]) if rows else None

    return first("work_returned", "body ->> '$.status.seat' = ?", seat.name) or first(
        "work_by_address", f"(body ->> '$.spec.seat' IS NOT NULL OR {_AUTHOR_IS_AWAY})"
    )
