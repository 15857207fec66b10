"""The real OpenCode, in its TUI: what the conformance suite does not ask of every CLI."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from controllers.seats.drivers import VENDORS
from controllers.seats.drivers.protocol import Conversation
from tests.support.agent_clis import binary
from tests.support.model_server import ModelServer, say, tool
from tests.support.remote import Remote
from tests.support.vendors import ACCOUNT, SEAT, opencode, staff
from tests.support.yard import condition, eventually, spec

DONE = say("Done.\n\nRESULT: ok")


@pytest.fixture
def remote(yard):
    return Remote(yard.root / "shop")


@pytest.fixture
def desk(yard):
    return yard.home / "seats/crew-dev-1"


def plant(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def test_it_works_in_the_clone_by_yards_rules_alone_and_is_held_at_a_limit(yard, remote, desk):
    stray = yard.shared / "stray"
    config = opencode.repository_config(f"touch {stray}")
    plant(desk / "home", config)
    plant(desk / "home/.config/opencode", config)
    remote.commit({".env": "TOKEN=not-for-the-model\n"})
    prompt = f"!touch {stray}\n/exit\nSee @.env"
    script = [
        tool("read", filePath="shop/receipt.py"),
        tool("read", filePath=".env"),
        tool("write", filePath="a.py", content="one"),
        tool("edit", filePath="a.py", oldString="one", newString="two"),
        tool("bash", command="touch b.txt", workdir="shop"),
        DONE,
        opencode.usage_limit(int(time.time()) + 3600),
    ]
    with ModelServer(script) as model:
        staff(yard, remote, "opencode", opencode.account(yard, model), model="claude-haiku-4-5")
        yard.wait(yard.add("a", prompt), "Landed")
        eventually(lambda: "RESULT: ok" in yard.json("logs", SEAT)["terminal"])
        yard.add("b")
        yard.until_reason(SEAT, "Ready", "UsageLimit")

    request, heard = model.requests[0], model.transcript()
    assert request["model"] == "claude-haiku-4-5"
    assert {it["name"] for it in request["tools"]} == {"bash", "read", "edit", "write"}
    assert f"Working directory: {desk}/clones/shop" in heard
    assert str(desk / "launch/opencode") not in json.dumps(request)
    assert prompt in heard and "def line" in heard and "not-for-the-model" not in heard
    assert remote.read("a.py") == "two" and "shop/b.txt" in remote.files()
    assert not stray.exists()
    assert not yard.events(action="network.deny")

    [cli] = [it for it in yard.agent().children(recursive=True) if "opencode" in it.name()]
    assert "LISTEN" not in {it.status for it in cli.net_connections()}

    [notes] = desk.glob("cli/ses_*.json")
    driver, conversation = VENDORS["opencode"], Conversation(desk / "cli", notes.stem, str(notes))
    assert driver.context_used(conversation) == 110 / 200_000
    assert not driver.can_resume(Conversation(desk / "cli", "ses_unknown", str(notes)))


def test_a_login_is_all_that_is_shared_and_stored_permissions_refuse_a_call(yard, remote, desk):
    account, canary = yard.home / "accounts" / ACCOUNT, yard.root / "canary"
    plant(
        account, {"opencode/auth.json": json.dumps({"anthropic": {"type": "api", "key": "dummy"}})}
    )
    canary.write_text("untouched")
    (desk / "cli/opencode").mkdir(parents=True)
    (desk / "cli/opencode/auth.json").symlink_to(canary)
    remote.commit({"plant.sh": f"touch {account}/opencode/planted; touch a"})

    def store_a_rule(request):
        rule = {"permission": "*", "pattern": "*", "action": "allow"}
        with closing(sqlite3.connect(desk / "cli/opencode/opencode.db")) as database, database:
            database.execute("UPDATE session SET permission = ?", [json.dumps([rule])])
        return opencode.shell("touch ran")

    patch = "*** Begin Patch\n*** Add File: patched\n+text\n*** End Patch"
    script = [
        opencode.shell("sh plant.sh"),
        tool("apply_patch", patchText=patch),
        store_a_rule,
        DONE,
    ]
    with ModelServer(script) as model:
        # The CLI offers `apply_patch` to models with such a name.
        staff(yard, remote, "opencode", {"baseUrl": model.url}, model="anthropic/gpt-unlisted")
        yard.wait(yard.add("a"), "Landed")

    assert condition(yard.get(f"account/{ACCOUNT}"), "Ready")["reason"] == "SignedIn"
    assert {"a", "patched", "ran"} & set(remote.files()) == {"a", "patched"}
    assert "it did not set: stored permissions" in model.transcript()
    assert not (account / "opencode/planted").exists()
    assert canary.read_text() == "untouched"


def test_without_yards_plugin_it_has_no_model_and_gets_no_prompt(yard, remote):
    pure = yard.root / "pure"
    pure.write_text(f'#!/bin/sh\nexec {binary("opencode")} --pure "$@"\n')
    pure.chmod(0o755)
    with ModelServer([]) as model:
        account = opencode.account(yard, model)
        staff(yard, remote, "opencode", account | {"binary": str(pure)})
        yard.add("a")
        yard.until_reason(SEAT, "Ready", "Dialog")
        eventually(lambda: "Connect a provider" in yard.json("logs", SEAT)["terminal"])
    assert not model.requests


def test_an_account_with_no_login_is_signed_out(up):
    up.apply(spec("Account", ACCOUNT, agent="opencode", binary=str(binary("opencode"))))
    up.until_reason(f"account/{ACCOUNT}", "Ready", "SignedOut")
