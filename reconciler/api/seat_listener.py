"""The seats' Unix socket. It answers hooks, proxies and errands, and is no way to the API."""

import logging
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

from controllers.context import Context
from controllers.host import frames
from controllers.seats import errands
from controllers.seats.admission import Refused
from controllers.seats.hooks import Hooks
from controllers.seats.network import Network

READ_TIMEOUT_SECONDS = 10
MAX_AT_ONCE = 256
ALLOWED, REFUSED = b"\0", b"\2"

log = logging.getLogger(__name__)


class SeatListener:
    def __init__(self, path: Path, context: Context, operator_port: int) -> None:
        self._path = path
        self._context = context
        self._hooks = Hooks(context)
        self._network = Network(context, operator_port)
        self._room = threading.Semaphore(MAX_AT_ONCE)
        path.parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        self._socket = socket.create_server(str(path), family=socket.AF_UNIX, backlog=MAX_AT_ONCE)
        # For seats that run as another user. The folders above it are what keep others out.
        path.chmod(0o666)

    def serve(self) -> None:
        while self._socket.fileno() >= 0:
            try:
                connection, _ = self._socket.accept()
            except OSError:
                time.sleep(0.1)  # Closed, or out of descriptors for now.
                continue
            self._room.acquire()
            threading.Thread(target=self._attend, args=(connection,), daemon=True).start()

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        self._socket.close()

    def _attend(self, connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError):
                connection.settimeout(READ_TIMEOUT_SECONDS)
                frames.send(connection, self._reply(frames.receive(connection)))
        finally:
            self._room.release()

    def _reply(self, request: bytes) -> bytes:
        """The hook's exit code, then what it prints."""
        token, _, payload = request.partition(b"\n")
        try:
            if token.startswith(b"connect "):
                return ALLOWED + self._network.admit(token[8:].decode(), payload.decode()).encode()
            if token.startswith(b"errand "):
                return ALLOWED + errands.run(self._context, token[7:].decode(), payload).encode()
            return ALLOWED + self._hooks.answer(token.decode(), payload).encode()
        except Refused as refused:
            why = str(refused)
        except ValueError:
            why = "the hook's event is not valid"
        except Exception:
            log.exception("a hook failed")
            why = "the gate failed"
        return REFUSED + f"yard: refused: {why}\n".encode(errors="replace")
