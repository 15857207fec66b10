from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from controllers.seats.brief import result_of
from controllers.seats.plan import Verb, plan
from controllers.seats.seen import Seen, Trouble
from schemas.objects import Report
from schemas.records import CLAIM_SECONDS, Launch, Lease, Message, Turn

NOW = 1000.0
LAUNCH = Launch(
    seat="s",
    id="1",
    agent="claude",
    repo="r",
    plan_hash="",
    started_at=NOW,
    session="x",
    proved=True,
)
OFFER = Turn(seat="s", id="1", work="w", repo="r", since=NOW, base="b")
CLAIM = Lease(resource="work/w", fence=1, holder="seat/s", expires_at=NOW + CLAIM_SECONDS)
MAIL = Message(seat="s", id="2", sender="person/p", text="t")
HOLD = Report("Reconciling", "Held")
IDLE = Seen(converses=True, agent="present", activity="idle", launch=LAUNCH, tip="b")
WORKING = replace(IDLE, activity="busy", turn=OFFER.but(phase="working", fence=1), claim=CLAIM)

evidence = st.sampled_from(["present", "absent", "unknown"])
phases = st.sampled_from(["due", "sent", "working", "ended", "judging"])
situations = st.builds(
    Seen,
    converses=st.booleans(),
    holder=evidence,
    agent=evidence,
    activity=st.sampled_from(["starting", "idle", "busy", "dialog"]),
    launch=st.builds(LAUNCH.but, proved=st.booleans(), settled=st.booleans()),
    outdated=st.booleans(),
    retiring=st.booleans(),
    hold=st.sampled_from([None, HOLD]),
    lacking=st.sampled_from([None, HOLD]),
    trouble=st.sampled_from([None, Trouble("", 1, 0), Trouble("", 5, 9)]),
    clone_ready=st.booleans(),
    turn=st.none() | st.just(OFFER) | st.builds(OFFER.but, phase=phases, fence=st.just(1)),
    claim=st.sampled_from([None, CLAIM]),
    work_waiting=st.booleans(),
    typing=st.booleans(),
    known_dialog=st.booleans(),
    quiet_seconds=st.sampled_from([0, 9]),
    message=st.sampled_from([None, MAIL, MAIL.but(launch="1", presses=1)]),
    limited_until=st.sampled_from([None, NOW + 60]),
    spent=st.sampled_from([None, "recycle", "compact"]),
    sleep_in=st.sampled_from([None, 0, 60]),
)


def verb(seen, later=0, **changes):
    return plan(replace(seen, **changes), NOW + later).verb


@given(situations, st.sampled_from(["holder", "agent"]))
def test_unknown_evidence_starts_kills_and_deletes_nothing(seen, which):
    unclaimed = seen.turn and seen.turn.fence is None
    assert verb(seen, **{which: "unknown"}) == (Verb.ABANDON if unclaimed else Verb.WAIT)


@given(situations)
def test_an_agent_is_launched_or_a_seat_removed_only_when_none_is_running(seen):
    if verb(seen) in (Verb.LAUNCH, Verb.RETIRE, Verb.PREPARE_CLONE):
        assert seen.agent == "absent"


@given(situations)
def test_a_prompt_goes_only_to_a_proved_idle_agent_that_is_free_to_run(seen):
    if verb(seen) == Verb.DELIVER:
        assert (seen.launch.proved, seen.activity, seen.hold) == (True, "idle", None)


@given(situations)
def test_nothing_is_typed_over_a_persons_draft(seen):
    typing = Verb.DELIVER, Verb.DELIVER_MESSAGE, Verb.PRESS_ENTER, Verb.ANSWER, Verb.COMPACT
    assert verb(seen, typing=True) not in (*typing, Verb.RESTART, Verb.RECYCLE)


@given(situations)
def test_a_limited_seat_is_not_prompted_and_one_with_an_item_never_sleeps(seen):
    step = verb(seen)
    assert not (seen.limited_until and step in (Verb.OFFER, Verb.DELIVER, Verb.DELIVER_MESSAGE))
    assert not (seen.turn and step == Verb.SLEEP)


def test_an_old_failure_does_not_wake_a_sleeping_seat():
    asleep = Seen(converses=True, holder="absent", launch=LAUNCH.but(asleep=True, settled=True))
    assert verb(asleep, trouble=Trouble("", 1, 0)) == Verb.WAIT
    assert verb(asleep, work_waiting=True) == Verb.OFFER


def test_a_seat_that_loses_its_place_finishes_its_reply():
    assert verb(IDLE, hold=HOLD, activity="busy") == Verb.WAIT


def test_a_message_whose_enter_is_lost_holds_the_next_prompt_back():
    typed = replace(IDLE, message=MAIL.but(launch="1", since=NOW, presses=1), work_waiting=True)
    steps = [verb(typed, later) for later in (1, 3, 31)]
    assert steps == [Verb.WAIT, Verb.DELIVER_MESSAGE, Verb.STOP_AS_FAILED]


def test_a_limit_is_noted_before_the_exit_that_follows_it():
    assert verb(WORKING, agent="absent", limit_shown=NOW + 60) == Verb.HOLD_FOR_LIMIT


def test_an_unknown_dialog_blocks_the_seat_for_as_long_as_it_takes():
    seen = replace(IDLE, launch=LAUNCH.but(proved=False), activity="dialog", screen="Share?")
    step = plan(seen, NOW + 3600)
    assert (step.verb, step.report.reason) == (Verb.WAIT, "Dialog")
    assert "Share?" in step.report.message


def test_an_idle_seat_with_no_work_does_nothing_and_sets_no_timer():
    step = plan(IDLE, NOW + 86400)
    assert (step.verb, step.report.reason, step.again_seconds) == (Verb.WAIT, "Idle", None)


@pytest.mark.parametrize("change", [{"outdated": True}, {"hold": HOLD}, {"clone_ready": False}])
def test_a_change_stops_an_idle_agent_but_waits_for_a_busy_one(change):
    assert verb(IDLE, **change) in (Verb.STOP, Verb.RESTART)
    assert verb(WORKING, **change) == Verb.WAIT


def test_a_long_tool_call_is_not_mistaken_for_a_lost_turn():
    renewed = CLAIM.but(expires_at=NOW + 600 + CLAIM_SECONDS)
    assert verb(WORKING, later=600) == Verb.RENEW
    assert verb(WORKING, later=600, claim=renewed, quiet_seconds=600) == Verb.WAIT
    assert verb(WORKING, later=6, activity="idle", quiet_seconds=6) == Verb.INTERRUPT


def test_a_lost_enter_is_pressed_again_and_the_prompt_is_never_pasted_twice():
    sent = replace(IDLE, turn=OFFER.but(phase="sent", presses=1))
    assert [verb(sent, later) for later in (1, 3, 31)] == [
        Verb.WAIT,
        Verb.PRESS_ENTER,
        Verb.STOP_AS_FAILED,
    ]
    assert verb(sent, later=3, activity="dialog") == Verb.WAIT


def test_a_launch_that_no_hook_proves_is_stopped():
    unproved = replace(IDLE, launch=LAUNCH.but(proved=False), work_waiting=True)
    assert [verb(unproved, later) for later in (1, 61)] == [Verb.WAIT, Verb.STOP_AS_FAILED]


def test_an_item_waits_only_briefly_for_a_fresh_base():
    fetching = replace(IDLE, turn=OFFER, fetching=True)
    assert [verb(fetching, later) for later in (1, 4)] == [Verb.WAIT, Verb.DELIVER]
    assert verb(fetching, tip="moved", fetching=False) == Verb.CHECK_OUT


@pytest.mark.parametrize(
    ("said", "result"),
    [
        ("done\nRESULT: ok\n\n", "ok"),
        ("**RESULT: ok**", "ok"),
        ("`RESULT: fail`\r\n", "fail"),
        ("RESULT: ok\nbut one more thing", "none"),
        ("I will end with RESULT: ok", "none"),
        ("RESULT: ok or fail", "none"),
        ("", "none"),
    ],
)
def test_only_the_last_line_declares_a_result(said, result):
    assert result_of(said) == result
