"""The emulator of the `fast` extra: libghostty, through pyghostty."""

from functools import partial

from pyghostty import Terminal, ffi, lib
from pyghostty.core import check, init_sized, read_buf

from controllers.seats.holder.emulator import SCROLLBACK_ROWS
from controllers.seats.holder.protocol import Size

# libghostty drops scrollback a page at a time, so it is asked to keep a page more than is shown.
_PAGE_ROWS = 500
_MAX_SCROLLBACK_BYTES = 16 * 1024 * 1024


class GhosttyEmulator:
    def __init__(self, size: Size) -> None:
        self._size = size
        self._terminal = Terminal(size.columns, size.rows, SCROLLBACK_ROWS + _PAGE_ROWS)
        # pyghostty has no calls of its own for this limit, or for styled text.
        self._handle = self._terminal._t[0]
        limit = ffi.new("size_t*", _MAX_SCROLLBACK_BYTES)
        lib.ghostty_terminal_set(self._handle, lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_BYTES, limit)

    def feed(self, text: str) -> None:
        self._terminal.feed(text)

    def resize(self, size: Size) -> None:
        self._size = size
        self._terminal.resize(size.columns, size.rows)

    def has_mode(self, private_mode: int) -> bool:
        return bool(self._terminal.mode(private_mode))

    def cursor(self) -> tuple[int, int]:
        column, row = self._terminal.cursor
        return row, column

    def rows(self) -> list[str]:
        rows: list[str] = self._terminal.text().split("\n")
        return rows + [""] * (self._size.rows - len(rows))

    def styled_rows(self) -> list[str]:
        top = self._top_row()
        return [
            self._format(row, row, lib.GHOSTTY_FORMATTER_FORMAT_VT, unwrap=False)
            for row in range(top, top + self._size.rows)
        ]

    def text(self) -> str:
        top = self._top_row()
        first, last = max(top - SCROLLBACK_ROWS, 0), top + self._size.rows - 1
        return self._format(first, last, lib.GHOSTTY_FORMATTER_FORMAT_PLAIN, unwrap=True)

    def _top_row(self) -> int:
        """Where the visible screen starts, counted from the oldest row of the scrollback."""
        return int(self._terminal.get("scrollback_rows", "size_t"))

    def _format(self, first_row: int, last_row: int, style: int, unwrap: bool) -> str:
        start = self._terminal.ref(0, first_row, "screen")
        end = self._terminal.ref(self._size.columns - 1, last_row, "screen")
        selection = init_sized("GhosttySelection")
        selection.start, selection.end = start[0], end[0]
        options = init_sized("GhosttyFormatterTerminalOptions")
        options.emit, options.unwrap, options.selection = style, unwrap, selection
        made = ffi.new("GhosttyFormatter*")
        check(
            lib.ghostty_formatter_terminal_new(ffi.NULL, made, self._handle, options[0]), "format"
        )
        try:
            return str(read_buf(partial(lib.ghostty_formatter_format_buf, made[0])))
        finally:
            lib.ghostty_formatter_free(made[0])
