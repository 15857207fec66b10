"""How soon a new daemon has its seats back."""

import time
from statistics import median

from tests.bench.benchmarks.idle import SEATS
from tests.bench.report import Row, milliseconds
from tests.bench.yards import SILENT_AGENT, running_yard
from tests.support.yard import eventually

ROUNDS = 5


def run(peers):
    with running_yard() as yard:
        yard.keep_busy(SEATS, SILENT_AGENT)
        agents = agents_of(yard)
        seconds = median(restart_seconds(yard) for _ in range(ROUNDS))
        assert agents_of(yard) == agents
    measure = f"From `yard up` until {SEATS} working seats are adopted"
    yield Row(measure, milliseconds, seconds, at_most=2)


def agents_of(yard):
    return {agent for holder in yard.holders() for agent in holder.children()}


def restart_seconds(yard):
    """Statuses outlive a daemon, so the sign of adoption is a new watcher at each holder."""
    holders = yard.holders()
    watched = sum(holder.num_fds() for holder in holders)
    yard.kill_daemon()
    unwatched = [holder.num_fds() for holder in holders]
    assert sum(unwatched) < watched
    started = time.monotonic()
    yard.run("up")
    eventually(lambda: all(it.num_fds() > fds for it, fds in zip(holders, unwatched, strict=True)))
    return time.monotonic() - started
