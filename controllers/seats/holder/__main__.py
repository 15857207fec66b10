"""Start a holder. This process exits once the holder listens, or another one has the lock."""

import json
import os
import socket
import sys
from pathlib import Path

from controllers.seats.holder import lock
from controllers.seats.holder.protocol import Setup
from controllers.seats.holder.server import Server


def main() -> None:
    setup = Setup(**json.load(sys.stdin))
    socket_path, lock_path = Path(setup.socket), Path(setup.lock)
    try:
        for path in (socket_path, lock_path):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not lock.take_for_life(lock_path):
            return
        listener = _listen(socket_path)
    except OSError as error:
        sys.exit(f"cannot listen at {socket_path}: {error}")
    _detach()
    Server(listener, setup.token).serve()
    socket_path.unlink(missing_ok=True)


def _listen(path: Path) -> socket.socket:
    path.unlink(missing_ok=True)  # We have the lock, so a dead holder left this.
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    path.chmod(0o600)  # In time: nobody can connect before listen().
    listener.listen()
    return listener


def _detach() -> None:
    if os.fork():
        os._exit(0)
    os.setsid()
    with Path(os.devnull).open("r+b") as nowhere:
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            os.dup2(nowhere.fileno(), stream.fileno())


if __name__ == "__main__":
    main()
