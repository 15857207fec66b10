"""What an agent's terminal shows, as plain text. The only file that knows the emulator is pyte."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import Any, NamedTuple

import pyte
from pyte.screens import Char, Cursor, Margins, StaticDefaultDict, wcwidth

from controllers.seats.holder.escapes import EscapeFilter

SCROLLBACK_ROWS = 2000

_ALTERNATE_SCREEN_MODES = {47, 1047, 1049}
_WIDE_SCREEN_MODE = 3
_BRACKETED_PASTE = 2004 << 5  # pyte stores private modes shifted.
_APPLICATION_CURSOR = 1 << 5
_MAX_CHARACTERS_IN_CELL = 8
# A wrapped row has this cell in a column that is never shown, so the mark moves with the row.
_WRAP_COLUMN, _WRAP_MARK = -1, Char("wrapped")

_Row = StaticDefaultDict[int, Char]


class _HiddenScreen(NamedTuple):
    rows: dict[int, _Row]
    cursor: Cursor


class Screen:
    def __init__(self, rows: int, columns: int, on_title: Callable[[str], None]) -> None:
        self._filter = EscapeFilter()
        self._grid = _Grid(rows, columns, on_title)
        self._stream = _Stream(self._grid)

    def feed(self, output: bytes) -> None:
        for piece in self._filter.pieces(output):
            # pyte raises on parameters that it does not expect, then recovers.
            with suppress(Exception):
                self._stream.feed(piece)

    @property
    def title(self) -> str:
        return self._grid.title

    @property
    def bracketed_paste(self) -> bool:
        return _BRACKETED_PASTE in self._grid.mode

    @property
    def application_cursor(self) -> bool:
        return _APPLICATION_CURSOR in self._grid.mode

    def lines(self) -> tuple[str, ...]:
        return tuple(row.rstrip() for row in self._grid.visible_rows())

    def text(self) -> str:
        """Scrollback and screen, with wrapped rows joined and no blank lines at the end."""
        return "".join([*self._grid.scrollback, *self._grid.visible_rows()]).rstrip()


class _Stream(pyte.Stream):
    csi = pyte.Stream.csi | {
        "S": "scroll_up",
        "T": "scroll_down",
        "s": "save_cursor",
        "u": "restore_cursor",
    }
    escape = pyte.Stream.escape | {"E": "next_line"}


class _Grid(pyte.Screen):
    """pyte's screen, with what it lacks: scrollback, wrap marks and the alternate screen."""

    def __init__(self, rows: int, columns: int, on_title: Callable[[str], None]) -> None:
        # Strings, because as pyte's cells these rows would take some 60 MiB.
        self.scrollback: deque[str] = deque(maxlen=SCROLLBACK_ROWS)
        self._on_title = on_title
        self._drawing = False
        self._hidden_main: _HiddenScreen | None = None
        super().__init__(columns, rows)

    def visible_rows(self) -> list[str]:
        return [self._render(self.buffer[y]) for y in range(self.lines)]

    def _render(self, row: _Row) -> str:
        """The row's text, which ends in a newline unless it runs on in the next row."""
        width = min(max(row, default=0) + 1, self.columns)
        text = "".join([row[x].data for x in range(width)])
        return text if row.get(_WRAP_COLUMN) is _WRAP_MARK else text.rstrip() + "\n"

    def reset(self) -> None:
        super().reset()
        self._hidden_main = None
        self._on_title(self.title)

    def set_title(self, param: str) -> None:
        super().set_title(param)
        self._on_title(param)

    def draw(self, data: str) -> None:
        self._drawing = True
        if data.isascii():
            super().draw(data)
        else:
            # pyte drops all that follows a joiner or a variation selector.
            for character in data:
                if wcwidth(character) > 0:
                    super().draw(character)
                else:
                    self._add_to_previous_cell(character)
        self._drawing = False

    def _add_to_previous_cell(self, character: str) -> None:
        row, x = self.buffer[self.cursor.y], max(self.cursor.x - 1, 0)
        row[x] = Char((row[x].data + character)[:_MAX_CHARACTERS_IN_CELL])

    def linefeed(self) -> None:
        if self._drawing:
            self.buffer[self.cursor.y][_WRAP_COLUMN] = _WRAP_MARK
        super().linefeed()

    def next_line(self) -> None:
        self.carriage_return()
        self.index()

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        super().erase_in_line(how, private)
        if how != 1:  # 1 leaves the end of the row.
            self.buffer[self.cursor.y].pop(_WRAP_COLUMN, None)

    def delete_lines(self, count: int | None = None) -> None:
        # pyte moves up only the rows that it has stored, which blank ones may not be.
        for y in range(self.lines):
            self.buffer.setdefault(y, _Row(self.default_char))
        super().delete_lines(count)

    @property
    def _scroll_region(self) -> Margins:
        return self.margins or Margins(0, self.lines - 1)

    def index(self) -> None:
        top, bottom = self._scroll_region
        if top == 0 and self.cursor.y == bottom and self._hidden_main is None:
            self.scrollback.append(self._render(self.buffer[0]))
        super().index()

    def scroll_up(self, count: int) -> None:
        self._scroll(count, self.index, edge=self._scroll_region.bottom)

    def scroll_down(self, count: int) -> None:
        self._scroll(count, self.reverse_index, edge=self._scroll_region.top)

    def _scroll(self, count: int, step_past_edge: Callable[[], None], edge: int) -> None:
        y, self.cursor.y = self.cursor.y, edge
        for _ in range(min(count or 1, self.lines)):
            step_past_edge()
        self.cursor.y = y

    # A terminal has one saved position, where pyte has a stack that grows without limit.
    def save_cursor(self, _: int = 0) -> None:
        self.savepoints.clear()
        super().save_cursor()

    def restore_cursor(self, _: int = 0) -> None:
        super().restore_cursor()
        self.save_cursor()

    def set_mode(self, *modes: int, **kwargs: Any) -> None:
        if _ALTERNATE_SCREEN_MODES.intersection(modes) and self._hidden_main is None:
            self._hidden_main = _HiddenScreen(dict(self.buffer), copy(self.cursor))
            self.buffer.clear()
        # The terminal itself would not grow with the screen.
        super().set_mode(*(mode for mode in modes if mode != _WIDE_SCREEN_MODE), **kwargs)

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        if _ALTERNATE_SCREEN_MODES.intersection(modes) and self._hidden_main is not None:
            self.buffer.clear()
            self.buffer.update(self._hidden_main.rows)
            self.cursor = self._hidden_main.cursor
            self._hidden_main = None
        super().reset_mode(*modes, **kwargs)
