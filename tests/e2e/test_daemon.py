"""The daemon and the command line, including what a newcomer gets wrong."""

import json
import subprocess
import time
from http.client import HTTPConnection

import psutil
import pytest

from reconciler.cli import COMMANDS
from tests.support.remote import Remote
from tests.support.yard import Yard, as_yaml, condition, spec

SHOP = spec("Repo", "shop", url="shop.git")


def test_there_is_one_daemon_and_it_has_two_listeners(up):
    pid = up.pid
    assert up.json("up")["pid"] == pid
    assert f"pid {pid}" in up.run("daemon", code=2).stderr

    daemon = psutil.Process(pid)
    tcp = [it.laddr.ip for it in daemon.net_connections("inet") if it.status == "LISTEN"]
    assert tcp == ["127.0.0.1"]
    assert len({it.laddr for it in daemon.net_connections("unix") if it.laddr}) == 1

    up.run("down")
    assert up.json("status", code=1)["pid"] is None


def test_racing_ups_start_one_daemon(yard):
    racers = [
        subprocess.Popen([yard.command, "up", "-o", "json"], env=yard.env, stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    assert {json.loads(racer.communicate()[0])["pid"] for racer in racers} == {yard.pid}


@pytest.mark.parametrize(
    ("method", "body", "authorized", "status"),
    [
        ("status", "{}", False, 401),
        ("status", "{}", True, 200),
        ("status", '{"extra": 1}', True, 400),
        ("list", "not json", True, 400),
        ("nonsense", "{}", True, 400),
    ],
)
def test_the_api_needs_the_token_and_checks_each_request(up, method, body, authorized, status):
    path = up.home / "daemon.json"
    endpoint = json.loads(path.read_text())
    connection = HTTPConnection("127.0.0.1", endpoint["port"])
    token = endpoint["token"] if authorized else "guess"
    connection.request("POST", f"/v1/{method}", body, {"Authorization": f"Bearer {token}"})
    assert connection.getresponse().status == status
    assert (path.stat().st_mode & 0o777, up.home.stat().st_mode & 0o777) == (0o600, 0o700)


def test_a_settled_yard_writes_nothing_and_starts_nothing(up):
    up.shop("touch a; echo 'RESULT: ok'", replicas=2)
    up.wait(up.add("a"), "Landed")
    up.wait("crew/crew")
    up.run("down")
    stored, events = [up.get(kind) for kind in ("repos", "crews", "seats", "work")], up.events()
    trace = up.root / "git-trace"
    up.env["GIT_TRACE"] = str(trace)

    up.run("up")
    time.sleep(1)

    assert [up.get(kind) for kind in ("repos", "crews", "seats", "work")] == stored
    assert up.events() == events
    assert (up.home / "yard.db-wal").stat().st_size == 0
    assert [line.split()[-1] for line in trace.read_text().splitlines()] == ["version"]


def test_a_home_too_long_for_a_socket_simply_works(tmp_path):
    with Yard(tmp_path, home="a folder with spaces and é/" + "deep/" * 30) as yard:
        yard.run("up")
        yard.shop("echo '{}' | sh -c \"$YARD_HOOK\" 2> said || true; echo 'RESULT: ok'")
        yard.wait(yard.add("a"), "Landed")
        assert yard.events("work/a", "gate.ask")


def test_a_home_that_cannot_be_made_is_said_so(yard):
    yard.home.write_text("a file")
    assert "set YARD_HOME" in yard.run("up", code=2).stderr
    yard.home.unlink()


def test_a_users_own_packages_do_not_shadow_yards(yard):
    for package in ("schemas", "state", "reconciler", "click"):
        (yard.root / package).mkdir()
        (yard.root / package / "__init__.py").write_text("raise SystemExit('shadowed')")
    yard.env["PYTHONPATH"] = str(yard.root)
    yard.run("up")
    assert yard.get("seats") == []


def test_bad_specs_are_all_reported_and_nothing_is_applied(up):
    (up.root / "specs").mkdir()
    (up.root / "specs/good.yaml").write_text(as_yaml(SHOP))
    (up.root / "specs/broken.yml").write_text("kind: [Repo\nspec: {")
    (up.root / "specs/work.yaml").write_text(
        "\n" + as_yaml(spec("Work", "w", repo="shp", prompt="p"))
    )

    for command in ("validate", "diff", "apply"):
        done = up.run(command, "-f", "specs", code=2)
        assert "specs/broken.yml:2: error: not valid YAML" in done.stderr
        assert 'specs/work.yaml:2: error: work/w names Repo "shp"' in done.stderr
        assert (done.stdout, done.stderr.splitlines()[-1]) == ("", "Nothing was applied.")
    assert (
        len(json.loads(up.run("apply", "-f", "specs", "-o", "json", code=2).stderr)["problems"])
        == 2
    )
    assert up.get("repos") == []


def test_validate_and_diff_leave_nothing_behind(yard):
    yard.run("validate", "-f", "-", stdin=as_yaml(SHOP))
    assert "+ spec.url" in yard.run("diff", "-f", "-", stdin=as_yaml(SHOP), code=1).stdout
    assert not yard.home.exists()
    assert "daemon is not running" in yard.apply(SHOP).stderr
    yard.run("diff", "-f", "-", stdin=as_yaml(SHOP))


def test_an_unreachable_repository_is_a_condition_that_heals(up):
    up.apply(SHOP)
    assert (
        "does not appear to be a git repository"
        in up.until_reason("repo/shop", "Ready", "Unreachable")["message"]
    )
    assert "Unreachable" in up.run("status").stdout
    Remote(up.root / "shop")
    assert up.wait("repo/shop")["status"]["branch"] == "main"


def test_a_missing_cli_is_a_condition_and_login_runs_the_vendors_flow(up):
    vendor = up.root / "vendor"
    up.apply(spec("Account", "mine", agent="claude", binary=str(vendor)))
    assert "was not found" in condition(up.wait("account/mine", code=1), "Stalled")["message"]
    assert "was not found" in up.run("account", "login", "mine", code=2).stderr

    vendor.write_text("""#!/bin/sh
    cd "$CLAUDE_CONFIG_DIR"
    if [ "$*" = "auth login" ]; then echo "$ANTHROPIC_API_KEY" > login; else test -f login; fi""")
    vendor.chmod(0o755)
    up.env["ANTHROPIC_API_KEY"] = "the operator's own"
    up.run("account", "login", "mine")

    assert (up.home / "accounts/mine/login").read_text() == "\n"
    assert condition(up.get("account/mine"), "Ready")["reason"] == "SignedIn"


def test_work_add_makes_an_item_and_wait_says_why_it_is_unmet(up):
    Remote(up.root / "shop")
    up.apply(SHOP)
    ref = up.run("work", "add", "Réparer the totals!", "-o", "name").stdout.strip()
    assert ref.startswith("work/reparer-the-totals-")
    assert "already exists" in up.run("work", "add", "x", "--name", ref[5:], code=2).stderr
    assert (
        "no implementer seat"
        in up.run("wait", ref, "--for=condition=landed", "--timeout=0.2", code=1).stderr
    )
    assert up.json("get", "WORK", ref[5:])["spec"]["repo"] == "shop"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("aply", '"apply"'),
        ("get sets", '"seats"'),
        ("get repo shp", '"shop"'),
        ("describe shop", "KIND/NAME"),
        ("logs work/nothing", "does not exist"),
        ("approve repo/shop", "not waiting for a decision"),
        ("wait repo/shop --for=condition=Redy", '"Ready"'),
        ("wait repo/shop --for=ready", "condition=TYPE"),
        ("wait repo/shop --for=delete --timeout=soon", "such as 90s"),
        ("apply -f nowhere.yaml", "No such file"),
    ],
)
def test_a_slip_gets_advice(yard, arguments, advice):
    yard.apply(SHOP)
    assert advice in yard.run(*arguments.split(), code=2).stderr


def test_no_command_loads_a_heavy_library_just_to_start(yard):
    modules = ", ".join(f"reconciler.cli.{module}" for module in set(COMMANDS.values()))
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([yard.command.with_name("python"), "-Ic", script], text=True)
    assert not {"pydantic", "apsw", "rich", "ruamel", "starlette"} & set(loaded.split())
