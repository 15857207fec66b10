"""The terminal of a person who is attached: taken over, drawn on, and always given back."""

import os
import signal
import socket
import sys
import termios
import tty
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from controllers.seats.holder.protocol import Mode, Picture, Size

# The alternate screen, without wrapping, which clips a picture that is too wide.
_TAKE_OVER, _GIVE_BACK = "\x1b[?1049h\x1b[?7l", "\x1b[0m\x1b[?7h\x1b[?1049l"
_BEGIN_UPDATE, _END_UPDATE = "\x1b[?2026h", "\x1b[?2026l"
_USUAL_MODES = {Mode.VISIBLE_CURSOR}
_BLANK = Picture([], 0, 0, [])
_SIZE_IF_UNSET = Size(24, 80)
_HINT_ROWS = 1


class Console:
    def __init__(self) -> None:
        self.resizes, self._signal_sender = socket.socketpair()
        self._rows: dict[int, str] = {}
        self._modes = _USUAL_MODES

    def fileno(self) -> int:
        return sys.stdin.fileno()

    def read(self) -> bytes:
        return os.read(self.fileno(), 64 * 1024)

    def size(self) -> Size:
        """The room for a picture."""
        columns, rows = os.get_terminal_size()
        return Size((rows or _SIZE_IF_UNSET.rows) - _HINT_ROWS, columns or _SIZE_IF_UNSET.columns)

    def notice_resize(self) -> Size:
        self.resizes.recv(4096)
        self._rows.clear()
        return self.size()

    @contextmanager
    def taken_over(self) -> Iterator[None]:
        self._signal_sender.setblocking(False)
        signal.set_wakeup_fd(self._signal_sender.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGWINCH, lambda *_: None)
        for fatal in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
            signal.signal(fatal, signal.default_int_handler)
        settings = termios.tcgetattr(self)
        try:
            tty.setraw(self.fileno())
            _write(_TAKE_OVER)
            yield
        finally:
            with suppress(OSError, termios.error):  # The terminal may be gone.
                _write(self._switch_modes(_USUAL_MODES) + _END_UPDATE + _GIVE_BACK)
                # Flushed, so that late mouse reports do not reach the shell.
                termios.tcsetattr(self, termios.TCSAFLUSH, settings)

    def draw(self, picture: Picture | None, hint: str, takes_input: bool) -> None:
        """Of a picture that is too tall, the rows up to the last one in use are shown."""
        picture, (height, width) = picture or _BLANK, self.size()
        last_used = max((y for y, row in enumerate(picture.rows) if row), default=0)
        top = max(last_used + 1 - height, 0)
        rows = [*(picture.rows[top:] + [""] * height)[:height], f"\x1b[7m{hint:{width}.{width}}"]
        changes = [
            f"\x1b[{y + 1}H\x1b[0m\x1b[K{row}"
            for y, row in enumerate(rows)
            if self._rows.get(y) != row
        ]
        self._rows = dict(enumerate(rows))
        cursor = f"\x1b[{max(picture.cursor_row - top, 0) + 1};{picture.cursor_column + 1}H"
        copied = Mode if takes_input else _USUAL_MODES
        modes = self._switch_modes([mode for mode in copied if mode in picture.modes])
        _write("".join([_BEGIN_UPDATE, *changes, cursor, modes, _END_UPDATE]))

    def _switch_modes(self, wanted: Collection[Mode]) -> str:
        before, self._modes = self._modes, set(wanted)
        if before == self._modes:
            return ""
        # All that are wanted are set again, since resetting one mouse mode ends the others too.
        resets = [f"\x1b[?{mode}l" for mode in before - self._modes]
        return "".join([*resets, *(f"\x1b[?{mode}h" for mode in sorted(wanted))])


def _write(text: str) -> None:
    unwritten = text.encode(errors="replace")
    while unwritten:
        unwritten = unwritten[os.write(sys.stdout.fileno(), unwritten) :]
