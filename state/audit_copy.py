"""Keeps the audit file level with the store. WAL cannot commit to two files as one."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from schemas.records import AuditRow
from state import audit
from state.store import Store


@dataclass(frozen=True)
class AuditCopy:
    store: Store
    path: Path
    name = "audit"
    watches = AuditRow

    def keys(self) -> Iterable[str]:
        return [audit.KEY]

    def reconcile(self, key: str) -> None:
        with self.store.read() as db:
            audit.copy_out(db, self.path)
