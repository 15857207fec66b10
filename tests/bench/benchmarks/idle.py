"""The CPU that seats with nothing to do cost."""

import sys
import time

from tests.bench import costs
from tests.bench.benchmarks.dispatch import staff_with_claude
from tests.bench.report import Row, megabytes, percent
from tests.bench.sampling import Absent
from tests.bench.yards import SILENT_AGENT, running_yard
from tests.support import agent_clis
from tests.support.model_server import ModelServer

SEATS = 15
SETTLE_SECONDS = 2
# Claude Code goes on redrawing for about 12 s after it is ready.
START_UP_SECONDS = 15
# Four of CAO's four-second rounds of its seats, and one of yard's samples of the host.
WINDOW_SECONDS = 16


def run(peers):
    with running_yard() as yard, peers.cao(SEATS) as cao:
        yard.staff(SEATS)
        processes = [yard.daemon(), *yard.holders()]
        assert len(processes) == 1 + SEATS
        ours, theirs = shares_of_a_core(lambda: costs.cpu_seconds(*processes), cao.used_cpu_seconds)
    measure = f"Idle share of a core over {WINDOW_SECONDS} s, {SEATS} seats"
    yield Row(measure, percent, ours, theirs, "CAO", times_better=10)
    yield Row("The same, against a fixed limit", percent, ours, at_most=0.005)

    with running_yard() as yard:
        yard.keep_busy(SEATS, SILENT_AGENT)
        processes = [yard.daemon(), *yard.holders()]
        [ours] = shares_of_a_core(lambda: costs.cpu_seconds(*processes))
    yield Row("The same, with a silent agent alive in each", percent, ours, at_most=0.005)

    if agent_clis.is_current():
        yield from with_claude_code()


def with_claude_code():
    with ModelServer([]) as model, running_yard() as yard:
        staff_with_claude(yard, model, SEATS)
        daemon, holders, log = yard.daemon(), yard.holders(), yard.home / "yard.db-wal"
        time.sleep(START_UP_SECONDS)
        written = log.stat().st_mtime_ns
        [ours] = shares_of_a_core(lambda: costs.cpu_seconds(daemon, *holders))
        assert (log.stat().st_mtime_ns, model.requests, daemon.children()) == (written, [], [])
        yield Row("The same, with Claude Code idle in each", percent, ours, at_most=0.005)
        yield Row("Daemon RSS then", megabytes, daemon.memory_info().rss, at_most=78e6)
        if sys.platform == "linux":
            own = [*holders, *(proxy for holder in holders for proxy in own_helpers(holder))]
            each = sum(it.memory_full_info().pss for it in own) / SEATS
            yield Row("PSS of yard's own per seat then", megabytes, each, at_most=20 * 2**20)


def own_helpers(holder):
    """The sandbox's launcher, its proxy and bubblewrap."""
    return [
        it for it in holder.children(recursive=True) if it.name().startswith(("python", "bwrap"))
    ]


def shares_of_a_core(*meters):
    time.sleep(SETTLE_SECONDS)
    before = {meter: meter() for meter in meters if not isinstance(meter, Absent)}
    time.sleep(WINDOW_SECONDS)
    return [(it() - before[it]) / WINDOW_SECONDS if it in before else it for it in meters]
