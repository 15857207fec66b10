"""The hook client: hands the event on stdin to the daemon, and answers as the daemon says.

It runs before every tool call, as `python -I -S relay.py`, so it imports only what is built in.
Anything short of a whole reply is a refusal.
"""

import _socket
import posix
import sys

TIMEOUT_SECONDS = 25
REFUSED = 2


def exchange(purpose: bytes, payload: bytes) -> tuple[int, bytes]:
    request = purpose + posix.environ[b"YARD_TOKEN"] + b"\n" + payload
    daemon = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    daemon.settimeout(TIMEOUT_SECONDS)
    daemon.connect(posix.environ[b"YARD_SOCKET"])
    daemon.sendall(len(request).to_bytes(4, "big") + request)
    frame = b"".join(iter(lambda: daemon.recv(65536), b""))
    if len(frame) < 5 or len(frame) != 4 + int.from_bytes(frame[:4], "big"):
        raise ConnectionError("the reply was cut short")
    return frame[4], frame[5:]


def relay() -> int:
    code, text = exchange(b"", sys.stdin.buffer.read())
    stream = sys.stderr if code else sys.stdout
    stream.buffer.write(text)
    stream.flush()
    return code


if __name__ == "__main__":
    try:
        posix._exit(relay())
    except BaseException as error:
        print(
            f"yard: refused, because its daemon cannot be reached ({error}). "
            "End your turn; yard will prompt you when it is back.",
            file=sys.stderr,
        )
        sys.exit(REFUSED)
