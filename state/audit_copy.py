"""Keeps the audit file level with the store, since WAL cannot commit to two files as one, and
checks the two against each other and against the anchor.
"""

import io
import logging
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import BinaryIO

from schemas.api import AuditCheck
from schemas.controller import Transient
from schemas.records import AuditRow
from state import audit, audit_anchor, durable
from state.audit_anchor import Anchor
from state.audit_chain import Broken, Chain, line, lines_of
from state.home import Home, private
from state.records import Reader
from state.store import Store

log = logging.getLogger(__name__)

# A check must not see the files halfway through a copy. Only one process has a home at a time.
_files = threading.Lock()


@dataclass(frozen=True)
class AuditCopy:
    store: Store
    home: Home
    _logged: set[str] = field(default_factory=set)
    name = "audit"
    watches = AuditRow

    def keys(self) -> Iterable[str]:
        return [audit.KEY]

    def reconcile(self, key: str) -> None:
        try:
            copy_out(self.store, self.home)
        except Broken as fault:
            # Not raised, since no retry would mend it.
            if str(fault) not in self._logged:
                self._logged.add(str(fault))
                log.error("the audit log is broken, and is no longer copied: %s", fault)
        except OSError as error:
            raise Transient(f"cannot copy the audit log: {error}") from error


def copy_out(store: Store, home: Home) -> None:
    """Append the rows that the file lacks. Safe to repeat, and to crash in.

    Raises Broken rather than carry on from a place where the three do not agree: the files are
    then the evidence.
    """
    with _files, store.read() as db:
        anchor = _anchor(home) or audit_anchor.create(home.audit_anchor)
        chain = Chain(anchor.rows, anchor.head)
        with _open_copy(home) as copy:
            _seek_anchor(db, home, copy, anchor)
            size = anchor.size + _compare(db, home, copy, chain)
        with open(home.audit_log, "ab", opener=private) as copy:
            if copy.tell() > size:
                copy.truncate(size)
            for row in audit.stored_after(db, chain.rows):
                chain.follow(row, "the store")
                size += copy.write(line(row))
            if chain.rows == anchor.rows:
                return
            copy.flush()
            durable.sync(copy.fileno())
        if not anchor.rows:
            durable.sync_folder(home.root)
        audit_anchor.move(home.audit_anchor, Anchor(chain.rows, chain.head, size))


def verify(store: Store, home: Home) -> AuditCheck:
    """Recompute the whole chain, and report the first fault."""
    chain = Chain()
    try:
        with _files, store.read() as db, _open_copy(home) as copy:
            anchor = _anchor(home) or Anchor()
            _compare(db, home, copy, chain, anchored_rows=anchor.rows)
            for row in audit.stored_after(db, chain.rows):
                chain.follow(row, "the store")
            _seek_anchor(db, home, copy, anchor)
    except Broken as fault:
        return chain.report(fault)
    return chain.report()


def _anchor(home: Home) -> Anchor | None:
    anchor = audit_anchor.read(home.audit_anchor)
    # It is made before the copy is.
    if anchor is None and home.audit_log.exists():
        raise Broken(f"the anchor {home.audit_anchor} is missing")
    return anchor


def _open_copy(home: Home) -> BinaryIO:
    try:
        return home.audit_log.open("rb")
    except FileNotFoundError:
        return io.BytesIO()
    except OSError as error:
        raise Broken(f"{home.audit_log} cannot be read: {error.strerror}") from None


def _seek_anchor(db: Reader, home: Home, copy: BinaryIO, anchor: Anchor) -> None:
    """Check that both the store and the copy have the anchored row, and move past it."""
    if not anchor.rows:
        return
    row = audit.stored(db, anchor.rows)
    if not row or row["hash"] != anchor.head:
        raise Broken(f"the store has lost row {anchor.rows}, which the anchor names")
    expected = line(row)
    copy.seek(max(0, anchor.size - len(expected)))
    if copy.read(len(expected)) != expected:
        raise Broken(f"{home.audit_log} has lost row {anchor.rows}, which the anchor names")


def _compare(db: Reader, home: Home, copy: BinaryIO, chain: Chain, anchored_rows: int = 0) -> int:
    """Follow the chain for as long as the copy goes on. Returns how many bytes that was."""

    def is_settled(text: bytes) -> bool:
        # Past the anchor, a crash may have left half a line, or blocks that were never written.
        return chain.rows < anchored_rows or (text.endswith(b"\n") and b"\0" not in text)

    rows = audit.stored_after(db, chain.rows)
    size = 0
    for text in takewhile(is_settled, lines_of(copy)):
        if not (row := next(rows, None)):
            raise Broken(f"the store ends at row {chain.rows}, but {home.audit_log} goes on")
        chain.follow(row, "the store")
        if text != line(row):
            raise Broken(f"line {chain.rows} of {home.audit_log} differs from the store")
        size += len(text)
    return size
