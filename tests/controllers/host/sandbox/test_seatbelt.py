import re
import socket
from pathlib import Path

import psutil
import pytest

from controllers.host.sandbox import seatbelt
from controllers.host.sandbox.allowance import Allowance, Network
from tests.controllers.host.sandbox.profile_reader import Profile

HOME = Path("/Users/ada")
STATE = HOME / "yard"
CLONE = STATE / "seats/dev/clone"
SEAT = (
    Allowance(sockets=(STATE / "run/gate.sock",))
    .plus("read", CLONE / "config/settings.json", HOME)
    .plus("write", CLONE)
    .plus("hidden", STATE, CLONE / "deep/down/secret")
)
EVERYTHING = Allowance(SEAT.paths, SEAT.sockets, Network(), terminal=True, keychain=True)
NETSTAT = """\
Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5001        127.0.0.1.5432         ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.6379               *.*                    LISTEN
tcp46      0      0  *.4000                *.*                    LISTEN
"""


@pytest.fixture(autouse=True)
def listeners(monkeypatch):
    monkeypatch.setattr(seatbelt, "_NETSTAT", ("printf", "%s", NETSTAT))
    monkeypatch.setattr(psutil, "process_iter", lambda: [psutil.Process()])


def launched(allowance, **options):
    command = seatbelt.wrap(allowance, ["agent", "-D", "--"], **options)
    filled = [it.replace("@PROXY_PORT@", "4000").replace("@TTY@", "/dev/ttys7") for it in command]
    return Profile(filled)


def access(profile, path):
    read, write = (profile.allows(f"file-{verb}-data", path) for verb in ("read", "write"))
    return {(False, False): "hidden", (True, False): "read", (True, True): "write"}[read, write]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/usr/bin/git", "read"),
        ("/opt/homebrew/bin/node", "read"),
        ("/Applications/Xcode-beta.app/Contents/Developer/usr/bin/git", "read"),
        ("/private/etc/hosts", "read"),
        ("/dev/null", "write"),
        ("/Users/bob/notes", "hidden"),
        ("/System/Volumes/Data/Users/bob/notes", "hidden"),
        ("/Volumes/Backup/notes", "hidden"),
        ("/private/tmp/notes", "hidden"),
        ("/private/var/folders/ab/cd/T/notes", "hidden"),
        ("/opt/homebrew/var/postgres/base", "hidden"),
        (HOME / "notes", "read"),
        (STATE / "yard.db", "hidden"),
        (CLONE / "main.py", "write"),
        (f"{CLONE}-2/main.py", "hidden"),
        (CLONE / "config/settings.json", "read"),
        (CLONE / "deep/down/secret/key", "hidden"),
    ],
)
def test_the_nearest_entry_decides(path, expected):
    assert access(launched(EVERYTHING), path) == expected


def test_part_of_the_system_can_be_hidden():
    profile = launched(Allowance().plus("hidden", Path("/Library/yard")))
    for operation in ("file-read-data", "file-read-metadata", "file-map-executable"):
        assert not profile.allows(operation, "/Library/yard/key")


def test_ancestors_can_be_passed_but_not_listed():
    profile = launched(SEAT)
    assert all(profile.allows("file-read-metadata", folder) for folder in CLONE.parents)
    assert not profile.allows("file-read-data", STATE / "seats")
    assert not profile.allows("file-read-metadata", STATE / "seats/qa")


def test_nothing_can_be_renamed_out_from_under_its_rule():
    profile = launched(SEAT)
    for pinned in ("", "config", "deep", "deep/down", "deep/down/secret"):
        assert not profile.allows("file-write-unlink", CLONE / pinned)
    assert profile.allows("file-write-unlink", CLONE / "deep/other")


def test_links_are_resolved_before_entries_are_ranked(tmp_path):
    secret = tmp_path / "a/b/secret"
    secret.mkdir(parents=True)
    (tmp_path / "hop").symlink_to("a/../a/b")
    (tmp_path / "link").symlink_to("hop")
    (tmp_path / "short").symlink_to(secret)
    (tmp_path / "loop").symlink_to("loop")
    allowance = Allowance().plus("hidden", tmp_path / "short", tmp_path / "loop")
    profile = launched(allowance.plus("write", tmp_path / "link"))
    assert access(profile, secret.parent / "file") == "write"
    assert access(profile, secret / "key") == "hidden"
    assert profile.allows("file-read-metadata", tmp_path / "link")
    assert profile.allows("file-read-metadata", tmp_path / "hop")


@pytest.mark.parametrize("name", ['")) (allow default) ;', "a\nb", "back\\", "x=y", ".*", "é"])
def test_a_path_is_never_part_of_the_profile(name):
    profile = launched(Allowance().plus("write", HOME / name))
    assert profile.text == launched(Allowance().plus("write", HOME / "plain")).text
    assert access(profile, HOME / name / "file") == "write"


def test_a_path_that_the_launcher_would_rewrite_is_refused():
    with pytest.raises(ValueError, match="cannot be sandboxed"):
        launched(Allowance().plus("hidden", HOME / "@TTY@"))


@pytest.mark.parametrize("allowance", [Allowance(), SEAT, EVERYTHING])
def test_parameters_match_and_denials_come_last(allowance):
    profile = launched(allowance)
    assert set(re.findall(r'\(param "(\w+)"\)', profile.text)) == set(profile.parameters)
    assert profile.argv == ["agent", "-D", "--"]
    last_allowed = max(n for n, rule in enumerate(profile.rules) if rule[0] == "allow")
    final = profile.rules[last_allowed + 1 :]
    assert ["deny", "file-ioctl", ["ioctl-command", str(0x80017472)]] in final
    assert ["deny", "system-fcntl", ["fcntl-command", "80", "110"]] in final
    assert ["deny", "appleevent-send", "lsopen"] in final


def test_sockets_are_those_listed_and_those_in_writable_folders():
    profile = launched(EVERYTHING)
    assert profile.allows("network-outbound", STATE / "run/gate.sock")
    assert not profile.allows("network-bind", STATE / "run/gate.sock")
    for operation in ("network-bind", "network-outbound"):
        assert profile.allows(operation, CLONE / "test.sock")
        assert not profile.allows(operation, CLONE / "deep/down/secret/holder.sock")
        assert not profile.allows(operation, STATE / "run/operator.sock")
        assert not profile.allows(operation, HOME / ".docker/run/docker.sock")
        assert not profile.allows(operation, "/private/var/run/mDNSResponder")


@pytest.mark.parametrize(
    ("address", "reachable"),
    [
        pytest.param("127.0.0.1:4000", True, id="the proxy"),
        pytest.param("127.0.0.1:5432", True, id="a listed port"),
        pytest.param("127.0.0.1:5001", True, id="a port that a test may bind"),
        pytest.param("::1:6379", False, id="a server that was already there"),
        pytest.param("127.0.0.1:7700", False, id="the operator, though listed"),
        pytest.param("::ffff:127.0.0.1:7700", False, id="the operator, in IPv6 form"),
        pytest.param("192.0.2.1:443", False, id="another host"),
        pytest.param("192.0.2.1:4000", False, id="another host, on the proxy's port"),
    ],
)
def test_what_the_network_reaches(address, reachable):
    profile = launched(Allowance(network=Network((), (5432, 7700))), denied_ports=[7700])
    assert profile.allows("network-outbound", address) == reachable
    assert not launched(SEAT).allows("network-outbound", address)


def test_a_listener_that_netstat_misses_is_still_closed():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        assert not launched(EVERYTHING).allows("network-outbound", address)


def test_any_port_but_the_operators_can_be_bound():
    profile = launched(EVERYTHING, denied_ports=[7700])
    assert profile.allows("network-bind", "127.0.0.1:8000")
    assert not profile.allows("network-bind", "127.0.0.1:7700")


def test_only_its_own_terminals_and_processes():
    profile = launched(EVERYTHING)
    for operation in ("file-read-data", "file-write-data", "file-ioctl"):
        assert profile.allows(operation, "/dev/ttys7")
        assert profile.allows(operation, "/dev/ttys8", extension="com.apple.sandbox.pty")
        assert not profile.allows(operation, "/dev/ttys8")
        assert not launched(SEAT).allows(operation, "/dev/ttys7")
    for operation in ("signal", "process-info-pidinfo"):
        assert profile.allows(operation, "same-sandbox")
        assert not profile.allows(operation, "others")
    assert not profile.allows("sysctl-read", "kern.procargs2")


@pytest.mark.parametrize("keychain", [True, False])
def test_the_keychain_is_opt_in(keychain):
    profile = launched(Allowance(network=Network(), keychain=keychain))
    assert profile.allows("mach-lookup", "com.apple.securityd.xpc") == keychain
    assert profile.allows("file-read-data", "/private/var/db/mds/system/mdsObject.db") == keychain
