from concurrent.futures import ThreadPoolExecutor

import pytest

from controllers.context import Context
from controllers.leases.controller import Leases
from controllers.work.controller import WorkItems
from schemas.errors import Refusal
from schemas.records import CLAIM_SECONDS, Change, Room, Turn
from schemas.seat import Seat
from schemas.work import Work
from state import awake, heavy, limits, messages, turns
from state.awake import Awake
from state.leases import LeaseRefused
from state.records import Txn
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
    context = Context(None, store, None, None, None, Awake(store, monotonic=clock))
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


@pytest.mark.parametrize("jump", [8 * 3600, -8 * 3600])
def test_sleep_or_a_clock_jump_costs_no_claim_and_refuses_no_new_one(store, clock, jump):
    context = Context(None, store, None, None, None, Awake(store, monotonic=lambda: 0))
    claim(store, "s0")
    clock.advance(jump)

    assert Leases(context).reconcile("work/x").seconds == CLAIM_SECONDS
    assert get(store, Turn, "s0").since == clock.now
    assert store.write(heavy.hold, "job", True, 0)


def test_a_claim_outlasts_the_daemons_absence(store, clock):
    claim(store, "s0")
    clock.advance(10 * CLAIM_SECONDS)
    store.write(awake.forgive_downtime)
    finish(store, "s0", "ok")
    assert get(store, Change, "x").head == "abc"


def test_one_seats_limit_holds_it_and_two_hold_the_account(store, clock):
    def held(seat):
        with store.read() as db:
            return limits.holding(db, get(store, Seat, seat), clock.now)

    apply(store, spec("Work", "y", repo="shop", prompt="p"))
    reset = clock.now + 3600
    claim(store, "s0")
    store.write(limits.hit, "s0", reset + 60)
    assert (held("s0"), held("s2")) == (reset + 60, None)

    claim(store, "s1")
    store.write(limits.hit, "s1", reset)
    assert (held("s0"), held("s2")) == (reset + 60, reset)

    store.write(turns.hand_in, get(store, Turn, "s0"), "abc", True)
    status = get(store, Work, "x").status
    assert (status.attempts, status.interruptions, status.outages) == (0, 0, 0)
    clock.advance(3601)
    assert held("s2") is None


def test_heavy_slots_are_shared_with_checks_and_expire_unless_renewed(store, clock):
    def hold(holder, keep=True, checks=0):
        return store.write(heavy.hold, holder, keep, checks)

    store.write(Txn.put, Room(admitted=(), heavy_slots=2))
    assert [hold("a"), hold("b", checks=1), hold("b"), hold("c")] == [True, False, True, False]
    clock.advance(heavy.TTL_SECONDS - 1)
    assert hold("b")
    clock.advance(2)
    assert [hold("c"), hold("d"), hold("b", keep=False), hold("d")] == [True, False, False, True]


def test_a_seat_writes_only_to_colleagues_and_not_all_night(store, clock):
    apply(
        store,
        spec("Repo", "other", url="/other"),
        spec("Seat", "stranger", agent="claude", repos=["other"]),
    )
    with pytest.raises(Refusal, match="there is no seat stranger"):
        store.write(messages.send_from_seat, "s0", "stranger", "hello")
    for _ in range(messages.MAX_PER_SEAT_PER_HOUR):
        store.write(messages.send_from_seat, "s0", "s1", "thanks")
    with pytest.raises(Refusal, match="an hour"):
        store.write(messages.send_from_seat, "s0", "s1", "thanks")
    clock.advance(3601)
    id = store.write(messages.send_from_seat, "s0", "s1", "thanks")
    assert [store.write(messages.acknowledge, "s1", id) for _ in range(2)] == [True, False]
