"""On Linux, an agent's orphans become the holder's children, so that none can get away."""

import ctypes
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
# Clients wait meanwhile. A process that outlasts this has its KILL and runs no more of its code.
_PATIENCE_SECONDS = 1.0


def adopt() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def reap(spared: int | None = None) -> bool:
    """Collect those that have ended, and tell whether the holder still has a child."""
    if sys.platform == "linux":
        with suppress(ChildProcessError):
            peek = os.WEXITED | os.WNOHANG | os.WNOWAIT
            while (ended := os.waitid(os.P_ALL, 0, peek)) and ended.si_pid != spared:
                os.waitpid(ended.si_pid, 0)
            return True
    return False


def kill_all() -> None:
    """A generation at a time: the pid of an unreaped child cannot have passed to a stranger."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while reap() and time.monotonic() < deadline:
        for pid in _children():
            with suppress(PermissionError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.001)


def _children() -> list[int]:
    children = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):  # It has just ended.
            _state, parent, *_ = (process / "stat").read_bytes().rpartition(b")")[2].split()
            if int(parent) == os.getpid():
                children.append(int(process.name))
    return children
