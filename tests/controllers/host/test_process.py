import os
import secrets
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

from controllers.host import process as process_module
from controllers.host.process import end_marked, end_tree, evidence, identify

# Every process here blocks on the test's pipe, so none outlives its test.
WAIT = "print(os.getpid(), flush=True); os.read(0, 1); os._exit(0)"
IGNORE_TERM = "signal.signal(signal.SIGTERM, signal.SIG_IGN)"
FOREVER_SECONDS = 3600


@pytest.fixture
def start():
    """Run Python lines as a session leader. Returns it, and the process that reported ready."""
    leaders = []

    def start(*lines, token=""):
        leader = subprocess.Popen(
            [sys.executable, "-IS", "-c", "\n".join(["import os, signal", *lines])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"YARD_TOKEN": token},
            start_new_session=True,
        )
        leaders.append(leader)
        return leader, identify(int(leader.stdout.readline()))

    yield start
    for leader in leaders:
        leader.communicate()


def test_a_process_is_present_until_it_ends_even_if_nobody_reaps_it(start):
    leader, process = start(WAIT)
    assert evidence(process) == "present"
    os.kill(leader.pid, signal.SIGKILL)
    with suppress(psutil.ZombieProcess):
        while psutil.Process(leader.pid).status() != psutil.STATUS_ZOMBIE:
            pass
    assert evidence(process) == "absent"
    leader.wait()
    assert evidence(process) == "absent"
    assert identify(leader.pid) is None


def test_another_interpreter_finds_the_same_start_time():
    code = f"from controllers.host.process import identify; print(identify({os.getpid()}))"
    printed = subprocess.check_output([sys.executable, "-I", "-c", code], text=True)
    assert printed.strip() == str(identify(os.getpid()))


def test_setting_the_clock_changes_no_identity(monkeypatch):
    process = identify(os.getpid())
    stepped = psutil.boot_time() + 3600
    monkeypatch.setattr(psutil._psplatform, "boot_time", lambda: stepped)
    assert evidence(process) == "present"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere start times are dates")
def test_the_same_pid_and_uptime_in_a_later_boot_is_another_process(monkeypatch):
    process = identify(os.getpid())
    monkeypatch.setattr(process_module, "_boot_offset", lambda: 7)
    assert evidence(process) == "absent"


def test_a_failed_probe_is_unknown_and_stops_nothing(start, monkeypatch):
    def denied(pid):
        raise psutil.AccessDenied(pid)

    leader, process = start(WAIT)
    monkeypatch.setattr(psutil, "Process", denied)
    assert evidence(process) == "unknown"
    assert end_tree(process, 0) == "unknown"
    leader.communicate()
    assert leader.returncode == 0


def test_a_wrong_start_time_gets_no_signal(start):
    leader, process = start(WAIT)
    earlier = replace(process, started=process.started - 0.01)
    assert evidence(earlier) == "absent"
    assert end_tree(earlier, 0) == "absent"
    leader.communicate()
    assert leader.returncode == 0


def test_a_stop_does_not_wait_out_the_grace_and_leaves_the_status_to_the_parent(start):
    leader, process = start(WAIT)
    assert end_tree(process, FOREVER_SECONDS) == "absent"
    assert leader.wait() == -signal.SIGTERM
    assert end_tree(process, FOREVER_SECONDS) == "absent"


def test_a_process_that_ignores_term_is_killed(start):
    leader, process = start(IGNORE_TERM, WAIT)
    assert end_tree(process, 0.05) == "absent"
    assert leader.wait() == -signal.SIGKILL


@pytest.mark.parametrize(
    "escape",
    [
        pytest.param("os.setsid()", id="a child in another session"),
        pytest.param(
            "os.setpgid(0, 0); parent = os.getpid()\n"
            "if os.fork(): os._exit(0)\n"
            "while os.getppid() == parent: pass",
            id="an orphan in another group",
        ),
    ],
)
def test_the_whole_tree_is_ended(start, escape):
    leader, stray = start("if os.fork(): os.read(0, 1); os._exit(0)", escape, IGNORE_TERM, WAIT)
    assert end_tree(identify(leader.pid), 0.05) == "absent"
    assert evidence(stray) == "absent"


def test_a_session_without_its_leader_is_neither_signalled_nor_called_absent(start):
    leader, orphan = start("if os.fork(): os.read(0, 1); os._exit(0)", WAIT)
    process = identify(leader.pid)
    leader.kill()
    leader.wait()
    assert end_tree(process, 0) == "unknown"
    assert evidence(orphan) == "present"


@pytest.mark.parametrize("leader_lives", [True, False])
def test_a_mark_finds_a_detached_orphan_and_spares_other_launches(start, leader_lives):
    mark = f"seat:{secrets.token_hex(8)}:"
    detach = "os.setsid(); parent = os.getpid()\nif os.fork(): os._exit(0)"
    orphaned = "while os.getppid() == parent: pass"
    stay = "if os.fork(): os.read(0, 1); os._exit(0)"
    leader, orphan = start(stay, detach, orphaned, IGNORE_TERM, WAIT, token=f"{mark}signature")
    _, neighbour = start(WAIT, token=f"other-{mark}signature")
    process = identify(leader.pid)
    if not leader_lives:
        leader.kill()
        leader.wait()
    assert end_tree(process, 0.05, mark) == "absent"
    assert (evidence(orphan), evidence(neighbour)) == ("absent", "present")
    assert end_marked(f"other-{mark}", FOREVER_SECONDS) == "absent"
    assert evidence(neighbour) == "absent"


def test_an_empty_mark_is_refused():
    with pytest.raises(ValueError, match="every agent"):
        end_marked("", 0)
