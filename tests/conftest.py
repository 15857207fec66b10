import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from state.store import Store
from tests.support.clock import Clock
from tests.support.yard import Yard

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(tmp_path, clock):
    opened = Store(tmp_path / "yard.db", clock)
    yield opened
    opened.close()


@pytest.fixture
def yard(tmp_path):
    """A yard whose daemon is down."""
    with Yard(tmp_path) as made:
        yield made


@pytest.fixture
def up(yard):
    yard.run("up")
    return yard


@pytest.fixture
def short_folder():
    """For sockets, whose paths `tmp_path` is too long for."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)
