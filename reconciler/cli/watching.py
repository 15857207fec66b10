"""`apply --watch`: applying files as they are saved, but never while they are half written."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
import watchfiles

from reconciler.cli import files, output
from schemas.api import Applied, SpecFile
from schemas.errors import Refusal

QUIET_SECONDS = 0.3
VANISHED_SECONDS = 4
# A look now and then also catches what was saved between two watches.
LOOK_ANYWAY_MS = 1000

Snapshot = dict[str, bytes | None]


def watch(paths: Sequence[str], apply: Callable[[list[SpecFile]], Applied]) -> None:
    """Runs until interrupted. A save that is refused is told of, and changes nothing."""
    referred: set[str] = set()
    tried: Snapshot | None = None
    told = None
    while True:
        now = _snapshot(paths, referred)
        doubt = _doubt(now, tried or {}, paths, referred) if now != tried else None
        if doubt and doubt != told:
            output.say(f"Waiting: {doubt}.")
        told = doubt
        if now != tried and doubt is None:
            try:
                referred |= set(apply(files.read(paths))["files"]) - _names(paths, set())
            except Refusal as refused:
                output.refuse(refused)
            # What was saved while it was being applied must still count as news.
            tried = _snapshot((), referred) | now
        _await_change((*paths, *now))


def _doubt(now: Snapshot, before: Snapshot, paths: Sequence[str], referred: set[str]) -> str | None:
    """Half a file can be valid YAML, so every sign of a save in progress is heeded.

    Returns None when there is no such sign, and "" when there is one not worth a mention.
    """
    edited = {path: content for path, content in now.items() if content != before.get(path)}
    for path, content in edited.items():
        if _is_cut_short(content, before.get(path)):
            return f"{os.path.relpath(path)} looks cut short; if it is whole, end it with a newline"
    # Some editors move the old file away before they write the new one.
    vanished = any(content and now.get(path) is None for path, content in before.items())
    deadline = time.monotonic() + (VANISHED_SECONDS if vanished else QUIET_SECONDS)
    while time.monotonic() < deadline:
        time.sleep(QUIET_SECONDS)
        if _snapshot(paths, referred) != now:
            return ""
    return "" if _is_being_written(edited) or _snapshot(paths, referred) != now else None


def _is_cut_short(content: bytes | None, whole: bytes | None) -> bool:
    """Emptied, or the old text broken off in the middle of a line."""
    if content is None or not whole or content.endswith(b"\n"):
        return False
    return whole.startswith(content) and whole.rstrip() != content.rstrip()


def _is_being_written(paths: Iterable[str]) -> bool:
    wanted = set(paths)
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            # macOS does not tell the mode; there, any process that has it open counts.
            if any(
                it.path in wanted and getattr(it, "mode", "w") != "r" for it in process.open_files()
            ):
                return True
    return False


def _names(paths: Sequence[str], referred: set[str]) -> set[str]:
    with suppress(Refusal):
        referred = referred | set(files.expand(paths))
    return set(map(os.path.realpath, referred))


def _snapshot(paths: Sequence[str], referred: set[str]) -> Snapshot:
    snapshot: Snapshot = dict.fromkeys(_names(paths, referred))
    for path in snapshot:
        with suppress(OSError):
            snapshot[path] = Path(path).read_bytes()
    return snapshot


def _await_change(paths: Iterable[str]) -> None:
    # Folders, because most editors save by putting a new file in the old one's place.
    folders = {path if path.is_dir() else path.parent for path in map(Path, paths)}
    try:
        next(
            watchfiles.watch(
                *folders, recursive=False, rust_timeout=LOOK_ANYWAY_MS, yield_on_timeout=True
            )
        )
    except FileNotFoundError:
        time.sleep(LOOK_ANYWAY_MS / 1000)
