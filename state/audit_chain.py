"""The chain's arithmetic, and its form as JSON Lines. Light to import: the command line uses it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import BinaryIO

from schemas.api import AuditCheck

Row = Mapping[str, object]

HASHED = ("seq", "at", "actor", "action", "subject", "detail", "data")
FIELDS = (*HASHED, "hash")
# Marks an export's final row, without which a cut export would pass for a whole one.
LAST = "last"
# Well above a row whose every character is escaped.
MAX_LINE_BYTES = 2**20


class Broken(Exception):
    """The log has been tampered with, or damaged."""


@dataclass
class Chain:
    """As much of a chain as has been followed."""

    rows: int = 0
    head: str = ""

    def follow(self, row: Row, place: str) -> None:
        seq = self.rows + 1
        if row["seq"] != seq:
            raise Broken(f"row {seq} is missing from {place}, or out of order")
        if row["hash"] != (expected := link(self.head, (row[name] for name in HASHED))):
            raise Broken(f"row {seq} in {place} does not match its hash")
        self.rows, self.head = seq, expected

    def report(self, fault: Broken | None = None) -> AuditCheck:
        return AuditCheck(rows=self.rows, head=self.head, fault=str(fault) if fault else None)


def link(previous: str, fields: Iterable[object]) -> str:
    return hashlib.sha256(json.dumps([previous, *fields]).encode()).hexdigest()


def line(row: Row) -> bytes:
    return json.dumps(row).encode() + b"\n"


def lines_of(file: BinaryIO) -> Iterator[bytes]:
    """In bounded pieces, whatever the file holds."""
    return iter(lambda: file.readline(MAX_LINE_BYTES), b"")


def export(rows: Iterable[Row]) -> Iterator[bytes]:
    held: Row | None = None
    for row in rows:
        if held:
            yield line(held)
        held = row
    if held:
        yield line({**held, LAST: True})


def verify_export(file: BinaryIO, name: str) -> AuditCheck:
    chain, is_whole = Chain(), False
    try:
        for number, text in enumerate(lines_of(file), 1):
            if not (row := _parse(text)):
                raise Broken(f"line {number} of {name} is not an audit row")
            chain.follow(row, name)
            is_whole = row.get(LAST) is True
        if not is_whole:
            raise Broken(f"{name} is cut short: it ends at row {chain.rows}, not marked as last")
    except Broken as fault:
        return chain.report(fault)
    return chain.report()


def _parse(text: bytes) -> Row | None:
    try:
        row = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) and row.keys() - {LAST} == set(FIELDS) else None
