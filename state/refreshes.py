"""Asking for a Repo to be fetched."""

import secrets

from schemas.records import Refresh
from state.records import Txn


def request(txn: Txn, repo: str) -> None:
    # A new id, because a fetch that is already under way may have missed what the caller needs.
    txn.put(Refresh(repo=repo, id=secrets.token_hex(4), asked_at=txn.now))
