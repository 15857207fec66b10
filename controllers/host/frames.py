"""Messages on a stream socket, each behind a 4-byte big-endian length. Standard library only."""

import socket
import struct

LIMIT_BYTES = 32 * 1024 * 1024
_HEADER = struct.Struct(">I")


def send(sock: socket.socket, payload: bytes) -> None:
    sock.sendall(pack(payload))


def receive(sock: socket.socket, limit: int = LIMIT_BYTES) -> bytes:
    """The next payload. Raises ConnectionError at EOF, or for one of more than `limit` bytes."""
    return _read_exactly(sock, _payload_size(_read_exactly(sock, _HEADER.size), limit))


def pack(payload: bytes) -> bytes:
    return _HEADER.pack(len(payload)) + payload


def unpack(buffer: bytearray) -> bytes | None:
    """For readers that must not block: the first payload in `buffer`, once all of it is there."""
    if len(buffer) < _HEADER.size:
        return None
    end = _HEADER.size + _payload_size(buffer, LIMIT_BYTES)
    return bytes(buffer[_HEADER.size : end]) if len(buffer) >= end else None


def _payload_size(header: bytes | bytearray, limit: int) -> int:
    size: int = _HEADER.unpack_from(header)[0]
    if size > limit:
        raise ConnectionError(f"a frame of {size} bytes is over the limit of {limit}")
    return size


def _read_exactly(sock: socket.socket, size: int) -> bytes:
    received = bytearray()
    while len(received) < size:
        chunk = sock.recv(size - len(received))
        if not chunk:
            raise ConnectionError("the peer closed the connection")
        received += chunk
    return bytes(received)
