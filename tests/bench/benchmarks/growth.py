"""Whether a long queue slows yard down. The peer is yard itself, with a short one."""

import time
from functools import partial

from schemas import api
from tests.bench.report import Row, milliseconds
from tests.bench.sampling import medians
from tests.bench.yards import running_yard
from tests.support.yard import eventually, spec

FEW, MANY = 100, 10_000


def run(peers):
    measures = {
        "Item added to prompt received": lambda yard: yard.command_dispatch_seconds(),
        "`yard status` wall time": lambda yard: yard.cost_of("status").wall_seconds,
        "The `status` API call": status_call_seconds,
    }
    with running_yard() as short, running_yard() as long:
        fill_queue(short, FEW)
        fill_queue(long, MANY)
        for measure, sample in measures.items():
            many, few = medians(partial(sample, long), partial(sample, short), rounds=9)
            yield Row(f"{measure}, {MANY:,} pending", milliseconds, many, few, f"{FEW} pending")


def fill_queue(yard, size):
    """The items are older, and in the seat's own repository, but wait for a role it lacks."""
    yard.staff(seats=1)
    fields = {"repo": "shop", "prompt": "Test it.", "stage": "qa"}
    yard.apply(*(spec("Work", f"waiting-{number}", **fields) for number in range(size)))
    until_quiet(yard.daemon())


def until_quiet(daemon):
    """Taking in a large apply goes on after the apply has returned."""
    eventually(lambda: daemon.cpu_percent(interval=0.5) < 5, seconds=120)


def status_call_seconds(yard):
    started = time.perf_counter()
    yard.call(api.STATUS({}))
    return time.perf_counter() - started
