"""Start a holder. This process exits once the holder listens, or another one has the lock."""

import json
import os
import socket
import sys
from pathlib import Path

from controllers.seats.holder import lock, orphans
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
        listener = _bind(socket_path)
    except OSError as error:
        sys.exit(f"cannot listen at {socket_path}: {error}")
    _fork_on_record(lock_path)
    listener.listen()  # After the fork: clients are told the pid of whoever called this.
    _detach()
    orphans.adopt()
    Server(listener, setup.token).serve()
    socket_path.unlink(missing_ok=True)


def _bind(path: Path) -> socket.socket:
    path.unlink(missing_ok=True)  # We have the lock, so a dead holder left this.
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    path.chmod(0o600)  # In time: nobody can connect before listen().
    return listener


def _fork_on_record(lock_path: Path) -> None:
    """Go on as a child, once the lock file names it. Only the parent pays for psutil."""
    parent_end, child_end = socket.socketpair()
    if holder := os.fork():
        from controllers.seats.holder import identity

        identity.record(lock_path, holder)
        parent_end.send(b".")
        os._exit(0)
    parent_end.close()
    with child_end:
        if not child_end.recv(1):
            os._exit(1)


def _detach() -> None:
    os.setsid()
    with Path(os.devnull).open("r+b") as nowhere:
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            os.dup2(nowhere.fileno(), stream.fileno())


if __name__ == "__main__":
    main()
