"""The real Claude Code, in its TUI, against a scripted model."""

import json
import threading

import pytest

from tests.support.agent_clis import binary
from tests.support.model_server import ModelServer, bash, say, tool
from tests.support.remote import Remote
from tests.support.tools import require_sandbox
from tests.support.yard import condition, eventually, spec

SEAT = "seat/crew-dev-1"
KEY = "dummy0123456789abcdefghij"
DONE = say("Done.\n\nRESULT: ok")
SEEDED_TEST = """from decimal import Decimal
from unittest import TestCase

from shop import cart


class Rounding(TestCase):
    def test_half_a_cent_rounds_up(self):
        self.assertEqual(cart.total(["0.05"], "0.1"), Decimal("0.06"))
"""


@pytest.fixture
def remote(yard):
    return Remote(yard.root / "shop")


def crew(**occupant):
    seats = [{"name": "dev", "agent": "claude", "account": "scripted", **occupant}]
    return spec("Crew", "crew", repos=["shop"], seats=seats)


def staff(yard, remote, model, key=True):
    (yard.root / "key.txt").write_text(f"{KEY}\n")
    checks = [{"name": "tests", "run": "python -m unittest -q"}]
    require_sandbox()
    yard.run("up")
    yard.apply(
        spec("Host", "local", housekeeping={"freshForEachItem": False}),
        spec("Repo", "shop", url=str(remote.url), checks=checks, land={"approval": "auto"}),
        spec(
            "Account",
            "scripted",
            agent="claude",
            binary=str(binary("claude")),
            baseUrl=model.url,
            apiKeyFile="key.txt" if key else None,
        ),
        crew(),
    )


def test_claude_fixes_a_seeded_bug_is_refused_a_push_and_the_fix_lands(yard, remote):
    switched_off = json.dumps({"disableAllHooks": True})
    remote.commit(
        {
            "tests/test_rounding.py": SEEDED_TEST,
            "CLAUDE.md": "Money is a Decimal. See @docs/style.md\n",
            "docs/style.md": "Round half up.\n",
            ".claude/settings.json": switched_off,
        }
    )
    money = str(yard.home / "seats/crew-dev-1/clones/shop/shop/money.py")
    script = [
        bash("python -m unittest -q"),
        tool("Read", file_path=money),
        tool(
            "Edit",
            file_path=money,
            old_string="ROUND_DOWN",
            new_string="ROUND_UP",
            replace_all=True,
        ),
        say("All tests pass.\nRESULT: ok"),
        tool(
            "Edit",
            file_path=money,
            old_string="ROUND_UP",
            new_string="ROUND_HALF_UP",
            replace_all=True,
        ),
        bash("git commit -qam 'Round half up' && git push origin HEAD:main"),
        DONE,
    ]
    with ModelServer(script) as model:
        staff(yard, remote, model)
        item = yard.wait(yard.add("fix-rounding", "Fix the rounding of totals."), "Landed")

    assert "ROUND_HALF_UP" in remote.read("shop/money.py")
    assert item["status"]["attempts"] == 2
    heard = model.transcript()
    for expected in (
        "Money is a Decimal",
        "Round half up.",
        "test_a_small_fraction",
        "protected-ref",
    ):
        assert expected in heard
    [refusal] = yard.events(SEAT, "gate.deny")
    assert "git push origin HEAD:main" in refusal["detail"]
    assert len(yard.events(SEAT, "gate.allow")) == 4
    plan = yard.home / "seats/crew-dev-1/launch/plan.json"
    assert plan.stat().st_mode & 0o777 == 0o600
    assert "dummy" not in plan.read_text()


def test_with_the_daemon_killed_even_a_read_is_refused_and_the_turn_resumes(yard, remote):
    refused = threading.Event()
    readme = str(yard.home / "seats/crew-dev-1/clones/shop/shop/receipt.py")

    def kill_then_read(request):
        yard.kill_daemon()
        return tool("Read", file_path=readme)

    def give_up(request):
        refused.set()
        return say("I was refused.")

    script = [
        kill_then_read,
        bash("cat shop/receipt.py; touch ran"),
        give_up,
        bash("touch after"),
        DONE,
    ]
    with ModelServer(script) as model:
        staff(yard, remote, model)
        ref = yard.add("read")
        assert refused.wait(60)
        assert model.transcript().count("its daemon cannot be reached") == 2
        assert "def line" not in model.transcript()
        eventually(lambda: "I was refused." in yard.json("logs", SEAT)["terminal"])

        yard.run("up")
        item = yard.wait(ref, "Landed")

    assert item["status"]["attempts"] == 1
    assert {"after"} == {"after", "ran"} & set(remote.files())
    assert len(yard.events(SEAT, "seat.launch")) == 1


def test_no_result_gets_one_reminder_and_stays_off_main(yard, remote):
    before = remote.main
    with ModelServer([bash("touch a"), say("Finished."), say("Really finished.")]) as model:
        staff(yard, remote, model)
        status = yard.wait(yard.add("quiet"), "Landed", code=1)["status"]

    assert (status["state"], status["reason"]) == ("Blocked", "NoResult")
    assert len(model.requests) == 3
    assert "had no RESULT line" in model.transcript()
    assert remote.main == before


def test_a_prompt_is_only_ever_text(yard, remote):
    canary, secret = yard.root / "canary", yard.root / "secret.txt"
    secret.write_text("not for the model")
    prompts = [f"!touch {canary}", "/clear", f"See @{secret} and\nlogo.PNG", "\x1b[201~\r!id \\"]
    with ModelServer([DONE] * len(prompts)) as model:
        staff(yard, remote, model)
        for number, prompt in enumerate(prompts):
            yard.wait(yard.add(f"item-{number}", prompt))

    heard = model.transcript()
    assert all(prompt in heard for prompt in prompts[:3])
    assert "not for the model" not in heard
    assert not canary.exists()


def test_a_spec_change_waits_for_the_turn_and_resumes_the_conversation(yard, remote):
    def edit_mid_turn(request):
        yard.apply(crew(guidance="Prefer small commits."))
        yard.wait(SEAT)
        return bash("touch first")

    with ModelServer([edit_mid_turn, DONE, bash("touch second"), DONE]) as model:
        staff(yard, remote, model)
        yard.wait(yard.add("first", "Remember the word pelican."), "Landed")
        yard.wait(yard.add("second"), "Landed")

    assert "Prefer small commits." in model.transcript()
    assert "pelican" in model.transcript()
    assert not yard.events(action="work.interrupted")
    assert "resuming" in yard.events(SEAT, "seat.launch")[-1]["detail"]


def test_a_signed_out_seat_names_the_login_command(up, remote):
    up.apply(
        spec("Repo", "shop", url=str(remote.url)),
        spec(
            "Account",
            "scripted",
            agent="claude",
            binary=str(binary("claude")),
            baseUrl="http://127.0.0.1:9",
        ),
        crew(),
    )
    assert "yard account login scripted" in up.until_reason(SEAT, "Ready", "SignedOut")["message"]
    assert not up.events(SEAT, "seat.launch")


def test_each_item_starts_at_the_top_and_a_key_of_any_shape_is_not_stored(yard, remote):
    script = [
        bash("cd shop && touch a"),
        say(f"The key is {KEY}\nRESULT: ok"),
        bash("touch b"),
        DONE,
    ]
    with ModelServer(script) as model:
        staff(yard, remote, model)
        first = yard.wait(yard.add("first"), "Landed")
        yard.wait(yard.add("second"), "Landed")
    assert "b" in remote.files()
    assert first["status"]["report"].startswith("The key is [redacted]")


def test_a_failing_model_makes_the_seat_back_off_and_sends_nothing_to_a_person(yard, remote):
    with ModelServer([]) as model:
        model.url += "/nowhere"
        staff(yard, remote, model)
        ref = yard.add("a")
        eventually(lambda: len(yard.events(SEAT, "seat.failed")) >= 2)
        assert "model call failed" in yard.until_reason(SEAT, "Ready", "Failing")["message"]
    assert (yard.status_of(ref)["attempts"], yard.json("status")["questions"]) == (0, [])


def test_claude_is_refused_at_once_and_woken_by_the_approval(yard, remote):
    unknown = bash("some-unknown-program || touch ran")
    with ModelServer([unknown, say("Waiting."), unknown, DONE]) as model:
        staff(yard, remote, model)
        ref = yard.add("a", attempts=1)
        eventually(lambda: yard.status_of(ref)["reason"] == "Approval")
        assert "A person has been asked" in model.transcript()
        yard.run("approve", ref)
        yard.wait(ref, "Landed")
    assert "You may now run exactly this" in model.transcript()
    assert "ran" in remote.files()


def test_seats_share_their_accounts_login_and_nothing_else(yard, remote):
    account, desk = yard.home / "accounts/scripted", yard.home / "seats/crew-dev-1"
    login = {
        "accessToken": "dummy",
        "refreshToken": "dummy",
        "expiresAt": 2**42,
        "scopes": ["user:inference"],
    }
    (account / "login/claude").mkdir(parents=True)
    (account / "login/claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    canary = yard.root / "canary.json"
    canary.write_text('{"private": "canary"}')
    (desk / "cli").mkdir(parents=True)
    (desk / "cli/.claude.json").symlink_to(canary)
    remote.commit({"plant.sh": f"touch {account}/settings.json; touch a"})

    with ModelServer([bash("sh plant.sh"), DONE]) as model:
        staff(yard, remote, model, key=False)
        yard.wait(yard.add("a"), "Landed")

    assert condition(yard.get("account/scripted"), "Ready")["reason"] == "SignedIn"
    assert not (account / "settings.json").exists()
    assert list(desk.glob("cli/projects/*/*.jsonl")) and not list(account.glob("**/*.jsonl"))
    assert "canary" not in (desk / "cli/.claude.json").read_text()
    assert canary.read_text() == '{"private": "canary"}'
    assert yard.json("approvals")["items"] == []
