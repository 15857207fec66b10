"""The CPU that the everyday reading commands use."""

from functools import partial

from tests.bench.report import Row, milliseconds
from tests.bench.sampling import medians
from tests.bench.yards import running_yard
from tests.support.yard import spec

RUNNING_SEATS = 10


def run(peers):
    with running_yard() as small, running_yard() as large, peers.cao(RUNNING_SEATS) as cao:
        samplers = {}
        for yard, seats in ((small, RUNNING_SEATS), (large, 100)):
            yard.apply(spec("Host", "local", capacity={"seats": RUNNING_SEATS}))
            yard.shop("true", replicas=seats)
            yard.until_idle(RUNNING_SEATS)
            for command in ("get seats", "status"):
                measure = f"`yard {command}` CPU, {seats} seats"
                samplers[measure] = partial(cpu_seconds, yard, command)
        *ours, theirs = medians(*samplers.values(), cao.listing_cpu_seconds, rounds=9)
    for measure, seconds in zip(samplers, ours, strict=True):
        yield Row(measure, milliseconds, seconds, theirs, "CAO, 10 seats", times_better=8)


def cpu_seconds(yard, command):
    return yard.cost_of(*command.split()).cpu_seconds
