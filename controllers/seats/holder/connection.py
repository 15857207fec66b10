"""One client of the holder, read and written without ever waiting for it."""

import socket

from controllers.host import frames

_READ_BYTES = 64 * 1024


class Connection:
    def __init__(self, sock: socket.socket) -> None:
        sock.setblocking(False)
        self._socket = sock
        self._received = bytearray()
        self._unsent = bytearray()
        self.watching = False

    def fileno(self) -> int:
        return self._socket.fileno()

    @property
    def is_open(self) -> bool:
        return self.fileno() >= 0

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    def read(self) -> list[bytes]:
        """Take what has arrived, and return the requests that it completes."""
        requests = []
        try:
            if not (chunk := self._socket.recv(_READ_BYTES)):
                self.close()
            self._received += chunk
            while (request := frames.unpack(self._received)) is not None:
                del self._received[: len(frames.pack(request))]
                requests.append(request)
        except OSError:
            self.close()
        return requests

    def send(self, payload: bytes) -> None:
        self._unsent += frames.pack(payload)
        self.flush()

    def flush(self) -> None:
        try:
            del self._unsent[: self._socket.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self.close()

    def close(self) -> None:
        self._socket.close()
