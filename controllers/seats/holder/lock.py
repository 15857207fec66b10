"""The lock that a holder keeps for life. The kernel frees it, so a free lock proves absence."""

import fcntl
import os
from pathlib import Path


def take_for_life(path: Path) -> bool:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    return _try_lock(descriptor, fcntl.LOCK_EX)


def is_free(path: Path) -> bool:
    """True only with proof: a lock that cannot be probed does not count as free."""
    try:
        with path.open("rb") as file:
            # Shared, so that two probes do not take each other for a holder.
            return _try_lock(file.fileno(), fcntl.LOCK_SH)
    except OSError as error:
        return isinstance(error, FileNotFoundError)


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
