"""The hash-chained audit log. Rows commit with the change they record, and are copied out later."""

from collections.abc import Iterator
from itertools import takewhile

from schemas.api import AuditQuery
from schemas.base import Model, rfc3339
from schemas.records import AuditRow
from state.audit_chain import FIELDS, Broken, Row, link
from state.records import Reader, Topic, Txn, Value, depend_on, stored_form
from state.redact import redact

KEY = "log"
TOPIC = Topic(AuditRow.__name__, KEY)
MAX_DETAIL_CHARACTERS = 8000


def record(
    txn: Txn, actor: str, action: str, subject: str, detail: str = "", data: Model | None = None
) -> None:
    last = txn.sql.execute("SELECT seq, hash FROM audit ORDER BY seq DESC LIMIT 1").get
    seq, previous = last or (0, "")
    detail = redact(detail[: 2 * MAX_DETAIL_CHARACTERS])[:MAX_DETAIL_CHARACTERS]
    facts = stored_form(data) if data else ""
    facts = facts if len(facts) <= MAX_DETAIL_CHARACTERS else ""
    fields = [seq + 1, rfc3339(txn.now), actor, action, subject, detail, facts]
    txn.sql.execute(
        "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*fields, link(previous, fields))
    )
    txn.changed.add(TOPIC)


def rows(
    db: Reader, about: str | None, after: int | None, limit: int, specs_only: bool = False
) -> list[AuditRow]:
    """Oldest first: the rows that follow `after`, or without it the newest."""
    depend_on(TOPIC)
    order = "DESC" if after is None else "ASC"
    actions = "(action GLOB 'spec.*' OR action GLOB 'source.*')" if specs_only else "1"
    found = {
        row[0]: row
        for match in (("subject = ?3", "actor = ?3") if about else ("?3 IS NULL",))
        for row in db.sql.execute(
            f"SELECT * FROM audit WHERE seq > ?1 AND {match} AND {actions}"
            f" ORDER BY seq {order} LIMIT ?2",
            (after or 0, limit, about),
        )
    }
    wanted = sorted(found)[-limit:] if after is None else sorted(found)[:limit]
    return [AuditRow.model_validate(dict(zip(FIELDS, found[seq], strict=True))) for seq in wanted]


def search(db: Reader, query: AuditQuery) -> list[Row]:
    """Oldest first: the matches that follow `after`, or without it the newest."""
    after = query.get("after")
    tests: dict[str, Value] = {
        "actor GLOB ?": query.get("actor"),
        "action GLOB ?": query.get("action"),
        "subject GLOB ?": query.get("subject"),
        "at >= ?": query.get("since"),
        "seq > ?": after,
    }
    given = {test: value for test, value in tests.items() if value is not None}
    order = "DESC" if after is None else "ASC"
    where = f"{' AND '.join(given) or 1} ORDER BY seq {order} LIMIT ?"
    found = list(_select(db, where, *given.values(), query["limit"]))
    return found[::-1] if after is None else found


def recent_with_data(db: Reader, actions: str, actors: list[str], limit: int) -> list[AuditRow]:
    """The newest rows of these actors whose action matches the pattern, and that have facts."""
    where = "actor = ? AND action GLOB ? AND data != '' ORDER BY seq DESC LIMIT ?"
    found = (row for actor in actors for row in _select(db, where, actor, actions, limit))
    return sorted(map(AuditRow.model_validate, found), key=lambda row: row.seq)[-limit:]


def latest_calls(db: Reader, actor: str, limit: int) -> list[tuple[int, str]]:
    """The numbers and details of its newest rows while they are tool calls, newest first.

    The calling tick is not woken by the next one.
    """
    query = "SELECT seq, action, detail FROM audit WHERE actor = ? ORDER BY seq DESC LIMIT ?"
    newest = list(db.sql.execute(query, (actor, limit)))
    calls = takewhile(lambda row: row[1].startswith("gate."), newest)
    return [(seq, detail) for seq, _, detail in calls]


def stored(db: Reader, seq: int) -> Row | None:
    return next(_select(db, "seq = ?", seq), None)


def stored_after(db: Reader, seq: int) -> Iterator[Row]:
    # From the start there is no bound, so that a row planted before the first is seen too.
    return _select(db, "seq > ? ORDER BY seq", seq) if seq else _select(db, "1 ORDER BY seq")


def _select(db: Reader, where: str, *args: Value) -> Iterator[Row]:
    depend_on(TOPIC)
    try:
        for values in db.sql.execute(f"SELECT * FROM audit WHERE {where}", args):
            yield dict(zip(FIELDS, values, strict=True))
    except UnicodeDecodeError:
        raise Broken("a row in the store is not text") from None
