"""The people attached to a terminal.

They get pictures of the screen, never the agent's own bytes. So an agent cannot steer their
terminals, and a slow viewer costs only the pictures that it misses.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

from controllers.seats.holder import protocol
from controllers.seats.holder.connection import Connection
from controllers.seats.holder.protocol import Picture, Size

UNATTENDED_SIZE = Size(40, 120)
MIN_SIZE, MAX_SIZE = Size(4, 20), Size(200, 500)
_PICTURE_INTERVAL_SECONDS = 1 / 30


@dataclass
class _Viewer:
    size: Size
    read_only: bool
    behind: bool = True


class Viewers:
    def __init__(self) -> None:
        self._viewers: dict[Connection, _Viewer] = {}
        self._next_picture_at = 0.0

    def __contains__(self, connection: Connection) -> bool:
        return connection in self._viewers

    def __bool__(self) -> bool:
        return bool(self._viewers)

    @property
    def any_may_type(self) -> bool:
        return any(map(self.may_type, self._viewers))

    @property
    def size(self) -> Size:
        """The largest that fits everyone who may type."""
        sizes = [viewer.size for viewer in self._viewers.values() if not viewer.read_only]
        if not sizes:
            return UNATTENDED_SIZE
        rows = min(MAX_SIZE.rows, *(size.rows for size in sizes))
        columns = min(MAX_SIZE.columns, *(size.columns for size in sizes))
        return Size(max(rows, MIN_SIZE.rows), max(columns, MIN_SIZE.columns))

    @property
    def next_picture_at(self) -> float | None:
        # A viewer whose departure was found by sending to it must be forgotten at once, too.
        departed = not all(each.is_open for each in self._viewers)
        return self._next_picture_at if departed or self._waiting() else None

    def may_type(self, connection: Connection) -> bool:
        return connection in self and not self._viewers[connection].read_only

    def admit(self, connection: Connection, size: Size, read_only: bool) -> None:
        self._viewers[connection] = _Viewer(size, read_only)

    def resize(self, connection: Connection, size: Size) -> None:
        self._viewers[connection].size = size

    def forget_departed(self) -> None:
        self._viewers = {each: viewer for each, viewer in self._viewers.items() if each.is_open}

    def fall_behind(self) -> None:
        for viewer in self._viewers.values():
            viewer.behind = True

    def show(self, take_picture: Callable[[], Picture | None]) -> None:
        if (waiting := self._waiting()) and time.monotonic() >= self._next_picture_at:
            payload = protocol.encode_result(take_picture())
            for connection in waiting:
                self._viewers[connection].behind = False
                connection.send(payload)
            self._next_picture_at = time.monotonic() + _PICTURE_INTERVAL_SECONDS

    def _waiting(self) -> list[Connection]:
        return [
            each for each, viewer in self._viewers.items() if viewer.behind and not each.has_unsent
        ]
