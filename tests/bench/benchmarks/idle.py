"""The CPU that seats with nothing to do cost."""

import time

from tests.bench import costs
from tests.bench.report import Row, percent
from tests.bench.sampling import Absent
from tests.bench.yards import SILENT_AGENT, running_yard

SEATS = 15
SETTLE_SECONDS = 2
# Three of CAO's four-second rounds of its seats.
WINDOW_SECONDS = 12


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


def shares_of_a_core(*meters):
    time.sleep(SETTLE_SECONDS)
    before = {meter: meter() for meter in meters if not isinstance(meter, Absent)}
    time.sleep(WINDOW_SECONDS)
    return [(it() - before[it]) / WINDOW_SECONDS if it in before else it for it in meters]
