from concurrent.futures import ThreadPoolExecutor

import pytest

from controllers.context import Context
from controllers.leases.controller import Leases
from controllers.work.controller import WorkItems
from schemas.records import CLAIM_SECONDS, Change, Turn
from schemas.seat import Seat
from schemas.work import Work
from state import turns
from state.leases import LeaseRefused
from tests.support.stored import apply, get
from tests.support.yard import spec

SEATS = [f"s{number}" for number in range(20)]


@pytest.fixture(autouse=True)
def one_item(store):
    seats = (spec("Seat", name, agent="claude", repos=["shop"]) for name in SEATS)
    apply(
        store, spec("Repo", "shop", url="/shop"), *seats, spec("Work", "x", repo="shop", prompt="p")
    )


def offer(store, seat):
    store.write(turns.offer, get(store, Seat, seat), ["shop"])
    return get(store, Turn, seat)


def claim(store, seat):
    store.write(turns.acknowledge, seat, offer(store, seat).id)
    return get(store, Turn, seat)


def finish(store, seat, result):
    store.write(turns.end, seat, result, "")
    store.write(turns.hand_in, get(store, Turn, seat), "abc", True)


def test_an_offer_is_not_a_claim_until_it_is_acknowledged(store):
    turn = offer(store, "s0")
    assert get(store, Work, "x").status.state == "Pending"
    with pytest.raises(LeaseRefused):
        store.write(turns.acknowledge, "s0", "00000000")

    store.write(turns.acknowledge, "s0", turn.id)

    assert get(store, Work, "x").status.state == "Running"
    with pytest.raises(LeaseRefused):
        store.write(turns.acknowledge, "s0", turn.id)


def test_twenty_racing_seats_make_one_offer(store):
    with ThreadPoolExecutor(20) as pool:
        assert len([turn for turn in pool.map(lambda seat: offer(store, seat), SEATS) if turn]) == 1


def test_a_claim_that_is_not_renewed_frees_the_item_and_its_result_is_refused(store, clock):
    context = Context(None, store, None, None, None)
    claim(store, "s0")
    clock.advance(CLAIM_SECONDS + 1)
    Leases(context).reconcile("work/x")
    WorkItems(context).reconcile("x")
    assert claim(store, "s1").fence > get(store, Turn, "s0").fence

    finish(store, "s0", "ok")
    assert get(store, Change, "x") is None
    store.write(turns.abandon, get(store, Turn, "s0"), "stale", "")

    status = get(store, Work, "x").status
    assert (status.state, status.seat, status.head) == ("Running", "s1", None)


def test_renewing_keeps_a_claim_through_a_long_turn(store, clock):
    turn = claim(store, "s0")
    for _ in range(10):
        clock.advance(CLAIM_SECONDS / 2)
        store.write(turns.renew, turn)
    finish(store, "s0", "ok")
    assert get(store, Change, "x").head == "abc"


def test_interruptions_spend_no_attempt_but_do_not_go_on_for_ever(store):
    claim(store, "s0")
    for _ in range(turns.MAX_INTERRUPTIONS - 1):
        finish(store, "s0", "interrupted")
        store.write(turns.acknowledge, "s0", get(store, Turn, "s0").id)
    finish(store, "s0", "interrupted")

    status = get(store, Work, "x").status
    assert (status.state, status.reason, status.attempts) == ("Blocked", "Interrupted", 0)
    assert get(store, Turn, "s0") is None
