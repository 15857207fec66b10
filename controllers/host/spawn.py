"""Running processes. Whatever a seat can influence starts through `confine`, and no other way."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from controllers.host import process
from controllers.host.sandbox import confinement
from controllers.host.sandbox.allowance import Allowance
from controllers.host.sandbox.confinement import Enclosure
from schemas.process import ProcessId

MAX_OUTPUT_BYTES = 64 * 2**20
MAX_ERROR_BYTES = 64 * 2**10


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]


@dataclass(frozen=True)
class Exit:
    code: int
    raw: bytes
    errors: str
    timed_out: bool

    @property
    def output(self) -> str:
        return self.raw.decode(errors="replace")


OnStart = Callable[[ProcessId], None]


@dataclass(frozen=True)
class Cell:
    """Where untrusted code runs: an agent, a check, or git in a seat's clone."""

    cwd: Path
    env: Mapping[str, str]
    enclosure: Enclosure | None = None
    """None only where a Policy has turned the sandbox off."""

    def confine(self, *argv: str) -> Command:
        if not self.enclosure:
            return Command(argv, self.cwd, self.env)
        wrapped, env = confinement.confine(self.enclosure, argv, self.cwd, self.env)
        return Command(wrapped, self.cwd, env)

    def allowing(self, change: Callable[[Allowance], Allowance]) -> "Cell":
        if not self.enclosure:
            return self
        return replace(
            self, enclosure=replace(self.enclosure, allowance=change(self.enclosure.allowance))
        )

    def with_env(self, more: Mapping[str, str]) -> "Cell":
        return replace(self, env={**self.env, **more})

    def offline(self) -> "Cell":
        return self.allowing(lambda allowance: replace(allowance, network=None))

    def able_to_run(self, *argv: str) -> "Cell":
        """For a command that the operator wrote, whose program may be anywhere."""
        needs = self.enclosure.needs_of(argv) if self.enclosure else ()
        return self.allowing(lambda allowance: allowance.plus("read", *needs))


def run(
    command: Command,
    timeout_seconds: float,
    *,
    stdin: str = "",
    tail_bytes: int | None = None,
    on_start: OnStart | None = None,
) -> Exit:
    """Run to the end, and leave nothing of it behind.

    With `tail_bytes`, the two streams are read as one and only their end is kept.
    """
    child = subprocess.Popen(
        command.argv,
        cwd=command.cwd,
        env=command.env,
        stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if tail_bytes else subprocess.PIPE,
        # No terminal, so nothing can stop to ask for a password.
        start_new_session=True,
    )
    output = _Tail(child.stdout, tail_bytes or MAX_OUTPUT_BYTES)
    errors = _Tail(child.stderr, MAX_ERROR_BYTES)
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        if identity := process.identify(child.pid):
            process.end_tree(identity, grace_seconds=2)

    timer = threading.Timer(timeout_seconds, expire)
    timer.daemon = True
    timer.start()
    try:
        if on_start and (identity := process.identify(child.pid)):
            on_start(identity)
        if child.stdin:
            with suppress(BrokenPipeError), child.stdin:
                child.stdin.write(os.fsencode(stdin))
        code = child.wait()
    finally:
        timer.cancel()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    return Exit(code, output.kept(), errors.kept().decode(errors="replace"), expired.is_set())


class _Tail:
    """Drains a pipe on a thread of its own, keeping the end."""

    def __init__(self, pipe: IO[bytes] | None, limit: int) -> None:
        self._kept = bytearray()
        self._thread = threading.Thread(target=self._drain, args=(pipe, limit), daemon=True)
        self._thread.start()

    def _drain(self, pipe: IO[bytes] | None, limit: int) -> None:
        if pipe:
            with pipe:
                while chunk := os.read(pipe.fileno(), 65536):
                    self._kept += chunk
                    del self._kept[:-limit]

    def kept(self) -> bytes:
        # A detached descendant can keep the pipe open for ever.
        self._thread.join(timeout=2)
        return bytes(self._kept)
