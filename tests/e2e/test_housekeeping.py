"""Seats over weeks, with the real Claude Code: sleep, context, messages and alarms."""

import threading
import time
from datetime import datetime

from controllers.seats.holder.protocol import Size
from tests.support.model_server import ModelServer, Text, bash, say, tool
from tests.support.remote import Remote
from tests.support.terminal import OnTerminal
from tests.support.vendors import ACCOUNT, SEAT, adapter, staff
from tests.support.yard import condition, eventually, spec

DONE = say("Done.\n\nRESULT: ok")
LEAD = "seat/crew-lead-1"


def start(yard, model, housekeeping, **occupant):
    remote = Remote(yard.root / "shop")
    account = adapter("claude").account(yard, model)
    staff(yard, remote, "claude", account, housekeeping=housekeeping, **occupant)
    return remote


def test_an_idle_seat_sleeps_and_a_message_or_an_item_wakes_it(yard):
    script = [say("Noted, pelican."), say("Noted again."), bash("touch a"), DONE]
    with ModelServer(script) as model:
        remote = start(yard, model, {"sleepAfter": "2s"})
        yard.run("send", "crew-dev-1", "Remember", "the pelican.")
        yard.run("send", SEAT, "-", stdin="/clear")
        eventually(lambda: len(model.requests) == 2)
        (yard.home / "seats/crew-dev-1/clones/shop/stray").touch()

        yard.until_reason(SEAT, "Ready", "Asleep")
        assert not yard.holders()
        assert "Noted again." in yard.run("screen", SEAT).stdout
        assert list(yard.home.glob("mirrors/shop.git/refs/yard/saved/crew-dev-1/*"))
        assert condition(yard.get(f"account/{ACCOUNT}"), "Tested")["status"] == "True"

        yard.wait(yard.add("a"), "Landed")

    heard = model.transcript()
    assert heard.count("Remember the pelican.") == 1
    assert "/clear" in heard
    assert len(yard.events(SEAT, "message.delivered")) == 2
    assert "stray" not in remote.files()


def test_an_implementer_starts_fresh_after_an_item_and_when_its_context_fills(yard):
    script = [
        *(bash("touch a"), DONE),
        bash("echo 'raise SystemExit(1)' > tests/test_heron.py"),
        Text("An egret.\nRESULT: ok", input_tokens=150_000),
        *(bash("mv tests/test_heron.py heron.txt"), DONE),
    ]
    with ModelServer(script) as model:
        start(yard, model, {"contextPercent": 10})
        yard.wait(yard.add("first", "Add a file.\n\nRemember the pelican."), "Landed")
        yard.wait(yard.add("second", "Count the herons."), "Landed")

    assert "Remember the pelican." not in str(model.requests[2])
    packet = str(model.requests[4]["messages"])
    for expected in ("Count the herons.", "Its branch changes: tests/test_heron.py", "An egret."):
        assert expected in packet
    assert "echo 'raise" not in packet


def test_other_roles_are_compacted_and_read_their_skills(yard):
    skill = yard.home / "seats/crew-dev-1/launch/skill-birds.md"
    skills = {"birds": {"description": "When asked about birds.", "text": "Herons wade."}}
    full = Text("RESULT: ok", input_tokens=150_000)
    with ModelServer([tool("Read", file_path=str(skill)), full, say("A summary.")]) as model:
        start(yard, model, {"contextPercent": 10}, role="qa", skills=skills)
        yard.wait(yard.add("a", stage="qa"))
        eventually(lambda: len(model.requests) >= 3)

    assert f"{skill}: When asked about birds." in str(model.requests[0])
    assert "Herons wade." in str(model.requests[1])
    assert "summary" in str(model.requests[2]["messages"][-1])
    assert len(yard.events(SEAT, "seat.compacted")) == len(yard.events(SEAT, "seat.launch")) == 1


def test_a_coordinator_hears_of_a_loop_and_can_answer_but_not_write(yard):
    answered = threading.Event()
    lead = iter([bash("touch meddled"), bash("yard seat send crew-dev-1 'Try the ibis.'")])
    dev = iter([bash("ls")] * 8)

    def reply(request):
        if "as the coordinator" in str(request["system"]):
            return next(lead, None) or answered.set() or say("Told it.")
        if step := next(dev, None):
            return step
        answered.wait(60)
        return DONE

    with ModelServer([reply] * 20) as model:
        start(yard, model, {"stuckAfter": "10s"})
        seats = [
            {"name": name, "agent": "claude", "account": ACCOUNT, "role": role}
            for name, role in (("dev", "implementer"), ("lead", "coordinator"))
        ]
        yard.apply(spec("Crew", "crew", repos=["shop"], policy="rules", seats=seats))
        yard.add("a")
        eventually(lambda: "Try the ibis." in str(yard.events(SEAT, "message.sent")), seconds=90)
        eventually(lambda: yard.events(SEAT, "message.delivered"))

    assert "same call 8 times" in yard.events(LEAD, "message.sent")[0]["detail"]
    assert "touch meddled" in yard.events(LEAD, "gate.deny")[0]["detail"]
    assert yard.json("approvals")["items"] == []


def test_a_seat_that_cannot_launch_trips_the_breaker_until_it_is_resumed(yard):
    variable = "CLAUDE_CONFIG_DIR"
    with ModelServer([]) as model:
        start(yard, model, {"launchTries": 2}, env={variable: "/elsewhere"})
        assert variable in yard.until_reason(SEAT, "Stalled", "KeepsFailing")["message"]
        assert len(yard.events(SEAT, "seat.failed")) == 2
        yard.run("resume", SEAT)
        eventually(lambda: len(yard.events(SEAT, "seat.failed")) == 4)


def test_a_persons_draft_survives_and_the_message_waits_for_it(yard):
    with ModelServer([say("To the person."), say("To the message.")]) as model:
        start(yard, model, {})
        yard.wait(SEAT)
        with OnTerminal(
            [yard.command, "attach", SEAT], yard.env, yard.root, Size(41, 120)
        ) as person:
            person.until_shown("Ctrl-] detaches")
            person.type("half a")
            person.until_shown("half a")
            yard.run("send", SEAT, "The post.")
            yard.until_reason(SEAT, "Ready", "PersonTyping")
            person.type(" thought")
            person.until_shown("half a thought")
            person.type("\r")
            person.until_shown("To the message.")

    first, second = (str(request["messages"]) for request in model.requests)
    assert "half a thought" in first and "The post." not in first
    assert second.count("The post.") == 1


def test_a_limit_menu_is_closed_and_an_exit_at_the_limit_is_no_crash(yard):
    with ModelServer([adapter("claude").usage_limit(int(time.time()) + 7200)]) as model:
        start(yard, model, {})
        ref = yard.add("a")
        reset = yard.until_reason(SEAT, "Ready", "UsageLimit")["message"].split()[-1]
        assert 7100 < datetime.fromisoformat(reset).timestamp() - time.time() < 7260
        eventually(lambda: "Upgrade your plan" not in yard.run("screen", SEAT).stdout)

        yard.agent().kill()
        eventually(lambda: yard.events(SEAT, "seat.stopped"))

    assert not yard.events(SEAT, "seat.failed")
    assert (yard.status_of(ref)["state"], len(model.requests)) == ("Running", 1)


def test_a_change_of_spec_rolls_through_the_seats(yard):
    def crew(guidance):
        dev = {"name": "dev", "agent": "claude", "account": ACCOUNT, "guidance": guidance}
        return spec("Crew", "crew", repos=["shop"], policy="rules", seats=[dev | {"replicas": 4}])

    def restarts():
        return [datetime.fromisoformat(it["at"]) for it in yard.events(action="seat.stopped")]

    with ModelServer([]) as model:
        start(yard, model, {}, guidance="Old.", replicas=4)
        yard.wait("crew/crew")
        yard.apply(crew("New."))
        eventually(lambda: len(restarts()) == 4)
        yard.wait("crew/crew")
        assert (restarts()[3] - restarts()[0]).total_seconds() > 1


def test_a_message_to_a_busy_seat_reaches_its_next_conversation_despite_a_limit(yard):
    def write_meanwhile(request):
        yard.run("send", SEAT, "The ibis is away.")
        return bash("touch a")

    limit = adapter("claude").usage_limit(int(time.time()) + 7200)
    with ModelServer([write_meanwhile, DONE, limit, say("Noted."), DONE]) as model:
        start(yard, model, {"freshForEachItem": True})
        yard.wait(yard.add("first"), "Landed")
        yard.until_reason(SEAT, "Ready", "UsageLimit")
        yard.run("resume", SEAT)
        yard.wait(yard.add("second"))

    assert model.transcript().count("The ibis is away.") == 1
    assert "cut your last reply short" in model.transcript()
