import tempfile
from pathlib import Path

import pytest

from controllers.host.process import end_tree, identify
from controllers.seats.holder.client import Holder
from tests.support.yard import eventually


@pytest.fixture
def unstarted():
    # Not tmp_path, which can be too long for a socket.
    with tempfile.TemporaryDirectory() as directory:
        holder = Holder(Path(directory, "socket"), Path(directory, "lock"), "secret")
        yield holder
        _, terminal = holder.observe()
        if terminal and terminal.exit_code is None:
            end_tree(identify(terminal.pid), 1)
            eventually(lambda: holder.observe()[1].exit_code is not None)
        holder.quit()


@pytest.fixture
def holder(unstarted):
    unstarted.start()
    return unstarted
