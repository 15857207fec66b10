"""What an agent's terminal shows, whichever emulator works it out."""

from collections.abc import Callable

from controllers.seats.holder.emulator import Emulator
from controllers.seats.holder.escapes import EscapeFilter
from controllers.seats.holder.protocol import Mode, Picture, Size


class Screen:
    def __init__(self, emulator: Emulator, on_title: Callable[[str], None]) -> None:
        self._emulator = emulator
        self._filter = EscapeFilter(on_title)

    def feed(self, output: bytes) -> None:
        self._emulator.feed(self._filter.keep(output))

    def resize(self, size: Size) -> None:
        self._emulator.resize(size)

    def has_mode(self, mode: Mode) -> bool:
        return self._emulator.has_mode(mode)

    def lines(self) -> tuple[str, ...]:
        return tuple(row.rstrip() for row in self._emulator.rows())

    def text(self) -> str:
        """Scrollback and screen, with wrapped rows joined and no blank lines at the end."""
        return "\n".join(line.rstrip() for line in self._emulator.text().split("\n")).rstrip()

    def picture(self) -> Picture:
        modes = [mode.value for mode in Mode if self.has_mode(mode)]
        return Picture(self._emulator.styled_rows(), *self._emulator.cursor(), modes)
