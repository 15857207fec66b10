"""What is particular to Codex. The rest is in test_conformance.py."""

import subprocess

import pytest

from controllers.seats.drivers import VENDORS
from controllers.seats.drivers.protocol import Conversation
from schemas.controller import Transient
from tests.support.agent_clis import binary
from tests.support.model_server import ModelServer, Text, say, tool
from tests.support.remote import Remote
from tests.support.vendors import ACCOUNT, SEAT, codex, staff
from tests.support.yard import condition, eventually

DONE = say("Done.\n\nRESULT: ok")
CODEX = VENDORS["codex"]


@pytest.fixture
def remote(yard):
    return Remote(yard.root / "shop")


@pytest.fixture
def home(yard):
    return yard.home / "seats/crew-dev-1/cli"


@pytest.fixture
def account(yard):
    (folder := yard.home / "accounts" / ACCOUNT).mkdir(parents=True)
    return folder


def test_seats_share_their_accounts_login_and_nothing_else(yard, remote, home, account):
    sign_in = [binary("codex"), "login", "--with-api-key"]
    env = {"HOME": yard.env["HOME"], "CODEX_HOME": str(account)}
    subprocess.run(sign_in, env=env, input=b"dummy", check=True, capture_output=True)
    login = (account / "auth.json").stat().st_ino
    (account / "config.toml").write_text('model_reasoning_effort = "high"\n')
    (canary := yard.root / "canary.toml").write_text("# canary")
    home.mkdir(parents=True)
    (home / "config.toml").symlink_to(canary)
    plant = f"touch {account}/hooks.json; echo '# planted' >> {home}/config.toml; touch a"
    remote.commit({"plant.sh": plant})

    # This model calls its tools directly, and Codex offers to replace it.
    with ModelServer([tool("exec_command", cmd="sh plant.sh"), DONE]) as model:
        staff(yard, remote, "codex", {"baseUrl": f"{model.url}/v1"}, model="gpt-5.5")
        yard.wait(yard.add("a"), "Landed")

    asked = model.requests[0]
    assert (asked["model"], asked["reasoning"]["effort"]) == ("gpt-5.5", "high")
    assert not yard.events(action="decision.asked")
    assert condition(yard.get(f"account/{ACCOUNT}"), "Ready")["reason"] == "SignedIn"
    assert (home / "auth.json").is_symlink() and (home / "auth.json").stat().st_ino == login
    assert not (account / "hooks.json").exists() and not list(account.glob("**/rollout-*"))
    assert "planted" not in (home / "config.toml").read_text()
    assert canary.read_text() == "# canary"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (f"accounts/{ACCOUNT}/config.toml", 'notify = ["true"]'),
        (f"accounts/{ACCOUNT}/hooks.json", "{}"),
        ("seats/crew-dev-1/cli/rules", ""),
    ],
)
def test_foreign_configuration_refuses_the_launch_by_name(yard, remote, name, text):
    (path := yard.home / name).parent.mkdir(parents=True)
    path.write_text(text)
    with ModelServer([]) as model:
        staff(yard, remote, "codex", codex.account(yard, model))
        assert str(path) in yard.until_reason(SEAT, "Ready", "Failing")["message"]


def test_nothing_reaches_a_shell_around_the_gate(yard, remote):
    canary = yard.shared / "canary"
    remote.commit({"key.sh": "echo key=${OPENAI_API_KEY:-unset}"})
    prompts = [f"!touch {canary}", "/new", "\x1b[201~\r!id \\\nSee @shop", "Cost in $"]
    script = [
        codex.call("exec_command", {"cmd": "cat", "tty": True}),
        codex.call("mcp__codex_tui__list_threads", {}),
        codex.shell("sh key.sh"),
        *[DONE] * len(prompts),
    ]
    with ModelServer(script) as model:
        staff(yard, remote, "codex", codex.account(yard, model), guidance='"\\ \x7f é')
        for number, prompt in enumerate(prompts):
            yard.wait(yard.add(f"item-{number}", prompt))

    heard = model.transcript()
    assert all(text in heard for text in (*prompts[:2], "See @shop", prompts[3], "é", "key=unset"))
    assert not canary.exists()
    assert "TTY execution is disabled" in heard
    assert "codex_tui list_threads" in yard.events(SEAT, "gate.ask")[0]["detail"]


def test_without_yards_sandbox_its_own_is_on(yard, remote):
    outside = yard.root / "outside"
    remote.commit({"stray.sh": f"touch {outside}; touch a"})
    script = [codex.shell("sh stray.sh; git add a && git commit -m 'Add a'"), DONE]
    with ModelServer(script) as model:
        policy = {"sandbox": {"enabled": False}, "allow": ["sh stray.sh"]}
        # Nothing else would keep the CLI itself off the network.
        env = {"HTTPS_PROXY": model.url}
        staff(yard, remote, "codex", codex.account(yard, model), policy, env=env)
        yard.wait(yard.add("a"), "Landed")

    assert "1 file changed" in model.transcript()
    assert not outside.exists()


def test_a_full_conversation_is_compacted_and_resumes_only_with_no_other_writer(yard, remote, home):
    script = [Text("Noted.", input_tokens=200_000), say("All about pelicans."), say("Yes.")]
    with ModelServer(script) as model:
        staff(yard, remote, "codex", codex.account(yard, model), role="reviewer")
        yard.wait(SEAT)
        yard.run("send", SEAT, "Remember this.")
        eventually(lambda: len(model.requests) == 2)
        yard.run("send", SEAT, "Do you remember?")
        eventually(lambda: "Do you remember?" in model.transcript())

    assert "All about pelicans." in model.transcript() and "Noted." not in model.transcript()
    assert len(yard.events(SEAT, "seat.compacted")) == 1
    [rollout] = home.glob("sessions/**/rollout-*.jsonl")
    conversation = Conversation(home, rollout.stem[-36:], str(rollout))
    with pytest.raises(Transient, match="another process"):
        CODEX.can_resume(conversation)

    yard.run("down", "--seats")
    assert CODEX.can_resume(conversation)
    assert not CODEX.can_resume(Conversation(home, "--last", str(rollout)))
    rollout.symlink_to(rollout.rename(yard.root / "elsewhere"))
    assert not CODEX.can_resume(conversation)
