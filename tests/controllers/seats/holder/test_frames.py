import socket

import pytest

from controllers.host import frames


@pytest.fixture
def pair():
    near, far = socket.socketpair()
    with near, far:
        yield near, far


def test_frames_keep_their_boundaries(pair):
    near, far = pair
    for payload in (b"one", b"", b"three"):
        frames.send(near, payload)
    assert [frames.receive(far) for _ in range(3)] == [b"one", b"", b"three"]


@pytest.mark.parametrize("sent", [b"", b"\0\0", b"\0\0\0\3ab", b"\0\0\0\5large"])
def test_a_short_or_oversized_frame_is_a_connection_error(pair, sent):
    near, far = pair
    near.sendall(sent)
    near.close()
    with pytest.raises(ConnectionError):
        frames.receive(far, limit=4)
