from hypothesis import given
from hypothesis import strategies as st

from controllers.land.train import Arrive, Car, Eject, plan
from schemas.records import Change, Job


def car(number, state):
    change = Change(work=f"w{number}", repo="r", head="h", submitted_at=0)
    return Car(change, f"c{number}", Job(id="j", pool="p", state=state, started_at=0))


@given(st.lists(st.sampled_from(["queued", "running", "passed", "failed"]), max_size=6))
def test_only_a_green_front_arrives_and_only_a_red_first_car_is_blamed(states):
    cars = [car(*numbered) for numbered in enumerate(states)]
    match plan(cars):
        case Arrive(arriving):
            assert arriving == cars[: len(arriving)]
            assert set(states[: len(arriving)]) == {"passed"}
            assert states[len(arriving) :][:1] != ["passed"]
        case Eject(change):
            assert (change, states[0]) == (cars[0].change, "failed")
        case None:
            assert states[:1] in ([], ["queued"], ["running"])
