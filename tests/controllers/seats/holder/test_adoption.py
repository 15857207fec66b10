"""Whom a daemon takes for its holder, and how two versions of the protocol meet."""

import fcntl
import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from controllers.host import frames
from controllers.seats.holder import identity, protocol
from controllers.seats.holder.client import Holder, HolderError
from controllers.seats.holder.protocol import Size

VERSION_1_TERMINAL = {
    "launch_id": "one",
    "pid": 7,
    "exit_code": None,
    "title": "",
    "lines": ["hello"],
    "bracketed_paste": True,
    "quiet_seconds": 3.0,
}


@pytest.fixture
def stand_in(short_folder):
    """The address of a holder that the test itself plays, with its lock taken."""
    holder = Holder(short_folder / "socket", short_folder / "lock", "secret")
    with holder.lock.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield holder


@contextmanager
def answering_once(holder):
    """Gives a future of the request that arrived, or of None if none did."""

    def answer():
        with listener.accept()[0] as connection:
            if not connection.recv(1, socket.MSG_PEEK):
                return None
            request = json.loads(frames.receive(connection))
            frames.send(connection, json.dumps({"result": VERSION_1_TERMINAL}).encode())
            return request

    holder.socket.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor() as pool:
        listener.bind(str(holder.socket))
        listener.listen()
        yield pool.submit(answer)


def record_this_process(holder, **changes):
    identity.record(holder.lock, os.getpid())
    holder.lock.write_text(json.dumps(json.loads(holder.lock.read_text()) | changes))


@pytest.mark.parametrize(
    "lie", [{"pid": 1}, {"started": 1.0}, {"executable": "/bin/sh"}, {"nonsense": 1}]
)
def test_a_peer_that_is_not_the_recorded_process_never_gets_the_token(stand_in, lie):
    record_this_process(stand_in, **lie)
    with answering_once(stand_in) as request:
        assert stand_in.observe() == ("unknown", None)
    assert request.result() is None


def test_another_user_never_gets_the_token(stand_in, monkeypatch):
    record_this_process(stand_in)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with answering_once(stand_in) as request:
        assert stand_in.observe() == ("unknown", None)
    assert request.result() is None


def test_a_holder_of_the_next_version_is_spoken_to_in_this_one(stand_in):
    record_this_process(stand_in, version=protocol.VERSION + 1)
    with answering_once(stand_in) as request:
        assert stand_in.observe()[0] == "present"
    assert request.result()["version"] == protocol.VERSION


def test_a_holder_of_version_1_is_adopted_but_cannot_be_attached_to(stand_in):
    with answering_once(stand_in) as request:
        evidence, terminal = stand_in.observe()
    assert request.result() == {"version": 1, "token": "secret", "verb": "Observe", "fields": {}}
    assert (evidence, terminal.lines, terminal.typing) == ("present", ("hello",), False)
    with (
        answering_once(stand_in),
        pytest.raises(HolderError, match="before an upgrade"),
        stand_in.attach(Size(24, 80), read_only=True),
    ):
        pass


def test_a_daemon_of_version_1_gets_the_fields_that_it_knows(holder):
    def observe(version):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(holder.socket))
            frames.send(connection, protocol.encode_request(protocol.Observe(), "secret", version))
            return protocol.decode_result(frames.receive(connection))

    holder.launch("one", ["cat"], {"PATH": os.defpath}, Path("/"))
    assert observe(1).keys() == VERSION_1_TERMINAL.keys()
    for version in (0, 3):
        with pytest.raises(HolderError, match=f"version 2, not {version}"):
            observe(version)
