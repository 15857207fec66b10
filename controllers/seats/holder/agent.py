"""One launch: a process on a terminal, its queued input, its screen and how it ended."""

import os
import re
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from controllers.seats.holder import orphans
from controllers.seats.holder.draft import Draft
from controllers.seats.holder.emulator import best_installed
from controllers.seats.holder.protocol import (
    HolderError,
    Key,
    Launch,
    Mode,
    Picture,
    Size,
    Terminal,
)
from controllers.seats.holder.screen import Screen
from controllers.seats.holder.spawn import spawn

QUIET_SECONDS = 1.0
MAX_UNSENT_BYTES = 4 * 1024 * 1024

# Small, so that clients are served between the reads of a flood.
_READ_BYTES = 4096
# More than a terminal buffers. Anything beyond it comes from a child that got away.
_DRAIN_BYTES = 128 * 1024
# Waking for each line of a steady trickle would cost far more than parsing it, so output is left
# to gather. A terminal that is found full has held the agent up, and then is read without a break.
_GATHER_SECONDS = 0.04
_FULL_TERMINAL_BYTES = 1000 if sys.platform == "darwin" else 4000
_FLOOD_SECONDS = 0.15
_KEYS: dict[Key, bytes] = {"enter": b"\r", "escape": b"\x1b", "up": b"\x1b[A", "down": b"\x1b[B"}
_CONTROLS_EXCEPT_NEWLINE_AND_TAB = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SPINNER = re.compile(r"[◐◑\u2800-\u28ff]")

# Chosen as the holder starts: an upgrade may replace the files before the next launch.
_new_emulator = best_installed()


class _Title:
    """Apart from `Agent`, so that no cycle keeps an ended launch's screen in memory."""

    def __init__(self, on_spinner_change: Callable[[], None]) -> None:
        self.text = ""
        self._on_spinner_change = on_spinner_change

    def set(self, text: str) -> None:
        before, self.text = self.text, text
        if bool(_SPINNER.match(text)) != bool(_SPINNER.match(before)):
            self._on_spinner_change()


class Agent:
    def __init__(self, launch: Launch, size: Size, on_change: Callable[[], None]) -> None:
        """`on_change` is called for each change that `Holder.watch` promises."""
        self._process = spawn(launch, size)
        self.launch_id = launch.launch_id
        self.pid: int = self._process.pid
        self.is_on_terminal = True
        self._on_change = on_change
        self._size = size
        self._title = _Title(on_change)
        self._screen = Screen(_new_emulator(size), on_title=self._title.set)
        self._unsent = bytearray()
        self._last_output_at = time.monotonic()
        self._flooding_until = 0.0
        self._quiet = True
        self._draft = Draft()
        self._typing = False
        self._exit_code: int | None = None

    def fileno(self) -> int:
        return int(self._process.fd)

    @property
    def is_running(self) -> bool:
        return self._exit_code is None

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    @property
    def next_read_at(self) -> float:
        flooding = self._last_output_at < self._flooding_until
        return self._last_output_at + (0 if flooding or self._quiet else _GATHER_SECONDS)

    @property
    def next_change_at(self) -> float | None:
        """When `notice_time` will have something to notice."""
        due = [] if self._quiet else [self._last_output_at + QUIET_SECONDS]
        return min([*due, self._draft.typing_until] if self._typing else due, default=None)

    def terminal(self, attached: bool) -> Terminal:
        if self.is_on_terminal:
            self.read_output()  # What was left to gather.
        return Terminal(
            launch_id=self.launch_id,
            pid=self.pid,
            exit_code=self._exit_code,
            title=self._title.text,
            lines=self._screen.lines(),
            bracketed_paste=self._screen.has_mode(Mode.BRACKETED_PASTE),
            quiet_seconds=time.monotonic() - self._last_output_at,
            typing=self._typing,
            attached=attached,
        )

    def text(self) -> str:
        return self._screen.text()

    def picture(self) -> Picture:
        return self._screen.picture()

    def resize(self, size: Size) -> None:
        if self.is_on_terminal and size != self._size:
            self._size = size
            self._screen.resize(size)
            self._process.setwinsize(*size)

    def type(self, keys: bytes) -> None:
        """Queue a person's own keys."""
        self._queue(keys)
        self._draft.note(keys, time.monotonic())
        self.notice_time()

    def paste(self, text: str) -> None:
        self._require_no_draft()
        harmless = _CONTROLS_EXCEPT_NEWLINE_AND_TAB.sub("", text)
        self._queue(b"\x1b[200~" + harmless.encode(errors="replace") + b"\x1b[201~")

    def press(self, key: Key) -> None:
        self._require_no_draft()
        is_application = self._screen.has_mode(Mode.APPLICATION_CURSOR)
        self._queue(_KEYS[key].replace(b"[", b"O") if is_application else _KEYS[key])

    def write_input(self) -> None:
        try:
            del self._unsent[: os.write(self.fileno(), self._unsent)]
        except BlockingIOError:
            pass
        except OSError:  # Nobody is left to read it.
            self._unsent.clear()

    def read_output(self) -> int:
        """Put waiting output on the screen, and return its size."""
        try:
            output = os.read(self.fileno(), _READ_BYTES)
        except BlockingIOError:
            return 0
        except OSError:  # A terminal that everyone has left: EIO on Linux, empty on macOS.
            output = b""
        if output:
            self._last_output_at, self._quiet = time.monotonic(), False
            if len(output) >= _FULL_TERMINAL_BYTES:
                self._flooding_until = self._last_output_at + _FLOOD_SECONDS
            self._screen.feed(output)
        else:
            self.is_on_terminal = False
        return len(output)

    def notice_time(self) -> None:
        now = time.monotonic()
        typing = self.is_running and now < self._draft.typing_until
        fell_quiet = not self._quiet and now >= self._last_output_at + QUIET_SECONDS
        self._quiet |= fell_quiet
        if fell_quiet or typing != self._typing:
            self._typing = typing
            self._on_change()

    def notice_exit(self) -> None:
        if not self.is_running or self._process.isalive():
            orphans.reap(spared=self.pid if self.is_running else None)
            return
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        orphans.kill_all()
        drained = 0
        while drained < _DRAIN_BYTES and (size := self.read_output()):
            drained += size
        self._process.close()
        self.is_on_terminal = False
        self._unsent.clear()
        self._quiet, self._typing = True, False
        self._exit_code = os.waitstatus_to_exitcode(self._process.status)
        self._on_change()

    def _require_no_draft(self) -> None:
        if self._typing:
            raise HolderError("a person is typing")

    def _queue(self, keystrokes: bytes) -> None:
        if len(self._unsent) + len(keystrokes) > MAX_UNSENT_BYTES:
            raise HolderError(f"the agent would have over {MAX_UNSENT_BYTES} bytes of unread input")
        self._unsent += keystrokes
