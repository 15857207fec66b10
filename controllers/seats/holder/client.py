"""The side of a holder that the daemon and the command line use."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from socket import AF_UNIX
from socket import socket as Socket
from typing import Any

from controllers.host import frames
from controllers.seats.holder import identity, lock, protocol
from controllers.seats.holder.protocol import HolderError, Picture, Size, Terminal
from schemas.process import Evidence

__all__ = ["Holder", "HolderError", "Link", "Terminal"]

ANSWER_TIMEOUT_SECONDS = 2.0
# Longer, because every seat may be starting a Python at once on a loaded host.
START_TIMEOUT_SECONDS = 20.0


class _NoAnswer(HolderError):
    pass


class Link:
    """A connection to a holder that has proved who it is. The token goes to nobody else."""

    def __init__(self, holder: "Holder", timeout_seconds: float | None) -> None:
        self._holder = holder
        with self._or_no_answer():
            self._socket = Socket(AF_UNIX)
            try:
                self._socket.settimeout(timeout_seconds)
                self._socket.connect(str(holder.socket))
                spoken = identity.proven_version(self._socket, holder.lock)
            except OSError:
                self.close()
                raise
        self.version = min(spoken, protocol.VERSION)

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, request: protocol.Request) -> None:
        payload = protocol.encode_request(request, self._holder.token, self.version)
        with self._or_no_answer():
            frames.send(self._socket, payload)

    def receive(self) -> Any:
        with self._or_no_answer():
            return protocol.decode_result(frames.receive(self._socket))

    def receive_picture(self) -> Picture | None:
        return Picture(**fields) if (fields := self.receive()) else None

    def close(self) -> None:
        self._socket.close()

    @contextmanager
    def _or_no_answer(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            place = self._holder.socket
            raise _NoAnswer(f"no answer from the holder at {place}: {error}") from error


@dataclass(frozen=True)
class Holder:
    """The address of a holder, which may or may not be running."""

    socket: Path
    lock: Path
    token: str = field(repr=False)

    def observe(self) -> tuple[Evidence, Terminal | None]:
        """Whether the holder provably runs, and its latest launch, if any. Never raises."""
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
        with suppress(_NoAnswer), closing(Link(self, timeout_seconds=None)) as link:
            link.send(protocol.Watch())
            while True:
                link.receive()
                yield

    @contextmanager
    def attach(self, size: Size, read_only: bool) -> Iterator[Link]:
        """A link that receives pictures, and takes `Type` and `Resize`."""
        with closing(Link(self, ANSWER_TIMEOUT_SECONDS)) as link:
            if link.version < protocol.VERSION:
                raise HolderError("its holder is from before an upgrade, and cannot be attached to")
            link.send(protocol.Attach(*size, read_only))
            link.receive()
            yield link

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
        with closing(Link(self, ANSWER_TIMEOUT_SECONDS)) as link:
            link.send(request)
            return link.receive()


def _attempts(timeout_seconds: float, failure: str) -> Iterator[None]:
    deadline = time.monotonic() + timeout_seconds
    while time.monotonic() < deadline:
        yield
        time.sleep(0.01)
    raise HolderError(failure)
