"""Deadlines count the time that yard was there to see: not sleep, a clock's jump or downtime."""

import threading
import time
from collections.abc import Callable

from schemas.base import rfc3339
from schemas.records import CLAIM_SECONDS, Launch, Lease, Message, Turn
from state import audit, leases
from state.records import Txn
from state.store import Store

MIN_JUMP_SECONDS = 2


class Awake:
    """The monotonic clock stands still in sleep on Linux and macOS, and nobody can set it."""

    def __init__(self, store: Store, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._store, self._monotonic = store, monotonic
        self._lock = threading.Lock()
        self._offset = self._measure()

    def catch_up(self) -> None:
        """Call this before judging a deadline, and outside any read or write."""
        with self._lock:
            offset = self._measure()
            if abs(jump := offset - self._offset) >= MIN_JUMP_SECONDS:
                self._store.write(_shift, jump)
            self._offset = offset

    def _measure(self) -> float:
        return self._store.clock() - self._monotonic()


def forgive_downtime(txn: Txn) -> None:
    """At start-up. No seat could renew its claim while there was no daemon to do it."""
    for turn in txn.all(Turn):
        lease = txn.get(Lease, f"work/{turn.work}")
        if lease and (lease.holder, lease.fence) == (turn.holder, turn.fence):
            txn.put(lease.but(expires_at=max(lease.expires_at, txn.now + CLAIM_SECONDS / 3)))


def _shift(txn: Txn, seconds: float) -> None:
    for key in leases.held(txn):
        if lease := txn.get(Lease, key):
            txn.put(lease.but(expires_at=lease.expires_at + seconds))
    # A grant in the future would have every new one refused.
    for lease in txn.all(Lease, "body ->> '$.grantedAt' > ?", rfc3339(txn.now)):
        txn.put(lease.but(granted_at=min(lease.granted_at + seconds, txn.now)))
    for turn in txn.all(Turn):
        txn.put(turn.but(since=turn.since + seconds))
    for message in txn.all(Message, "body ->> '$.launch' IS NOT NULL"):
        txn.put(message.but(since=message.since + seconds))
    for launch in txn.all(Launch):
        txn.put(launch.but(started_at=launch.started_at + seconds))
    audit.record(txn, "yard", "clock.jumped", "host/local", f"by {seconds:+.0f} s")
