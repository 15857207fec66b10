from hypothesis import given
from hypothesis import strategies as st

from schemas.records import Lease
from state.lease_rules import (
    MAX_TTL_SECONDS,
    Expire,
    Grant,
    Refused,
    Release,
    Renew,
    Revoke,
    Validate,
    View,
    decide,
    is_live,
)

FREE = Lease(resource="work/x")
holders = st.sampled_from(["seat/a", "seat/b"])
fences = st.integers(0, 4)
ttls = st.sampled_from([-1, 0, 10, 60, MAX_TTL_SECONDS, MAX_TTL_SECONDS + 1])
commands = st.one_of(
    st.builds(Grant, holders, ttls),
    st.builds(Renew, holders, fences, ttls),
    st.builds(Release, holders, fences),
    st.builds(Validate, holders, fences),
    st.just(Expire()),
    st.just(Revoke()),
)
histories = st.lists(
    st.tuples(commands, st.sampled_from([-30, -3, 0, 5, 30, 100])), min_size=8, max_size=40
)


def accepted(history):
    """Each accepted command, with the lease before and after it, and the time."""
    lease, now = FREE, 10_000.0
    for command, step in history:
        now += step
        outcome = decide(View(lease, newest_grant=lease.granted_at), command, now)
        if not isinstance(outcome, Refused):
            yield command, lease, outcome, now
            lease = outcome


@given(histories)
def test_the_fence_never_falls_and_each_tenure_has_its_own(history):
    for command, before, after, now in accepted(history):
        assert after.fence >= before.fence
        if isinstance(command, Grant) and not is_live(before, now):
            assert after.fence > before.fence


@given(histories)
def test_a_live_lease_is_never_taken_or_shortened(history):
    for command, before, after, now in accepted(history):
        if is_live(before, now) and not isinstance(command, Release | Revoke):
            assert (after.holder, after.fence) == (before.holder, before.fence)
            assert after.expires_at >= before.expires_at


@given(histories)
def test_only_the_live_holder_with_the_current_fence_is_heard(history):
    for command, before, _, now in accepted(history):
        if isinstance(command, Renew | Release | Validate):
            assert (command.holder, command.fence) == (before.holder, before.fence)
            assert now < before.expires_at


@given(histories)
def test_no_lease_is_given_more_than_a_day(history):
    for _, before, after, now in accepted(history):
        assert after.expires_at <= max(before.expires_at, now + MAX_TTL_SECONDS)


@given(histories)
def test_repeating_a_grant_a_sweep_or_a_revocation_changes_nothing(history):
    for command, _, after, now in accepted(history):
        if isinstance(command, Grant | Expire | Revoke):
            assert decide(View(after), command, now) == after


def test_the_same_holder_cannot_use_its_old_fence_in_a_new_tenure():
    first = decide(View(FREE), Grant("seat/a", 10), 0)
    second = decide(View(first), Grant("seat/a", 10), 20)
    assert isinstance(decide(View(second), Validate("seat/a", first.fence), 21), Refused)
    assert decide(View(second), Validate("seat/a", second.fence), 21) == second


def test_a_holder_has_at_most_eight_and_a_lagging_clock_grants_none():
    grant = Grant("seat/a", 10)
    assert isinstance(decide(View(FREE, held=7, newest_grant=105), grant, 100), Lease)
    assert isinstance(decide(View(FREE, held=8), grant, 100), Refused)
    assert isinstance(decide(View(FREE, newest_grant=105.1), grant, 100), Refused)
