"""Proof that the process behind a socket is the holder named in a lock file."""

import json
import os
import socket
import struct
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from controllers.host import process
from controllers.seats.holder import lock, protocol
from schemas.process import ProcessId

_SOL_LOCAL, _LOCAL_PEERCRED, _LOCAL_PEERPID = 0, 1, 2
_XUCRED_BYTES = 76


@dataclass(frozen=True)
class _Record:
    pid: int
    started: float
    executable: str
    version: int


def record(lock_file: Path, pid: int) -> None:
    holder = process.identify(pid)
    assert holder
    known = _Record(pid, holder.started, psutil.Process(pid).exe(), protocol.VERSION)
    # In place: a new file would not be the one that is locked.
    lock_file.write_text(json.dumps(asdict(known)))


def proven_version(connection: socket.socket, lock_file: Path) -> int:
    """The protocol version of the holder at the other end. PermissionError for anyone else."""
    pid, uid = _peer(connection)
    if uid != os.geteuid():
        raise PermissionError(f"user {uid} listens there")
    if not (content := lock_file.read_bytes()) and not lock.is_free(lock_file):
        # Version 1 records nothing, and its socket bears the pid of a starter that has exited.
        return 1
    try:
        known = _Record(**json.loads(content))
        if _describes(known, pid):
            return known.version
    except (TypeError, ValueError, psutil.Error) as error:
        raise PermissionError(f"{lock_file} does not name process {pid}") from error
    raise PermissionError(f"process {pid}, which listens there, is not the holder")


def _describes(known: _Record, pid: int) -> bool:
    if process.identify(pid) != ProcessId(known.pid, known.started):
        return False
    # Once an upgrade has removed a holder's Python, macOS no longer knows its path.
    return psutil.Process(pid).exe() == known.executable or (
        sys.platform == "darwin" and not Path(known.executable).exists()
    )


def _peer(connection: socket.socket) -> tuple[int, int]:
    """Its pid and uid, from the kernel."""
    if sys.platform == "darwin":
        pid = connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID)
        xucred = connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERCRED, _XUCRED_BYTES)
        _version, uid = struct.unpack_from("II", xucred)
    else:
        ucred = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII"))
        pid, uid, _gid = struct.unpack("iII", ucred)
    return pid, uid
