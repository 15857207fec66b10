from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from controllers.seats.room import GIB, Candidate, Climate, Sample, admit

LAPTOP = Sample(cores=8, memory=16 * GIB, memory_free=13 * GIB, disk_free=100 * GIB)


def after(*changes):
    climate = Climate(LAPTOP)
    for change in changes:
        climate = climate.after(replace(LAPTOP, **change))
    return climate


@pytest.mark.parametrize(
    ("change", "target"),
    [({}, 10), ({"memory": 8 * GIB}, 6), ({"memory": GIB}, 1), ({"heat": 2}, 5)],
)
def test_the_target_is_the_lesser_of_memory_and_cpu_times_the_thermal_factor(change, target):
    assert after(change).target == target


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"cpu_percent": 90}, "CPU"), ({"memory_free": GIB}, "1 GiB"), ({"disk_free": 0}, "disk")],
)
def test_load_keeps_more_from_starting_stops_none_and_says_why(change, cause):
    limit, why = after(change).allowance(running=6)
    assert limit == 6
    assert cause in why


def test_one_samples_free_memory_is_given_out_once():
    climate = after({"memory_free": 4 * GIB, "seats": 1})
    assert [climate.allowance(running)[0] for running in (1, 2, 3)] == [3, 3, 3]


def test_nothing_flaps_around_a_threshold():
    loads = [{"cpu_percent": percent} for percent in (80, 86, 80, 69)]
    assert [after(*loads[:n]).cpu_busy for n in (1, 2, 3, 4)] == [False, True, True, False]
    assert [after({"heat": 2}, *[{}] * n).heavy_slots(None) for n in (0, 3, 4)] == [2, 2, 4]


flags = dict.fromkeys(("working", "wanted", "core", "running", "asleep"), st.booleans())
candidates = st.lists(st.builds(Candidate, st.uuids().map(str), **flags))


@given(candidates, st.integers(0, 9))
def test_no_seat_with_nothing_to_do_keeps_out_one_that_has(seats, limit):
    admitted = admit(seats, limit)
    assert len(admitted) == min(limit, len(seats))
    if any(it.name in admitted and not (it.working or it.wanted) for it in seats):
        assert all(it.name in admitted for it in seats if it.working or it.wanted)
