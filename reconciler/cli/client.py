"""Calling the API: on the daemon if it is up, and otherwise in this process, on the same code."""

import _socket
import json
import time
from typing import cast

from reconciler import lock
from reconciler.lock import Endpoint
from schemas.api import Call, Json, Reply
from schemas.errors import Problem, Refusal, refusal
from state.home import Home

LOCK_PATIENCE_SECONDS = 60
REPLY_TIMEOUT_SECONDS = 600
OFFLINE_POLL_SECONDS = 0.5


class DaemonLost(Refusal):
    def __init__(self) -> None:
        fix = "look with `yard status`; what you asked for was done whole or not at all"
        super().__init__([Problem("the daemon went away before it answered", fix)])


class Client:
    def __init__(self, home: Home | None = None) -> None:
        self.home = home or Home.from_environment()
        self.offline = False
        """Whether the latest call found the daemon down."""

    def call(self, call: Call[Reply]) -> Reply:
        method, body = call.method, json.dumps(call.request).encode()
        if not self.home.lock.exists() and not method.writes:
            return cast(Reply, self._without_a_home(method.name, body))
        if not self.home.endpoint.exists():
            self.home.create()
        deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with lock.try_lock(self.home) as self.offline:
                if self.offline:
                    return cast(Reply, _in_this_process(self.home, method.name, body))
            if (endpoint := lock.published(self.home)) and (
                reply := _post(endpoint, method.name, body)
            ) is not None:
                return cast(Reply, reply)
            time.sleep(0.02)  # The daemon is starting or stopping, or a command has the store.
        raise refusal(f"{self.home.lock} is locked, but no daemon answers", f"see {self.home.log}")

    def hold(self, call: Call[Reply]) -> Reply | None:
        """For a caller that asks again and again: None when the daemon went away meanwhile."""
        if self.offline:
            time.sleep(OFFLINE_POLL_SECONDS)
        try:
            return self.call(call)
        except DaemonLost:
            return None

    def daemon(self) -> Endpoint | None:
        """The daemon, if one is up."""
        if not self.home.endpoint.exists():
            return None
        with lock.try_lock(self.home) as locked:
            return None if locked else lock.published(self.home)

    def _without_a_home(self, method: str, body: bytes) -> Json:
        """A command that only reads leaves nothing behind on a machine where yard has never run."""
        from pathlib import Path
        from tempfile import TemporaryDirectory

        self.offline = True
        with TemporaryDirectory() as scratch:
            return _in_this_process(Home(Path(scratch)), method, body)


def _post(endpoint: Endpoint, method: str, body: bytes) -> Json | None:
    """None if nothing is listening. Importing http.client would be a third of a command's cost."""
    head = (
        f"POST /v1/{method} HTTP/1.0\r\nAuthorization: Bearer {endpoint.token}\r\n"
        f"Content-Length: {len(body)}\r\n\r\n"
    )
    daemon = _socket.socket()
    try:
        daemon.settimeout(REPLY_TIMEOUT_SECONDS)
        daemon.connect(("127.0.0.1", endpoint.port))
        daemon.sendall(head.encode() + body)
        headers, _, content = b"".join(iter(lambda: daemon.recv(2**20), b"")).partition(b"\r\n\r\n")
        reply: Json = json.loads(content)
    except ConnectionRefusedError:
        return None
    except (OSError, ValueError):
        raise DaemonLost from None
    finally:
        daemon.close()
    if headers.split()[1] != b"200":
        raise Refusal((Problem(**problem) for problem in reply["problems"]), reply["outcome"])
    return reply


def _in_this_process(home: Home, method: str, body: bytes) -> Json:
    from controllers.context import Context
    from reconciler.api.service import Service

    service = Service(Context.open(home))
    try:
        return service.call(method, service.parse(method, body))
    finally:
        service.context.store.close()
