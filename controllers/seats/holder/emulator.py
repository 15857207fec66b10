"""What the holder needs of a terminal emulator, and which one it gets."""

from collections.abc import Callable
from typing import Protocol

from controllers.seats.holder.protocol import Size

SCROLLBACK_ROWS = 2000


class Emulator(Protocol):
    def feed(self, text: str) -> None:
        """Takes what `EscapeFilter` has kept."""

    def resize(self, size: Size) -> None: ...

    def has_mode(self, private_mode: int) -> bool: ...

    def cursor(self) -> tuple[int, int]:
        """Row and column, from 0."""

    def rows(self) -> list[str]: ...

    def styled_rows(self) -> list[str]:
        """With colours and styles as SGR sequences, and no other control."""

    def text(self) -> str:
        """Scrollback and screen, with wrapped rows joined."""


def best_installed() -> Callable[[Size], Emulator]:
    """Only the chosen one is imported, since each costs a holder several MiB."""
    try:
        from controllers.seats.holder.ghostty_emulator import GhosttyEmulator
    except (ImportError, OSError):  # OSError: its library does not load on this system.
        from controllers.seats.holder.pyte_emulator import PyteEmulator

        return PyteEmulator
    return GhosttyEmulator
