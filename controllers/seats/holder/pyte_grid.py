"""pyte's screen, with what it lacks: scrollback, wrap marks and the alternate screen."""

from collections import deque
from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple

import pyte
from pyte.screens import Char, Cursor, Margins, StaticDefaultDict, wcwidth

from controllers.seats.holder.emulator import SCROLLBACK_ROWS
from controllers.seats.holder.protocol import Size

_ALTERNATE_SCREEN_MODES = {47, 1047, 1049}
_ERASE_SCROLLBACK = 3
_MAX_CHARACTERS_IN_CELL = 8
# A wrapped row has this cell in a column that is never shown, so the mark moves with the row.
_WRAP_COLUMN, _WRAP_MARK = -1, Char("wrapped")

_Row = StaticDefaultDict[int, Char]


class _HiddenScreen(NamedTuple):
    rows: dict[int, _Row]
    cursor: Cursor


class Stream(pyte.Stream):
    csi = pyte.Stream.csi | {
        "S": "scroll_up",
        "T": "scroll_down",
        "b": "repeat",
        "s": "save_cursor",
        "u": "restore_cursor",
    }
    escape = pyte.Stream.escape | {"E": "next_line"}

    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self.use_utf8 = False  # The text is decoded already. This only turns line drawing on.


class Grid(pyte.Screen):
    def __init__(self, size: Size) -> None:
        # Strings, because as pyte's cells these rows would take some 60 MiB.
        self.scrollback: deque[str] = deque(maxlen=SCROLLBACK_ROWS)
        self._drawing = False
        self._last_drawn = ""
        self._hidden_main: _HiddenScreen | None = None
        super().__init__(size.columns, size.rows)

    def visible_rows(self) -> list[str]:
        return [self._render(self.buffer[y]) for y in range(self.lines)]

    def visible_cells(self) -> list[list[Char]]:
        return [self._cells(self.buffer[y]) for y in range(self.lines)]

    def _cells(self, row: _Row) -> list[Char]:
        return [row[x] for x in range(min(max(row, default=-1) + 1, self.columns))]

    def _render(self, row: _Row) -> str:
        """The row's text, which ends in a newline unless it runs on in the next row."""
        text = "".join([cell.data for cell in self._cells(row)])
        return text if row.get(_WRAP_COLUMN) is _WRAP_MARK else text.rstrip() + "\n"

    def reset(self) -> None:
        super().reset()
        self.scrollback.clear()
        self._hidden_main = None

    def resize_to(self, size: Size) -> None:
        self.margins = None
        self._keep_cursor_within(size.rows)
        for y in range(size.rows, self.lines):
            self.buffer.pop(y, None)
        self.lines = size.rows
        self.resize(columns=size.columns)
        self.ensure_hbounds()

    def _keep_cursor_within(self, rows: int) -> None:
        if (excess := self.cursor.y + 1 - rows) > 0:
            self.scroll_up(excess)
            self.cursor.y -= excess

    def draw(self, data: str) -> None:
        self._drawing, self._last_drawn = True, data[-1:]
        if data.isascii():
            super().draw(data)
        else:
            # pyte drops all that follows a joiner or a variation selector.
            for character in data:
                if (width := wcwidth(character)) > 0:
                    if width > 1 and self.cursor.x == self.columns - 1:
                        self.cursor.x += 1  # It does not fit, so it starts the next row.
                    super().draw(character)
                else:
                    self._add_to_previous_cell(character)
        self._drawing = False

    def repeat(self, count: int) -> None:
        self.draw(self._last_drawn * min(count or 1, self.columns))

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

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how == _ERASE_SCROLLBACK:
            self.scrollback.clear()
        else:
            super().erase_in_display(how)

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
        super().set_mode(*modes, **kwargs)

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        if _ALTERNATE_SCREEN_MODES.intersection(modes) and self._hidden_main is not None:
            self.buffer.clear()
            self.buffer.update(self._hidden_main.rows)
            self.cursor = self._hidden_main.cursor
            self._hidden_main = None
            self.ensure_vbounds()  # The terminal may have shrunk meanwhile.
            self.cursor.x = min(self.cursor.x, self.columns)
        super().reset_mode(*modes, **kwargs)
