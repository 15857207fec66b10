"""The emulator that is always there. pyte is slow, so it is spared what nobody will ever see."""

import re
from contextlib import suppress
from itertools import groupby
from math import ceil

from pyte import graphics, modes
from pyte.screens import Char

from controllers.seats.holder.emulator import SCROLLBACK_ROWS
from controllers.seats.holder.escapes import KEPT_SEQUENCE
from controllers.seats.holder.protocol import Size
from controllers.seats.holder.pyte_grid import Grid, Stream

# About half a second's work for pyte, during which the holder answers nobody.
_MAX_BACKLOG_CHARACTERS = 384 * 1024
_MORE_THAN_A_STYLE = re.compile(r"\x1b(?!\[[0-9;]*m)")
_STYLE_CODES = {"bold": 1, "italics": 3, "underscore": 4, "reverse": 7, "strikethrough": 9}
_FOREGROUND_CODES = {name: code for code, name in (graphics.FG | graphics.FG_AIXTERM).items()}
_TO_BACKGROUND = 10


class PyteEmulator:
    def __init__(self, size: Size) -> None:
        self._grid = Grid(size)
        self._stream = Stream(self._grid)
        self._backlog = ""

    def feed(self, text: str) -> None:
        """Plain lines wait until someone looks, and by then most of a flood has scrolled away."""
        if self._grid.margins or _MORE_THAN_A_STYLE.search(text):
            self._caught_up()
            self._parse(text)
            return
        self._backlog += text
        if len(self._backlog) > _MAX_BACKLOG_CHARACTERS:
            self._skip_what_scrolls_away()
        if len(self._backlog) > _MAX_BACKLOG_CHARACTERS:
            self._caught_up()

    def resize(self, size: Size) -> None:
        self._caught_up().resize_to(size)

    def has_mode(self, private_mode: int) -> bool:
        return private_mode << 5 in self._grid.mode  # pyte stores private modes shifted.

    def cursor(self) -> tuple[int, int]:
        cursor = self._caught_up().cursor
        return cursor.y, cursor.x

    def rows(self) -> list[str]:
        return self._caught_up().visible_rows()

    def styled_rows(self) -> list[str]:
        return [
            "".join(
                _sgr(style) + "".join(cell.data for cell in run)
                for style, run in groupby(cells, lambda cell: cell._replace(data=""))
            )
            for cells in self._caught_up().visible_cells()
        ]

    def text(self) -> str:
        grid = self._caught_up()
        return "".join([*grid.scrollback, *grid.visible_rows()])

    def _skip_what_scrolls_away(self) -> None:
        # One screenful takes the cursor to the bottom, and a second clears what was there.
        rows_wanted = SCROLLBACK_ROWS + 2 * self._grid.lines
        lines, width = self._backlog.split("\r\n"), self._grid.columns
        wraps = modes.DECAWM in self._grid.mode
        for index in reversed(range(len(lines))):
            line = lines[index]
            is_measurable = wraps and line.isascii() and line.isprintable()
            rows = ceil(len(line) / width) if is_measurable else 0
            if rows >= rows_wanted:
                visible = [line[(rows - rows_wanted) * width :], *lines[index + 1 :]]
                self._backlog = ("\r\n" if index else "") + "\r\n".join(visible)
                return
            rows_wanted -= max(rows, 1)

    def _caught_up(self) -> Grid:
        self._skip_what_scrolls_away()
        self._parse(self._backlog)
        self._backlog = ""
        return self._grid

    def _parse(self, text: str) -> None:
        for piece in filter(None, KEPT_SEQUENCE.split(text)):
            # pyte raises on parameters that it does not expect, then recovers.
            with suppress(Exception):
                self._stream.feed(piece)


def _sgr(style: Char) -> str:
    codes = [str(code) for name, code in _STYLE_CODES.items() if getattr(style, name)]
    for colour, offset in (style.fg, 0), (style.bg, _TO_BACKGROUND):
        if colour in _FOREGROUND_CODES:
            codes.append(str(_FOREGROUND_CODES[colour] + offset))
        elif re.fullmatch("[0-9a-f]{6}", colour):
            red, green, blue = bytes.fromhex(colour)
            codes.append(f"{graphics.FG_256 + offset};2;{red};{green};{blue}")
    return f"\x1b[0;{';'.join(codes)}m"
