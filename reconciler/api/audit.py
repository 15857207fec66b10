"""The methods that search and check the audit log."""

from controllers.context import Context
from schemas.api import AuditCheck, AuditEntries, AuditQuery, Nothing
from schemas.errors import refusal
from state import audit, audit_copy
from state.audit_chain import Broken

MAX_ROWS = 10_000


def search(context: Context, request: AuditQuery) -> AuditEntries:
    if not 0 < request["limit"] <= MAX_ROWS:
        raise refusal(f"a listing has from 1 to {MAX_ROWS:,} rows", "use `yard audit export`")
    try:
        with context.store.read() as db:
            return AuditEntries(items=[dict(row) for row in audit.search(db, request)])
    except Broken as fault:
        raise refusal(str(fault), "see `yard audit verify`") from None


def verify(context: Context, request: Nothing) -> AuditCheck:
    return audit_copy.verify(context.store, context.home)
