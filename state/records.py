"""Reading and writing typed records on one connection."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

import apsw
from pydantic import JsonValue

from schemas.base import Model, Record
from schemas.records import Grant
from state.redact import redact, redact_tokens
from state.seal import Seal

R = TypeVar("R", bound=Record)
Value = str | int | float | None


class Topic(NamedTuple):
    """A record that changed or was read. No key means any record of the type."""

    type: str
    key: str | None = None


_reads: ContextVar[set[Topic] | None] = ContextVar("reads", default=None)


@contextmanager
def tracking_reads() -> Iterator[set[Topic]]:
    """Collect what this thread reads, so that it can be woken when any of it changes."""
    reads: set[Topic] = set()
    token = _reads.set(reads)
    try:
        yield reads
    finally:
        _reads.reset(token)


def depend_on(topic: Topic) -> None:
    if (reads := _reads.get()) is not None:
        reads.add(topic)


def concerns(reads: set[Topic], changes: set[Topic]) -> bool:
    return any(topic in reads or Topic(topic.type) in reads for topic in changes)


class Reader:
    """A consistent view of the store. `where` clauses are written in this package alone."""

    def __init__(self, connection: apsw.Connection) -> None:
        self.sql = connection

    def get(self, type: type[R], key: str) -> R | None:
        body = self.body(type, key)
        return None if body is None else type.model_validate_json(body)

    def all(
        self, type: type[R], where: str = "1", *args: Value, order: str = "key", index: str = ""
    ) -> list[R]:
        rows = self.select(type, "body", f"{where} ORDER BY {order}", *args, index=index)
        return [type.model_validate_json(body) for (body,) in rows]

    def keys(
        self, type: type[Record], where: str = "1", *args: Value, index: str = ""
    ) -> list[str]:
        return [key for (key,) in self.select(type, "key", where, *args, index=index)]

    def select(
        self, type: type[Record], columns: str, where: str, *args: Value, index: str = ""
    ) -> apsw.Cursor:
        depend_on(Topic(type.__name__))
        # The type is a literal so that SQLite can use that type's partial indexes.
        table = f"records INDEXED BY {index}" if index else "records"
        query = f"SELECT {columns} FROM {table} WHERE type = '{type.__name__}' AND {where}"
        return self.sql.execute(query, args)

    @property
    def version(self) -> int:
        """Rises with every change to any record."""
        return int(self.sql.execute("SELECT version FROM counter").get)

    def body(self, type: type[Record], key: str) -> str | None:
        """The record as JSON."""
        depend_on(Topic(type.__name__, key))
        query = "SELECT body FROM records WHERE type = ? AND key = ?"
        body: str | None = self.sql.execute(query, (type.__name__, key)).get
        return body


class Txn(Reader):
    """One operation on the writer's thread. It commits whole or not at all."""

    def __init__(self, connection: apsw.Connection, now: float) -> None:
        super().__init__(connection)
        self.now = now
        self.changed: set[Topic] = set()

    def put(self, record: Record, seal: Seal | None = None) -> bool:
        """Returns whether anything changed. An identical record is not written."""
        if isinstance(record, Grant) and not isinstance(seal, Seal):
            raise PermissionError("only a person's answer can make a Grant")
        name, body = type(record).__name__, stored_form(record)
        if body == self.body(type(record), record.key):
            return False
        version = self.sql.execute("UPDATE counter SET version = version + 1 RETURNING version").get
        self.sql.execute(
            "INSERT INTO records VALUES (?1, ?2, ?3, ?3, ?4)"
            " ON CONFLICT DO UPDATE SET version = ?3, body = ?4",
            (name, record.key, version, body),
        )
        self.changed.add(Topic(name, record.key))
        return True

    def delete(self, type: type[Record], key: str) -> None:
        self.sql.execute("DELETE FROM records WHERE type = ? AND key = ?", (type.__name__, key))
        if self.sql.changes():
            self.changed.add(Topic(type.__name__, key))


def stored_form(record: Model) -> str:
    body = record.model_dump_json(exclude_none=True)
    # One pass over all the text finds the rare record that needs a closer look.
    text = "\n".join(_texts(json.loads(body))) if "\\" in body else body
    if redact(text) == text:
        return body
    clean = _redacted(json.loads(body), in_spec=False)
    return json.dumps(clean, ensure_ascii=False, separators=(",", ":"))


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _redacted(value: JsonValue, in_spec: bool) -> JsonValue:
    match value:
        case str():
            return redact_tokens(value) if in_spec else redact(value)
        case list():
            return [_redacted(item, in_spec) for item in value]
        case dict():
            return {
                key: _redacted(item, in_spec or key in ("spec", "metadata"))
                for key, item in value.items()
            }
    return value
