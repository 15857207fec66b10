"""One process at a time writes to a $YARD_HOME: its daemon or, while that is down, one command."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from state.home import Home, write_private


class Endpoint(NamedTuple):
    pid: int
    port: int
    token: str


@contextmanager
def try_lock(home: Home) -> Iterator[bool]:
    """The kernel drops the lock with its process, so a crash leaves nothing stale."""
    descriptor = os.open(home.lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            locked = False
        else:
            locked = True
            home.endpoint.unlink(missing_ok=True)
        yield locked
    finally:
        os.close(descriptor)


def publish(home: Home, endpoint: Endpoint) -> None:
    write_private(home.endpoint, json.dumps(endpoint._asdict()))


def published(home: Home) -> Endpoint | None:
    """To be believed only while someone else holds the lock."""
    try:
        return Endpoint(**json.loads(home.endpoint.read_bytes()))
    except FileNotFoundError:
        return None
