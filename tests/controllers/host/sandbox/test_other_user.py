import os
import pwd
import shutil
import socket
import subprocess
from dataclasses import replace

import psutil
import pytest

from controllers.host.sandbox import other_user
from controllers.host.sandbox.allowance import Allowance

NOBODY = Allowance(user="nobody")


@pytest.fixture
def sudo():
    if os.getuid() != 0:
        pytest.skip("acting as another user without a sudoers line needs root")
    if missing := other_user.problem("nobody"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)


@pytest.fixture
def private(sudo, short_folder):
    """A tree that only its owner can enter."""
    before = os.umask(0o077)
    for name in ("seat/clone/file", "seat/clone/keys/file", "tools/file", "other/file"):
        (short_folder / name).parent.mkdir(parents=True, exist_ok=True)
        (short_folder / name).write_text("text")
    yield short_folder
    os.umask(before)


def succeeds(script, path):
    command = other_user.wrap(NOBODY, ["/bin/sh", "-c", script, "sh", str(path)])
    return subprocess.run(command, cwd="/", capture_output=True).returncode == 0


def access(path):
    if succeeds(': >> "$1"', path):
        return "write"
    return "read" if succeeds('cat "$1"', path) else "hidden"


def test_without_a_user_nothing_changes():
    assert other_user.wrap(Allowance(), ["agent"]) == ["agent"]
    other_user.share(Allowance())


def test_the_environment_arrives_whole(sudo):
    env = {
        "LANG": "C.UTF-8",
        "PATH": "/opt/tools:/usr/bin",
        "HOME": "/scratch",
        "PYTHONPATH": "src",
        "odd-name.1": "() { a 'b' \"c\" ${HOME} \\_ #\né",
        "EMPTY": "",
    }
    command = other_user.wrap(NOBODY, ["/usr/bin/env", "-0"])
    shown = subprocess.run(command, env=env, cwd="/", capture_output=True, text=True, check=True)
    assert dict(pair.split("=", 1) for pair in shown.stdout.split("\0")[:-1]) == env


def test_it_runs_as_the_user_with_no_value_in_any_argv(sudo):
    # Echoed by the shell, so that `id` has gone before the processes are listed.
    command = other_user.wrap(NOBODY, ["/bin/sh", "-c", "echo $(id -u); read line; exit 7"])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env={"KEY": "canary"}, cwd="/", **pipes) as child:
        assert int(child.stdout.readline()) == pwd.getpwnam("nobody").pw_uid
        top = psutil.Process(child.pid)
        assert "canary" not in str([it.cmdline() for it in (top, *top.children(recursive=True))])
    assert child.returncode == 7


def test_exactly_the_allowance_is_shared(private):
    clone = private / "seat/clone"
    (clone / "link").symlink_to(private / "other")
    allowance = NOBODY.plus("write", clone).plus("hidden", clone / "keys")
    assert access(clone / "file") == "hidden"
    other_user.share(allowance.plus("read", private / "tools", private / "absent"))
    assert access(clone / "file") == "write"
    assert access(private / "tools/file") == "read"
    assert access(clone / "keys/file") == "hidden"
    assert access(private / "other/file") == "hidden"
    assert not succeeds('ls "$1"', private)


def test_both_users_can_use_new_files(private):
    clone = private / "seat/clone"
    other_user.share(NOBODY.plus("write", clone))
    (clone / "ours").write_text("")
    assert access(clone / "ours") == "write"
    assert succeeds('mkdir "$1" && : > "$1/file"', clone / "theirs")
    # Root could open it regardless, so ask the ACL.
    acl = subprocess.check_output(["getfacl", "-e", clone / "theirs/file"], text=True)
    assert "user:root:rwx\t#effective:rw-" in acl


def test_a_narrower_launch_takes_nothing_from_a_running_one(private):
    seat = private / "seat"
    other_user.share(NOBODY.plus("write", seat))
    other_user.share(NOBODY.plus("read", seat / "clone"))
    assert access(seat / "clone/file") == "write"
    assert succeeds('mkdir "$1"', seat / "new")


def test_only_listed_sockets_are_shared(private):
    with socket.socket(socket.AF_UNIX) as proxy, socket.socket(socket.AF_UNIX) as operator:
        proxy.bind(str(private / "proxy"))
        operator.bind(str(private / "operator"))
        other_user.share(replace(NOBODY, sockets=(private / "proxy",)))
    assert succeeds('test -w "$1"', private / "proxy")
    assert not succeeds('test -w "$1"', private / "operator")


def test_macos_folders_pass_their_rights_on(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    [[*_, entry]] = other_user._acl_commands(["seat"], "read", inherited=True)
    assert entry.startswith("user:seat allow read,") and "file_inherit" in entry
    assert "write" not in entry and "delete" not in entry


def test_each_problem_names_its_fix(monkeypatch):
    assert "create it with" in other_user.problem("no-such-user")
    monkeypatch.setattr(other_user, "_SUDO", "/missing/sudo")
    assert "package `sudo`" in other_user.problem("nobody")
    monkeypatch.setattr(other_user, "_SUDO", shutil.which("false"))
    monkeypatch.setattr(shutil, "which", lambda name: name)
    assert "ALL=(nobody) NOPASSWD:SETENV: /usr/bin/env" in other_user.problem("nobody")
