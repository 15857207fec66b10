"""CLI Agent Orchestrator, with a scratch home, a loopback port and a tmux server of its own."""

import json
import shlex
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import psutil

from tests.bench import costs
from tests.bench.peers.packages import cleared_environment
from tests.bench.sampling import Absent
from tests.support.yard import eventually

STUB = shlex.join([sys.executable, "-I", "-S", str(Path(__file__).with_name("mock_cli.py"))])
TIMEOUT_SECONDS = 60


@contextmanager
def running(programs, seats):
    with ExitStack() as cleanup:
        # In /tmp, because the temporary folder of macOS is too long for tmux's socket.
        home = cleanup.enter_context(TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True))
        cao = Cao(programs, Path(home).resolve())
        try:
            cao.start(seats, cleanup)
        except (OSError, AssertionError) as error:
            print(f"CAO did not start: {error}", file=sys.stderr)
            cao = Absent("did not start")
        yield cao


class Cao:
    def __init__(self, programs, home):
        self._programs, self._home, self._port = programs, home, _free_port()
        self._messages = (f"message-{number}" for number in count())
        self._env = cleared_environment(home, programs) | {
            "CAO_API_HOST": "127.0.0.1",
            "CAO_API_PORT": str(self._port),
            "TMUX_TMPDIR": str(home),
            "TERM": "xterm-256color",
        }
        stub = home / "bin" / "mock_cli"
        stub.write_text(f"#!/bin/sh\nexec {STUB}\n")
        stub.chmod(0o755)
        # A login shell would put the system's PATH in place of the one that has the stub.
        (home / ".tmux.conf").write_text("set -g default-command 'bash --noprofile --norc'\n")

    def start(self, seats, cleanup):
        cleanup.callback(self._stop_tmux)
        log = cleanup.enter_context((self._home / "server.log").open("w"))
        self._server = psutil.Popen(
            [self._programs / "cao-server"], env=self._env, cwd=self._home, stdout=log, stderr=log
        )
        cleanup.callback(self._server.wait)
        cleanup.callback(self._server.kill)
        eventually(self._listens, TIMEOUT_SECONDS)
        self._terminal = self._start_seat(0)  # Alone, because it starts the tmux server.
        with ThreadPoolExecutor(seats) as pool:
            list(pool.map(self._start_seat, range(1, seats)))

    def dispatch_seconds(self):
        """From the start of the call that sends a message until the idle stub has it."""
        message, terminal = next(self._messages), f"/terminals/{self._terminal}"
        stamp, started = self._home / message, time.time()
        self._call("POST", f"{terminal}/inbox/messages", sender_id=self._terminal, message=message)
        received_at = float(eventually(lambda: stamp.exists() and stamp.read_text()))
        eventually(lambda: self._call("GET", terminal)["status"] in ("idle", "completed"))
        return received_at - started

    def listing_cpu_seconds(self):
        argv = self._programs / "cao", "session", "list"
        return costs.of_command(*argv, env=self._env, cwd=self._home).cpu_seconds

    def used_cpu_seconds(self):
        """Its tmux server counts, as it does the job of yard's holders."""
        return costs.cpu_seconds(self._server, self._tmux)

    @cached_property
    def _tmux(self):
        argv = "tmux", "list-sessions", "-F", "#{pid}"
        pids = costs.of_command(*argv, env=self._env, cwd=self._home).output
        return psutil.Process(int(pids.split()[0]))

    def _stop_tmux(self):
        with suppress(AssertionError):  # No seat was started, so there is no server.
            self._tmux.terminate()

    def _start_seat(self, number):
        seat = {"agent_profile": "developer", "provider": "mock_cli", "session_name": f"s{number}"}
        return self._call("POST", "/sessions", **seat, working_directory=self._home)["id"]

    def _listens(self):
        assert self._server.poll() is None, (self._home / "server.log").read_text()
        with suppress(ConnectionError):
            return self._call("GET", "/health")

    def _call(self, verb, path, **query):
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=TIMEOUT_SECONDS)) as server:
            server.request(verb, f"{path}?{urlencode(query)}")
            response = server.getresponse()
            assert response.status < 300, response.read()
            return json.load(response)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
