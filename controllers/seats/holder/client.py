"""The daemon's side of a holder."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from socket import AF_UNIX
from socket import socket as Socket
from typing import Any

from controllers.host import frames
from controllers.seats.holder import lock, protocol
from controllers.seats.holder.protocol import HolderError, Terminal
from schemas.process import Evidence

__all__ = ["Holder", "HolderError", "Terminal"]

ANSWER_TIMEOUT_SECONDS = 2.0
# Longer, because every seat may be starting a Python at once on a loaded host.
START_TIMEOUT_SECONDS = 20.0


class _NoAnswer(HolderError):
    pass


@dataclass(frozen=True)
class Holder:
    """The address of a holder, which may or may not be running."""

    socket: Path
    lock: Path
    token: str = field(repr=False)

    def observe(self) -> tuple[Evidence, Terminal | None]:
        """Whether the holder runs, and its latest launch if it has had one. Never raises."""
        try:
            return "present", self._terminal()
        except HolderError:
            return "absent" if lock.is_free(self.lock) else "unknown", None

    def start(self) -> None:
        """Return once a holder answers, starting one if none runs."""
        # A loop, because a new holder gives way to anyone on the lock, even a passing probe.
        for _ in _attempts(START_TIMEOUT_SECONDS, f"no holder answers at {self.socket}"):
            if lock.is_free(self.lock):
                self._spawn()
            with suppress(_NoAnswer):
                self._ask(protocol.Observe())
                return

    def launch(self, launch_id: str, argv: Sequence[str], env: Mapping[str, str], cwd: Path) -> int:
        """Run an agent as a session leader and return its pid. Repeating an id starts nothing."""
        return int(self._ask(protocol.Launch(launch_id, [*argv], {**env}, str(cwd.absolute()))))

    def paste(self, launch_id: str, text: str) -> None:
        """Queue a bracketed paste, without control characters other than newline and tab.

        Refused while a person is typing, as `press` is.
        """
        self._ask(protocol.Paste(launch_id, text))

    def press(self, launch_id: str, key: protocol.Key) -> None:
        self._ask(protocol.Press(launch_id, key))

    def text(self) -> str:
        """The latest launch's scrollback and screen, with wrapped rows joined."""
        return str(self._ask(protocol.ReadText()))

    def snapshot(self) -> str:
        """The latest launch's visible screen, without the blank rows at its end."""
        terminal = self._terminal()
        return "\n".join(terminal.lines).rstrip() if terminal else ""

    def watch(self) -> Iterator[None]:
        """Yield on connecting, and then at each change that is worth another look.

        Those are: the agent exits, its title starts or stops spinning, its screen has been quiet
        for a second, or `typing` or `attached` changes. Ends when the holder is gone.
        """
        with suppress(_NoAnswer), self._send(protocol.Watch(), timeout_seconds=None) as connection:
            while True:
                protocol.decode_result(frames.receive(connection))
                yield

    def quit(self) -> None:
        """Return once the holder is gone. Refused while an agent runs."""
        with suppress(_NoAnswer):  # It may be gone already; the lock will tell.
            self._ask(protocol.Quit())
        for _ in _attempts(ANSWER_TIMEOUT_SECONDS, f"the holder at {self.socket} did not quit"):
            if lock.is_free(self.lock):
                return

    def _terminal(self) -> Terminal | None:
        seen = self._ask(protocol.Observe())
        return Terminal(**seen | {"lines": tuple(seen["lines"])}) if seen else None

    def _spawn(self) -> None:
        setup = protocol.Setup(str(self.socket.absolute()), str(self.lock.absolute()), self.token)
        try:
            # This process ends as soon as it has forked the holder, which is then not our child.
            starter = subprocess.run(
                [sys.executable, "-I", "-m", "controllers.seats.holder"],
                input=json.dumps(asdict(setup)),
                capture_output=True,
                text=True,
                cwd="/",
                env={},
                start_new_session=True,
                timeout=START_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise HolderError(f"the holder did not start: {error}") from error
        if starter.returncode != 0:
            raise HolderError(f"the holder did not start: {starter.stderr.strip()}")

    def _ask(self, request: protocol.Request) -> Any:
        with self._send(request, ANSWER_TIMEOUT_SECONDS) as connection:
            return protocol.decode_result(frames.receive(connection))

    @contextmanager
    def _send(self, request: protocol.Request, timeout_seconds: float | None) -> Iterator[Socket]:
        try:
            with Socket(AF_UNIX) as connection:
                connection.settimeout(timeout_seconds)
                connection.connect(str(self.socket))
                frames.send(connection, protocol.encode_request(request, self.token))
                yield connection
        except OSError as error:
            raise _NoAnswer(f"no answer from the holder at {self.socket}: {error}") from error


def _attempts(timeout_seconds: float, failure: str) -> Iterator[None]:
    deadline = time.monotonic() + timeout_seconds
    while time.monotonic() < deadline:
        yield
        time.sleep(0.01)
    raise HolderError(failure)
