"""Secrets and egress, as an operator meets them."""

import os
import pty
import subprocess

import pytest

from state.secrets import Vault
from state.store import Store
from tests.support.webhook import Webhook
from tests.support.yard import as_yaml, condition, eventually, spec

VALUE = "correct horse battery"


def stored(yard, name):
    store = Store(yard.home / "yard.db")
    try:
        return Vault(store).get(name).reveal()
    finally:
        store.close()


def holds(folder, text):
    return [p for p in folder.rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


def test_secrets_are_set_listed_and_deleted_with_the_daemon_down(yard):
    (yard.root / "value").write_bytes(b"\xef\xbb\xbffrom a file\r\n")
    yard.run("secret", "set", "piped", stdin=f"{VALUE}\n\n")
    yard.run("secret", "set", "filed", "--from-file", "value")
    assert (stored(yard, "piped"), stored(yard, "filed")) == (f"{VALUE}\n", "from a file")
    yard.run("secret", "delete", "filed")
    assert "no secret" in yard.run("secret", "delete", "filed", code=2).stderr
    (listed,) = yard.json("secret", "list")["items"]
    assert set(listed) == {"name", "createdAt", "setAt"}
    assert "piped" in yard.run("secret", "list").stdout
    rows = yard.json("audit", "list", "--action", "secret.*")["items"]
    assert [row["action"] for row in rows] == ["secret.set", "secret.set", "secret.deleted"]
    assert not holds(yard.home, VALUE)


def test_the_prompt_does_not_echo(yard):
    terminal, side = pty.openpty()
    argv, streams = [yard.command, "secret", "set", "typed"], {"stdin": side, "stderr": side}
    with subprocess.Popen(argv, env=yard.env, start_new_session=True, **streams) as command:
        shown = b""
        while not shown.endswith(b" "):
            shown += os.read(terminal, 1000)
        os.write(terminal, f"{VALUE}\n".encode())
        assert command.wait() == 0
    assert b"horse" not in shown + os.read(terminal, 1000)
    assert stored(yard, "typed") == VALUE


@pytest.mark.parametrize(
    ("arguments", "stdin", "advice"),
    [
        (["a"], "\n", "empty"),
        (["a"], "horse\0", "NUL"),
        (["a"], "é" * 100_000, "64 KiB"),
        (["a", "horse"], "", "no value"),
        (["a", "--value=horse"], "", "no value"),
        (["a=horse"], "x", "not a name"),
        (["ghp_" + "horse" * 8], "x", "looks like a credential"),
        (["a", "--from-file", "nowhere"], "", "cannot read nowhere"),
    ],
    ids=range(8),
)
def test_bad_input_is_refused_without_being_repeated(yard, arguments, stdin, advice):
    said = yard.run("secret", "set", *arguments, stdin=stdin, code=2).stderr
    assert advice in said
    assert "horse" not in said


def test_preview_shows_what_would_leave_or_that_nothing_would(yard):
    (folder := yard.root / "specs").mkdir()
    (folder / "host.yaml").write_text(as_yaml(spec("Host", "local", egress={"denyList": "deny"})))
    yard.run("apply", "-f", folder)
    refused = yard.run("egress", "preview", "Falcon", code=1)
    assert not refused.stdout and f"{folder}/deny is missing" in refused.stderr
    (folder / "deny").write_text("falcon\n")
    assert yard.run("egress", "preview", "-", stdin="a FAL-CON\n").stdout == "a [redacted]\n"


def test_a_decision_is_announced_once_all_is_mended_and_never_again(up):
    with Webhook() as server:
        fields = {"egress": {"denyList": "deny"}, "notify": {"webhook": {"secret": "hook"}}}
        up.apply(spec("Host", "local", **fields))
        up.shop("touch $YARD_WORK; echo 'RESULT: ok'", land={"approval": "person"})
        up.until_reason(up.add("falcon"), "Landed", "AwaitingApproval")
        assert "DenyListMissing" in [it["reason"] for it in up.json("status")["troubles"]]
        (up.root / "deny").write_text("Falcon\n")
        missing = up.until_reason("host/local", "Egress", "MissingSecret")
        assert "yard secret set hook" in missing["message"]
        assert not server.bodies

        up.run("secret", "set", "hook", stdin=server.url)
        eventually(lambda: up.events(action="egress.sent"))
        assert not condition(up.wait("host/local", "Egress"), "Degraded")
        up.kill_daemon()
        up.run("up")
        up.add("second")
        eventually(lambda: len(up.events(action="egress.sent")) == 2)
        told = [body["text"].split()[0] for body in server.bodies]
        assert told == ["work/[redacted]", "work/second"]
    assert not holds(up.home, "unguessable")
    up.run("audit", "verify")
