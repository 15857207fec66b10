"""The hash-chained audit log. Rows commit with the change they record, and are copied out later."""

import hashlib
import json
import os
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from schemas.base import Model, rfc3339
from schemas.records import AuditRow
from state.home import private
from state.records import Reader, Topic, Txn, Value, depend_on, stored_form
from state.redact import redact

KEY = "log"
TOPIC = Topic(AuditRow.__name__, KEY)
MAX_DETAIL_CHARACTERS = 8000
# A copied row, with every character escaped, still fits in this.
_MAX_LINE_BYTES = 32 * MAX_DETAIL_CHARACTERS
_FIELDS = tuple(AuditRow.model_fields)


def record(
    txn: Txn, actor: str, action: str, subject: str, detail: str = "", data: Model | None = None
) -> None:
    last = txn.sql.execute("SELECT seq, hash FROM audit ORDER BY seq DESC LIMIT 1").get
    seq, previous = last or (0, "")
    detail = redact(detail[: 2 * MAX_DETAIL_CHARACTERS])[:MAX_DETAIL_CHARACTERS]
    facts = stored_form(data) if data else ""
    fields = [
        seq + 1,
        rfc3339(txn.now),
        actor,
        action,
        subject,
        detail,
        facts if len(facts) <= MAX_DETAIL_CHARACTERS else "",
    ]
    txn.sql.execute(
        "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*fields, _link(previous, fields))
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
    return [AuditRow.model_validate(dict(zip(_FIELDS, found[seq], strict=True))) for seq in wanted]


def copy_out(db: Reader, path: Path) -> None:
    """Append the rows that the file lacks. Safe to repeat, and to crash in."""
    depend_on(TOPIC)
    with open(path, "a+b", opener=private) as file:
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - 2 * _MAX_LINE_BYTES))
        whole, newline, torn = file.read().rpartition(b"\n")
        if torn:
            file.truncate(start + len(whole) + len(newline))
        copied = json.loads(whole.rpartition(b"\n")[2])["seq"] if whole else 0
        file.writelines(_line(row) for row in _stored_after(db, copied))


def verify(db: Reader, path: Path) -> tuple[int, str | None]:
    """Recompute the chain and compare it with the copy. Returns its length and the first fault."""
    previous, count = "", 0
    for count, (line, row) in enumerate(zip_longest(_copied(path), _stored_after(db, 0)), 1):
        if row is None:
            return count - 1, f"the store ends at row {count - 1}, but {path} goes on"
        if row[0] != count:
            return count - 1, f"row {count} is missing from the store"
        if row[-1] != (previous := _link(previous, list(row[:-1]))):
            return count - 1, f"row {count} in the store does not match its hash"
        if line is not None and line != _line(row):
            return count - 1, f"line {count} of {path} differs from the store"
    return count, None


def _link(previous: str, fields: list[Value]) -> str:
    return hashlib.sha256(json.dumps([previous, *fields]).encode()).hexdigest()


def _stored_after(db: Reader, seq: int) -> Iterator[tuple[Value, ...]]:
    return db.sql.execute("SELECT * FROM audit WHERE seq > ? ORDER BY seq", (seq,))


def _line(row: tuple[Value, ...]) -> bytes:
    return json.dumps(dict(zip(_FIELDS, row, strict=True))).encode() + b"\n"


def _copied(path: Path) -> Iterator[bytes]:
    """The whole lines that the file has now. Read before the store, it cannot be ahead of it."""
    if not path.exists():
        return iter(())
    size = path.stat().st_size

    def lines() -> Iterator[bytes]:
        with path.open("rb") as file:
            yield from (line for line in file if line.endswith(b"\n") and file.tell() <= size)

    return lines()


def recent_with_data(db: Reader, actions: str, actors: list[str], limit: int) -> list[AuditRow]:
    """The newest rows of these actors whose action matches the pattern, and that have facts."""
    query = "SELECT * FROM audit WHERE actor = ? AND action GLOB ? AND data != ''"
    query += " ORDER BY seq DESC LIMIT ?"
    found = [row for actor in actors for row in db.sql.execute(query, (actor, actions, limit))]
    return [
        AuditRow.model_validate(dict(zip(_FIELDS, row, strict=True)))
        for row in sorted(found)[-limit:]
    ]
