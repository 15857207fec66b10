"""Bounds the work spent on one script. The gate has no clock, so it counts."""

from collections.abc import Iterator
from contextlib import contextmanager

from controllers.gate.shell.syntax import UnreadableError

MAX_STEPS = 60_000
MAX_DEPTH = 60
_CHARACTERS_PER_STEP = 200


class Effort:
    """A step is about what one word costs. Loops, functions and braces multiply them."""

    def __init__(self) -> None:
        self._steps = 0.0
        self._depth = 0

    def spend(self, steps: float = 1, *, characters: int = 0) -> None:
        self._steps += steps + characters / _CHARACTERS_PER_STEP
        if self._steps > MAX_STEPS:
            raise UnreadableError("it is too long to follow")

    @contextmanager
    def deeper(self) -> Iterator[None]:
        if self._depth >= MAX_DEPTH:
            raise UnreadableError("it is nested too deeply")
        self.spend()
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
