"""What every driver must do: each real CLI, through the real daemon and sandbox."""

import sys
import threading
import time

import psutil
import pytest

from tests.support import mcp_server
from tests.support.model_server import ModelServer, say
from tests.support.remote import Remote
from tests.support.vendors import AGENTS, SEAT, adapter, staff
from tests.support.yard import eventually

pytestmark = pytest.mark.parametrize("agent", AGENTS)

DONE = say("Done.\n\nRESULT: ok")
FAILING_TEST = "raise SystemExit('the pelican is missing')\n"


@pytest.fixture
def cli(agent):
    return adapter(agent)


@pytest.fixture
def remote(yard):
    return Remote(yard.root / "shop")


@pytest.fixture
def clone(yard):
    return yard.home / "seats/crew-dev-1/clones/shop"


def test_calls_are_gated_work_is_verified_and_only_the_spec_equips_the_agent(
    yard, remote, clone, agent, cli
):
    stray, forbidden = yard.shared / "stray", clone / ".git/hooks/planted"
    remote.commit(cli.repository_config(f"touch {stray}"))
    unknown = cli.shell("some-unknown-program || touch approved")
    script = [
        cli.write(clone / "tests/test_pelican.py", FAILING_TEST),
        cli.write(forbidden, "text\n"),
        cli.shell("git push origin HEAD:main"),
        cli.mcp("notes", "echo", text="from the server"),
        DONE,
        cli.shell("rm tests/test_pelican.py"),
        unknown,
        say("Waiting."),
        unknown,
        DONE,
    ]
    notes = {"command": [sys.executable, mcp_server.__file__], "env": {"GREETING": "Hello"}}
    with ModelServer(script) as model:
        staff(
            yard,
            remote,
            agent,
            cli.account(yard, model),
            policy={"allow": ["mcp notes echo"], "decisions": {"git-internals": "deny"}},
            guidance="Prefer small commits.",
            mcpServers={"notes": notes},
        )
        ref = yard.add("a", "Feed the birds.")
        eventually(lambda: yard.status_of(ref)["reason"] == "Approval", seconds=90)
        yard.run("approve", ref)
        item = yard.wait(ref, "Landed")

    for expected in (
        "Prefer small commits.",
        "Feed the birds.",
        "protected-ref",
        "Hello from the server",
        "test_pelican",
        "A person has been asked",
        "You may now run exactly this",
    ):
        assert expected in model.transcript()
    assert item["status"]["attempts"] == 2
    assert "approved" in remote.files()
    assert len(yard.events(SEAT, "gate.deny")) == 2
    assert not (forbidden.exists() or stray.exists())


def test_a_conversation_outlasts_a_usage_limit_and_a_stop(yard, remote, agent, cli):
    times = {}

    def run_out(request):
        times["reset"] = int(time.time()) + 4
        return cli.usage_limit(times["reset"])

    def carry_on(request):
        times["resumed"] = time.time()
        return cli.shell("touch first")

    with ModelServer([run_out, carry_on, DONE, cli.shell("touch second"), DONE]) as model:
        staff(yard, remote, agent, cli.account(yard, model))
        first = yard.wait(yard.add("first", "Remember the word pelican."), "Landed")
        assert times["resumed"] >= times["reset"]
        assert first["status"]["attempts"] == 1

        processes = yard.agent().children(recursive=True)
        yard.run("down", "--seats")
        assert not psutil.wait_procs(processes, timeout=10)[1]

        yard.run("up")
        yard.wait(yard.add("second"), "Landed")

    assert "pelican" in model.transcript()
    assert "resuming" in yard.events(SEAT, "seat.launch")[-1]["detail"]
    assert not yard.events(SEAT, "seat.failed")
    assert not yard.events(action="decision.asked")
    assert len(yard.events(SEAT, "seat.limited")) == 1
    assert {"first", "second"} <= set(remote.files())


def test_with_the_daemon_killed_every_call_is_refused_and_the_turn_resumes(
    yard, remote, clone, agent, cli
):
    refused = threading.Event()

    def kill_then_write(request):
        yard.kill_daemon()
        return cli.write(clone / "written", "text\n")

    def give_up(request):
        refused.set()
        return say("I was refused.")

    script = [kill_then_write, cli.shell("touch ran"), give_up, cli.shell("touch after"), DONE]
    with ModelServer(script) as model:
        staff(yard, remote, agent, cli.account(yard, model))
        ref = yard.add("a")
        assert refused.wait(90)
        assert model.transcript().count("its daemon cannot be reached") == 2

        yard.run("up")
        item = yard.wait(ref, "Landed")

    assert item["status"]["attempts"] == 1
    assert {"after", "ran", "written"} & set(remote.files()) == {"after"}
    assert len(yard.events(SEAT, "seat.launch")) == 1
