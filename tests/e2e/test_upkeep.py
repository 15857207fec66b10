"""Alarms, heavy slots, warm folders and mirror maintenance, with the `command` agent."""

import subprocess

import psutil

from controllers.host.git import Git
from controllers.host.mirror import MAX_PACKS
from tests.support.yard import crew, eventually, spec

OK = "\necho 'RESULT: ok'"
SEAT = "seat/crew-bot-1"


def test_a_person_is_told_of_a_stuck_seat_and_can_stop_it_without_losing_work(up):
    up.apply(spec("Host", "local", housekeeping={"stuckAfter": "1s"}))
    remote = up.shop("[ -f draft ] || { touch draft; sleep 600; }" + OK)
    ref = up.add("a", attempts=1)
    assert "nothing for 1s" in up.until_reason(SEAT, "Ready", "Stuck")["message"]

    up.run("approve", SEAT)

    up.wait(ref, "Landed")
    assert "draft" in remote.files()
    assert up.json("approvals")["items"] == []


def test_heavy_jobs_of_people_and_seats_take_turns(up):
    up.apply(spec("Host", "local", capacity={"heavy": 1}))
    up.wait("host/local")
    held, go = up.shared / "held", up.shared / "go"
    script = f"touch {held}; until [ -f {go} ]; do sleep 0.05; done; exit 7"
    with subprocess.Popen([up.command, "heavy", "--", "sh", "-c", script], env=up.env) as job:
        try:
            eventually(held.exists)
            remote = up.shop(f"yard heavy -- sh -c 'test -f {go} && nice > niceness'" + OK)
            ref = up.add("a", attempts=1)
            eventually(lambda: "waiting for a heavy slot" in up.json("logs", SEAT)["terminal"])
        finally:
            go.touch()
    assert job.returncode == 7
    up.wait(ref, "Landed")
    assert int(remote.read("niceness")) >= 10
    assert "cannot run" in up.run("heavy", "no-such-program", code=127).stderr


def test_a_seat_that_is_held_back_gets_the_place_of_one_with_nothing_to_do(up):
    up.apply(spec("Host", "local", capacity={"seats": 1}))
    up.shop("touch a" + OK)
    up.wait(SEAT)

    def other(*command):
        return spec("Seat", "zed", agent="command", command=command, repos=["shop"])

    up.apply(other("no-such-program"))
    ref = up.add("a", seat="zed")
    eventually(lambda: up.events("seat/zed", "seat.failed"))
    up.apply(other("bash", "-c", "touch a" + OK))
    up.wait(ref, "Landed")


def test_a_heavy_job_does_not_outlive_its_wrapper(up):
    with subprocess.Popen([up.command, "heavy", "sleep", "60"], env=up.env) as wrapper:
        eventually(lambda: len(psutil.Process(wrapper.pid).children()) == 2)
        group = psutil.Process(wrapper.pid).children()
        wrapper.kill()
    eventually(lambda: all(not it.is_running() or it.status() == "zombie" for it in group))


def test_a_new_clone_starts_with_what_the_setup_built_and_nothing_of_an_agents(yard):
    # Stands in for a file system that can copy on write.
    (tools := yard.root / "tools").mkdir()
    (tools / "cp").write_text('#!/bin/sh\n[ "$2" = --reflink=always ] && exec /bin/cp -a "$3" "$4"')
    (tools / "cp").chmod(0o755)
    yard.env["PATH"] = f"{tools}:{yard.env['PATH']}"
    yard.run("up")
    script = "touch node_modules/planted" + OK
    yard.shop(script, setup="mkdir -p node_modules; echo built >> node_modules/log")
    yard.wait(yard.add("a"))

    yard.apply(crew(script, replicas=2))
    yard.wait("crew/crew")

    modules = yard.home / "seats/crew-bot-2/clones/shop/node_modules"
    assert {it.name: it.read_text() for it in modules.iterdir()} == {"log": "built\nbuilt\n"}


def test_maintenance_keeps_what_only_a_borrowing_clone_reaches(up):
    up.shop("touch a" + OK)
    up.wait(SEAT)
    mirror = up.home / "mirrors/shop.git"
    git = Git.trusted(mirror)
    blobs = [git("hash-object", "-w", "--stdin", stdin=str(n)) for n in range(MAX_PACKS + 1)]
    for blob in blobs:
        git("pack-objects", "-q", "objects/pack/pack", stdin=f"{blob}\n")
    git("prune-packed")

    up.wait(up.add("a"), "Landed")

    eventually(lambda: len(list(mirror.glob("objects/pack/*.pack"))) < 5)
    clone = Git.trusted(up.home / "seats/crew-bot-1/clones/shop")
    assert [clone("cat-file", "blob", blob) for blob in blobs[:3]] == ["0", "1", "2"]


def test_bypass_flags_and_messages_to_a_command_are_refused(up):
    up.shop("true")
    up.wait(SEAT)
    assert "takes no messages" in up.run("send", SEAT, "hello", code=2).stderr
    command = ["claude", "-p", "--dangerously-skip-permissions"]
    seat = spec("Seat", "wild", agent="command", command=command, repos=["shop"])
    assert "--dangerously-skip-permissions" in up.apply(seat, code=2).stderr
