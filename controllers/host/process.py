"""Evidence about processes, and stops that are fenced by pid and start time."""

import os
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from controllers.host.sandbox import other_user
from schemas.process import Evidence, ProcessId

# KILL is not instant: a process must first come back from the kernel and give up its memory.
_KILL_PATIENCE_SECONDS = 5.0
_PROBE_ERRORS = (psutil.Error, OSError)
_MARK_VARIABLE = "YARD_TOKEN"

_Belongs = Callable[[psutil.Process], bool]


def identify(pid: int) -> ProcessId | None:
    """Name the process that has this pid now. `started` is for comparing; it is not a date."""
    try:
        return ProcessId(pid, _started(psutil.Process(pid)))
    except _PROBE_ERRORS:
        return None


def evidence(process: ProcessId) -> Evidence:
    try:
        found = psutil.Process(process.pid)
        return "present" if _started(found) == process.started and _runs(found) else "absent"
    except psutil.NoSuchProcess:
        return "absent"
    except _PROBE_ERRORS:
        return "unknown"


def end_tree(process: ProcessId, grace_seconds: float, mark: str | None = None) -> Evidence:
    """Stop a session leader, its descendants and its session: TERM, and after the grace KILL.

    With a `mark`, what `end_marked` would stop goes too, even if the leader has gone already.
    Nothing is reaped, so whoever started the process still gets its exit status.
    """
    in_session = _in_session(process.pid)
    marked = _marked(mark) if mark else lambda _: False
    try:
        try:
            leader = psutil.Process(process.pid)
            if _started(leader) != process.started:
                # A pid is not given out again while a session still bears it.
                return _end(marked, set(), grace_seconds)
        except psutil.NoSuchProcess:
            ended = _end(marked, set(), grace_seconds)
            # Without the leader, nothing proves that a session of this number is the same one.
            return "unknown" if ended == "absent" and _survivors(in_session, set()) else ended
        return _end(lambda it: in_session(it) or marked(it), {leader}, grace_seconds)
    except _PROBE_ERRORS:
        return "unknown"


def end_marked(prefix: str, grace_seconds: float) -> Evidence:
    """Stop this user's processes whose YARD_TOKEN starts with `prefix`, and their descendants.

    Another yard on this host may have a seat of the same name, so give `SEAT:LAUNCH:` in full.
    """
    if not prefix:
        raise ValueError("an empty prefix would stop every agent")
    try:
        return _end(_marked(prefix), set(), grace_seconds)
    except _PROBE_ERRORS:
        return "unknown"


def _in_session(session: int) -> _Belongs:
    return lambda candidate: os.getsid(candidate.pid) == session


def _marked(prefix: str) -> _Belongs:
    def is_marked(candidate: psutil.Process) -> bool:
        if candidate.pid == os.getpid():
            return False
        # Some of anyone's own processes, such as ssh-agent, let nobody read their environment.
        with suppress(psutil.AccessDenied, OSError):
            if candidate.uids().real == os.getuid():
                return candidate.environ().get(_MARK_VARIABLE, "").startswith(prefix)
        return False

    return is_marked


def _end(belongs: _Belongs, known: set[psutil.Process], grace_seconds: float) -> Evidence:
    if not (tree := _survivors(belongs, known)):
        return "absent"
    for member in tree:
        _signal(member, signal.SIGTERM)
    for _ in _polls(grace_seconds):
        if not (tree := _survivors(belongs, tree)):
            return "absent"
    for _ in _polls(_KILL_PATIENCE_SECONDS):
        if not (tree := _survivors(belongs, tree)):
            return "absent"
        for member in tree:
            _signal(member, signal.SIGKILL)
    return "present"


def _signal(member: psutil.Process, number: int) -> None:
    with suppress(psutil.Error):
        try:
            # psutil checks the start time again just before it signals.
            member.send_signal(number)
        except psutil.AccessDenied:
            # One of root's is sudo itself, which ends when its command does.
            if member.uids().real:
                other_user.kill(member.username(), member.pid, number)


def _survivors(belongs: _Belongs, known: set[psutil.Process]) -> set[psutil.Process]:
    """What still runs of those that belong, of `known`, and of their descendants.

    `known` keeps hold of a child that has left the session, once its parent is dead.
    """
    children: defaultdict[int, list[psutil.Process]] = defaultdict(list)
    unvisited = []
    for pid in psutil.pids():
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            candidate = psutil.Process(pid)
            if candidate in known or belongs(candidate):
                unvisited.append(candidate)
            else:
                children[candidate.ppid()].append(candidate)
    tree = set()
    while unvisited:
        member = unvisited.pop()
        tree.add(member)
        unvisited += children.pop(member.pid, [])
    return set(filter(_runs, tree))


def _runs(process: psutil.Process) -> bool:
    try:
        if process.status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD):
            return True
        # Linux says zombie as soon as the first thread has ended.
        return sys.platform == "linux" and process.num_threads() > 1
    except psutil.NoSuchProcess:
        return False


def _polls(seconds: float) -> Iterator[None]:
    """Yield until the time is up: often at first, since most processes end at once."""
    deadline = time.monotonic() + seconds
    pause = 0.002
    while (left := deadline - time.monotonic()) > 0:
        yield
        time.sleep(min(pause, left))
        pause = min(pause * 2, 0.1)


def _started(process: psutil.Process) -> float:
    # The public create_time() moves when the wall clock is set. This is the kernel's own record.
    recorded: float = process._proc.create_time(monotonic=True)  # type: ignore[attr-defined]
    return _boot_offset() + recorded


@cache
def _boot_offset() -> int:
    """Linux counts start times from boot, so each boot is given a range of its own."""
    if sys.platform != "linux":
        return 0
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().replace("-", "")
    # 40 random bits leave a float enough precision to tell clock ticks apart.
    return int(boot_id[:10], 16)
