"""Reading and spending what people have allowed. Nothing here can make a Grant."""

import hashlib

from schemas.base import rfc3339
from schemas.records import Grant
from state.records import Reader, Txn


def digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def find(db: Reader, scope: str, what: str, now: float) -> Grant | None:
    grant = db.get(Grant, f"{scope} {what}")
    return grant if grant and (grant.expires_at is None or now < grant.expires_at) else None


def within(db: Reader, scope: str) -> list[str]:
    return db.keys(Grant, "key > ? AND key < ?", f"{scope} ", f"{scope}!")


def drop(txn: Txn, scope: str) -> None:
    for key in within(txn, scope):
        txn.delete(Grant, key)


def drop_expired(txn: Txn) -> None:
    for key in txn.keys(Grant, "body ->> '$.expiresAt' < ?", rfc3339(txn.now)):
        txn.delete(Grant, key)
