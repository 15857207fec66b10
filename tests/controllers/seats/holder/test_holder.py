"""Real holders, with real processes on real terminals."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from controllers.host import frames
from controllers.host.process import end_tree, evidence, identify
from controllers.seats.holder import client, protocol
from controllers.seats.holder.agent import MAX_UNSENT_BYTES
from controllers.seats.holder.client import HolderError
from controllers.seats.holder.protocol import Size
from controllers.seats.holder.server import MAX_CONNECTIONS

ENV = {"PATH": os.defpath}
ROOT = Path("/")


def eventually(probe):
    deadline = time.monotonic() + 30
    while not (found := probe()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def shell(holder, script, launch_id="one", cwd=ROOT):
    return holder.launch(launch_id, ["sh", "-c", script], ENV, cwd)


def ended(holder):
    eventually(lambda: holder.observe()[1].exit_code is not None)
    return holder.observe()[1]


def stop(holder):
    assert end_tree(identify(holder.observe()[1].pid), 1) == "absent"
    return ended(holder)


def holder_process(holder):
    process = psutil.Process(shell(holder, "read line", "probe")).parent()
    stop(holder)
    return process


@contextmanager
def connect(holder):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(holder.socket))
        yield connection


def test_a_holder_is_absent_then_present_then_absent(unstarted):
    assert unstarted.observe() == ("absent", None)
    assert list(unstarted.watch()) == []
    with pytest.raises(HolderError, match="no answer"):
        unstarted.text()
    unstarted.start()
    assert unstarted.observe() == ("present", None)
    assert unstarted.text() == ""
    assert unstarted.socket.stat().st_mode & 0o777 == 0o600
    unstarted.quit()
    assert unstarted.observe() == ("absent", None)


def test_racing_and_repeated_starts_make_one_holder(unstarted):
    def start_and_launch(_):
        unstarted.start()
        return shell(unstarted, "read line")

    with ThreadPoolExecutor() as pool:
        pids = set(pool.map(start_and_launch, range(3)))
    assert pids == {start_and_launch(None)}


def test_a_holder_survives_its_starter_and_has_nothing_of_its(unstarted):
    code = (
        "import os, signal, sys, pathlib; from controllers.seats.holder.client import Holder\n"
        "signal.signal(signal.SIGHUP, signal.SIG_IGN)\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD, signal.SIGHUP})\n"
        "Holder(*map(pathlib.Path, sys.argv[1:]), 'secret').start()\n"
        "os.killpg(0, signal.SIGKILL)"
    )
    argv = [sys.executable, "-I", "-c", code, unstarted.socket, unstarted.lock]
    assert subprocess.run(argv, start_new_session=True).returncode == -signal.SIGKILL
    process = holder_process(unstarted)
    assert os.getsid(process.pid) == process.pid
    assert process.cwd() == "/"
    assert "PATH" not in process.environ()
    assert "secret" not in str([process.cmdline(), process.environ()])
    for name in ("HUP", "PIPE"):
        shell(unstarted, f"kill -{name} $$", launch_id=name)
        assert ended(unstarted).exit_code == -signal.Signals[f"SIG{name}"]


def test_a_frozen_holder_is_unknown_and_a_killed_one_is_replaced(holder, monkeypatch):
    process = holder_process(holder)
    assert process.ppid() != os.getpid()
    process.suspend()
    with monkeypatch.context() as patch:
        patch.setattr(client, "ANSWER_TIMEOUT_SECONDS", 0.05)
        seen = holder.observe()
    process.kill()
    assert seen == ("unknown", None)
    eventually(lambda: holder.observe() == ("absent", None))
    assert holder.socket.exists()
    holder.start()
    assert holder.observe() == ("present", None)


def test_a_failed_start_names_its_cause(unstarted):
    with pytest.raises(HolderError, match="too long"):
        replace(unstarted, socket=unstarted.socket.with_name("x" * 120)).start()


def test_a_holder_imports_no_heavy_library():
    code = "import sys, controllers.seats.holder.__main__; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-I", "-c", code], text=True).split()
    assert not {"pydantic", "psutil"} & set(modules)


def test_a_launch_gets_its_terminal_directory_and_environment(holder, tmp_path):
    program = tmp_path / "agent"
    program.write_text('#!/bin/sh\nstty size </dev/tty; pwd -P; echo "$1 $WHO"; exit 3\n')
    program.chmod(0o755)
    for name, path in [("./agent", os.defpath), ("agent", f"{tmp_path}:{os.defpath}")]:
        pid = holder.launch(name, [name, "héllo"], {"PATH": path, "WHO": "you"}, tmp_path)
        terminal = ended(holder)
        assert (terminal.launch_id, terminal.pid, terminal.exit_code) == (name, pid, 3)
        assert (len(terminal.lines), terminal.lines[0]) == (40, "40 120")
        assert holder.text() == f"40 120\n{tmp_path.resolve()}\nhéllo you"


def test_everything_is_fenced_by_the_launch_id(holder):
    pid = shell(holder, "read line")
    assert os.getsid(pid) == pid
    for refused, reason in [
        (lambda: shell(holder, "true", "two"), "one is still running"),
        (holder.quit, "one is still running"),
        (lambda: holder.paste("two", "hi"), "two is not running"),
        (lambda: holder.press("two", "enter"), "two is not running"),
    ]:
        with pytest.raises(HolderError, match=reason):
            refused()
    assert stop(holder).exit_code == -signal.SIGTERM
    assert shell(holder, "read line") == pid
    with pytest.raises(HolderError, match="one is not running"):
        holder.press("one", "enter")


def test_a_failed_launch_names_its_cause_and_changes_nothing(holder, tmp_path):
    (tmp_path / "broken").write_text("#!/no/such/interpreter\n")
    (tmp_path / "broken").chmod(0o755)
    shell(holder, "echo before")
    ended(holder)
    for argv, env, cwd, cause in [
        (["no-such-agent"], ENV, ROOT, "not found.*no-such-agent"),
        (["./broken"], ENV, tmp_path, "cannot run ./broken"),
        (["sh"], ENV, tmp_path / "gone", "directory not found"),
        ([], ENV, ROOT, "empty"),
        (["sh", "a\0b"], ENV, ROOT, "NUL"),
        (["sh"], ENV | {"A=B": ""}, ROOT, "name of a variable"),
    ]:
        with pytest.raises(HolderError, match=cause):
            holder.launch("two", argv, env, cwd)
    assert holder.text() == "before"
    assert holder_process(holder).children() == []


def test_an_exit_comes_after_all_output_and_ends_the_process_group(holder):
    shell(holder, "trap '' HUP; sleep 60 & echo $!; read line; seq 1500; echo RESULT: ok")
    child = identify(int(eventually(holder.text)))
    holder.press("one", "enter")
    assert ended(holder).exit_code == 0
    assert holder.text().endswith("1499\n1500\nRESULT: ok")
    eventually(lambda: evidence(child) == "absent")


def test_a_detached_child_flooding_the_terminal_does_not_hide_the_exit(holder):
    # The child ends when the holder closes the terminal under it.
    code = "import subprocess; subprocess.Popen(['yes', 'y' * 99], start_new_session=True)"
    holder.launch("one", [sys.executable, "-IS", "-c", code], ENV, ROOT)
    assert ended(holder).exit_code == 0


def test_a_holder_sleeps_while_its_agent_is_silent(holder):
    pid = shell(holder, "exec sleep 60 <&- >&- 2>&-")
    process = psutil.Process(pid).parent()

    def slept():
        before = process.cpu_times(), process.num_ctx_switches()
        time.sleep(0.2)
        return before == (process.cpu_times(), process.num_ctx_switches())

    eventually(slept)
    assert holder.observe()[1].exit_code is None


def test_a_large_paste_waits_for_the_agent_and_cannot_end_itself(holder, tmp_path):
    body = "é\tline\n" * 13_000
    expected = f"\x1b[200~[201~{body}\x1b[201~\r".encode()
    os.mkfifo(tmp_path / "go")
    script = rf"stty raw -echo; printf '\033[?2004h'; cat go; head -c {len(expected)} >input"
    shell(holder, script, cwd=tmp_path)
    eventually(lambda: holder.observe()[1].bracketed_paste)
    holder.paste("one", f"\x1b[201~\r\x03\x7f\x9b{body}")
    holder.press("one", "enter")
    with pytest.raises(HolderError, match="unread input"):
        holder.paste("one", "x" * MAX_UNSENT_BYTES)
    (tmp_path / "go").write_text("")
    ended(holder)
    assert (tmp_path / "input").read_bytes() == expected


def test_a_watcher_wakes_for_spinner_changes_and_the_exit(holder):
    wakeups = holder.watch()
    next(wakeups)
    titles = "'✳ idle' '◐ starts' '◑ spins' '⠋ spins' '✳ stops' 'still'"
    shell(holder, rf"printf '\033]0;%s\007' {titles}")
    assert ended(holder).title == "still"
    holder.quit()
    assert len(list(wakeups)) == len(["starts", "stops", "exit"])


def test_a_watcher_wakes_when_the_screen_falls_quiet(holder):
    wakeups = holder.watch()
    next(wakeups)
    shell(holder, "echo hello; read line")
    next(wakeups)
    assert holder.observe()[1].quiet_seconds >= 1
    assert holder.snapshot() == "hello"


def test_arrows_follow_the_cursor_mode(holder, tmp_path):
    script = r"stty raw -echo; echo one; head -c 4 >keys; printf '\033[?1htwo'; head -c 3 >>keys"
    shell(holder, script, cwd=tmp_path)
    eventually(holder.snapshot)
    holder.press("one", "up")
    holder.press("one", "escape")
    eventually(lambda: "two" in holder.snapshot())
    holder.press("one", "down")
    ended(holder)
    assert (tmp_path / "keys").read_bytes() == b"\x1b[A\x1b\x1bOB"


def test_a_draft_holds_messages_back_even_after_its_author_has_left(holder):
    shell(holder, "cat")
    with holder.attach(Size(10, 30), read_only=True) as watcher:
        watcher.send(protocol.Type(b"never".hex()))
        assert not holder.observe()[1].attached
        with holder.attach(Size(10, 30), read_only=False) as author:
            author.send(protocol.Type(b"half".hex()))
            eventually(lambda: holder.snapshot() == "half")
            assert holder.observe()[1].attached
    eventually(lambda: not holder.observe()[1].attached)
    for refused in (lambda: holder.paste("one", "mail"), lambda: holder.press("one", "enter")):
        with pytest.raises(HolderError, match="typing"):
            refused()
    with holder.attach(Size(10, 30), read_only=False) as author:
        author.send(protocol.Type(b"\r".hex()))
        next(_ for _ in holder.watch() if not holder.observe()[1].typing)
    holder.press("one", "enter")


def test_a_viewer_that_never_reads_holds_up_no_flood(holder):
    with holder.attach(Size(200, 500), read_only=False):
        shell(holder, f"yes {'y' * 499} | head -n 22000; echo end")
        assert ended(holder).exit_code == 0
    assert holder.text().endswith("y\nend")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has subreapers")
def test_an_exit_ends_detached_orphans_and_leaves_no_zombie(holder):
    process = holder_process(holder)
    orphan = "setsid env -i sh -c 'setsid sleep 60 & echo $!; wait'"
    pid = shell(holder, f"(true &); ({orphan} &); read line")
    grandchild = identify(int(eventually(holder.text)))
    eventually(lambda: len({it.pid for it in process.children()} - {pid}) == 1)
    holder.press("one", "enter")
    ended(holder)
    assert evidence(grandchild) == "absent"
    assert process.children() == []


def test_a_wrong_token_is_refused(holder):
    stranger = replace(holder, token="guess")
    assert stranger.observe() == ("unknown", None)
    for refused in (stranger.start, stranger.quit, lambda: next(stranger.watch())):
        with pytest.raises(HolderError, match="wrong token"):
            refused()


def test_malformed_requests_are_refused(holder):
    envelope = {"version": protocol.VERSION, "token": holder.token}
    for payload in [
        *(b"", b"\xff", b"[]", b'{"token": 1}', b"[" * 100_000),
        json.dumps(envelope | {"verb": "Dance", "fields": {}}).encode(),
        json.dumps(envelope | {"verb": "Launch", "fields": {}}).encode(),
    ]:
        with connect(holder) as connection, pytest.raises(HolderError, match="malformed request"):
            frames.send(connection, payload)
            protocol.decode_result(frames.receive(connection))
    with connect(holder) as connection:
        connection.sendall(b"\xff\xff\xff\xff")
        assert connection.recv(1) == b""


def test_stalled_clients_delay_nobody(holder):
    shell(holder, f"yes {'y' * 119} | head -n 2000")
    ended(holder)
    wakeups = holder.watch()
    next(wakeups)
    with ExitStack() as stalled:
        for _ in range(MAX_CONNECTIONS + 5):
            stalled.enter_context(connect(holder)).sendall(b"\0\0\0\x09half")
        never_reads = stalled.enter_context(connect(holder))
        frames.send(never_reads, protocol.encode_request(protocol.ReadText(), holder.token))
        assert len(holder.text()) == 2000 * 120 - 1
        shell(holder, "true", "two")
        next(wakeups)
