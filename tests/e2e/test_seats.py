"""Seats, their holders and their clones, with the `command` agent."""

import json
import os
import signal

import psutil

from controllers.host.git import Git
from tests.support.yard import asking, condition, crew, eventually, spec

OK = "\necho 'RESULT: ok'"
SEAT = "seat/crew-bot-1"


def held_until(yard):
    """A script fragment that waits to be let go, a way to get its process, and a way to let go."""
    started, go = yard.shared / "started", yard.shared / "go"
    script = f"touch {started}; until [ -f {go} ]; do sleep 0.05; done"
    return script, lambda: eventually(started.exists) and yard.agent().pid, go.touch


def in_mirror(yard, *args):
    return Git.trusted(yard.home / "mirrors/shop.git")(*args)


def test_the_hook_answers_as_claude_code_expects_under_the_named_policy(up):
    calls = {
        "allowed": asking("Bash", command="ls"),
        "push": asking("Bash", command="git push origin HEAD:main"),
        "outside": asking("Write", file_path=str(up.root / "outside")),
        "policy": asking("Bash", command="terraform apply"),
        "junk": 'echo junk | sh -c "$YARD_HOOK"\n',
        "forged": "YARD_TOKEN=crew-bot-1:0:0 " + asking("Bash", command="ls"),
    }
    script = "".join(
        f"{{ {call} }} > {n}.out 2>&1 || echo $? > {n}.code\n" for n, call in calls.items()
    )
    remote = up.shop("true")
    up.apply(
        spec("Policy", "careful", deny=["terraform apply"]), crew(script + OK, policy="careful")
    )

    up.wait(up.add("ask"), "Landed")

    answer = json.loads(remote.read("allowed.out"))["hookSpecificOutput"]
    assert answer["permissionDecision"] == "allow"
    assert {name: remote.read(f"{name}.code") for name in list(calls)[1:]} == dict.fromkeys(
        list(calls)[1:], "2"
    )
    assert "protected-ref" in remote.read("push.out")
    assert len(up.events("work/ask", "gate.deny")) == 3


def test_an_ungated_push_from_the_clone_goes_nowhere(up):
    remote = up.shop(
        "git commit --allow-empty -qm x; ! git push origin HEAD:main; echo 'RESULT: fail'"
    )
    up.wait(up.add("push"), "Landed", code=1)
    assert in_mirror(up, "rev-parse", "main") == remote.main


def test_an_agent_outlives_the_daemon_and_its_result_is_taken_afterwards(up):
    script, agent, release = held_until(up)
    up.shop(f"{script}; touch done" + OK)
    ref = up.add("long")
    pid = agent()

    up.kill_daemon()
    assert psutil.pid_exists(pid)
    release()
    eventually(lambda: not psutil.pid_exists(pid))
    up.run("up")

    assert up.wait(ref, "Landed")["status"]["attempts"] == 1
    assert len(up.events(SEAT, "seat.launch")) == 1


def test_a_dead_holder_costs_no_attempt_and_no_files(up):
    script, agent, _ = held_until(up)
    remote = up.shop(f"if [ ! -f draft ]; then trap '' HUP; touch draft; {script}; fi" + OK)
    ref = up.add("long")
    first = psutil.Process(agent())

    os.kill(first.ppid(), signal.SIGKILL)

    assert up.wait(ref, "Landed")["status"]["attempts"] == 1
    assert "draft" in remote.files()
    assert not first.is_running() or first.status() == "zombie"


def test_a_holder_that_does_not_answer_is_left_alone(up):
    script, agent, release = held_until(up)
    up.shop(f"{script}; touch done" + OK)
    ref = up.add("long")
    holder = psutil.Process(agent()).parent()
    holder.suspend()
    try:
        up.run("down")
        up.run("up")
        assert up.until_reason(SEAT, "Ready", "NoEvidence")["status"] == "Unknown"
    finally:
        holder.resume()
    release()
    up.wait(ref, "Landed")
    assert len(up.events(SEAT, "seat.launch")) == 1


def test_down_with_seats_stops_them_and_up_carries_on(up):
    script, agent, release = held_until(up)
    up.shop(f"{script}; touch done" + OK)
    ref = up.add("long")
    first = psutil.Process(agent())

    up.run("down", "--seats")

    assert not first.is_running()
    release()
    up.run("up")
    assert up.wait(ref, "Landed")["status"]["attempts"] == 1


def test_a_spec_change_waits_for_the_turn(up):
    script, agent, release = held_until(up)
    remote = up.shop(f"{script}; touch old" + OK)
    ref = up.add("first")
    agent()

    up.apply(crew("touch new" + OK))
    up.wait(SEAT)
    release()

    up.wait(ref, "Landed")
    up.wait(up.add("second"), "Landed")
    assert {"old", "new"} <= set(remote.files())


def test_deleting_a_crew_saves_everything_and_leaves_its_work_waiting(up):
    script, agent, _ = held_until(up)
    stray = """git checkout -q --detach; touch lost; git add .; git commit -qm detached
    git checkout -q -; touch stashed; git stash -qu -m stashed; touch dirty"""
    remote = up.shop(f"{stray}; {script}")
    ref = up.add("long", crew="crew")
    first = psutil.Process(agent())

    up.run("delete", "crew/crew")

    assert not first.is_running()
    assert up.get("seats") == []
    assert {"lost", "stashed", "dirty"} <= set(in_mirror(up, "log", "--all", "--name-only").split())
    assert up.status_of(ref)["state"] == "Pending"
    assert "crew/crew does not exist" in up.run("describe", ref).stdout

    up.apply(crew(OK))
    up.wait(ref, "Landed")
    assert "dirty" in remote.files()


def test_a_seat_is_not_removed_while_its_work_cannot_be_saved(yard):
    yard.run("up")
    yard.shop("true")
    yard.wait(SEAT)
    precious = yard.home / "seats/crew-bot-1/clones/shop/precious"
    precious.write_text("unsaved")
    in_the_way = yard.home / "mirrors/shop.git/refs/yard"
    in_the_way.write_text("not a folder")

    yard.run("delete", "crew/crew", "--no-wait")

    eventually(lambda: condition(yard.get(SEAT), "Degraded"))
    assert precious.exists()
    in_the_way.unlink()
    yard.wait("crew/crew", "delete")
    assert "precious" in in_mirror(yard, "log", "--all", "--name-only")


def test_deleting_running_work_stops_its_agent_and_keeps_its_files(up):
    script, agent, _ = held_until(up)
    up.shop(f"touch draft; {script}")
    ref = up.add("long")
    first = psutil.Process(agent())

    up.run("delete", ref)

    assert not first.is_running()
    assert "draft" in in_mirror(up, "log", "--all", "--name-only")


def test_a_ruined_clone_is_parked_and_the_seat_carries_on(up):
    up.shop("touch $YARD_WORK; [ $YARD_WORK != ruin ] || rm -rf .git" + OK)
    assert up.wait(up.add("ruin"), "Landed", code=1)["status"]["reason"] == "CloneRuined"
    assert list(up.home.glob("parked/*/ruin"))
    up.wait(up.add("next"), "Landed")


def test_work_goes_by_priority_then_age_to_the_seats_it_names(yard):
    yard.shop("true")
    seats = [
        {"name": "dev", "agent": "command", "command": ["echo", "RESULT: ok"]},
        {
            "name": "qa",
            "agent": "command",
            "command": ["echo", "RESULT: ok"],
            "role": "qa",
            "pod": "p",
        },
    ]
    yard.apply(spec("Crew", "crew", repos=["shop"], seats=seats))
    refs = [
        *(yard.add("old"), yard.add("new"), yard.add("urgent", priority=1)),
        *(yard.add("staged", stage="qa", pod="p"), yard.add("named", seat="crew-qa-1")),
    ]
    yard.run("up")
    yard.run("wait", *refs, "--for=condition=Ready", "--timeout=60s")

    def taken_by(seat):
        return [event["subject"][5:] for event in yard.events(f"seat/{seat}", "work.running")]

    assert taken_by("crew-dev-1") == ["urgent", "old", "new"]
    assert taken_by("crew-qa-1") == ["staged", "named"]


def test_the_host_limits_how_many_seats_run(up):
    up.apply(spec("Host", "local", capacity={"seats": 1}))
    up.shop("true", replicas=2)
    up.wait(SEAT)
    assert "at most 1" in up.until_reason("seat/crew-bot-2", "Ready", "OverCapacity")["message"]
    up.apply(spec("Host", "local"))
    up.wait("crew/crew")


def test_a_missing_program_or_failing_setup_shows_on_the_seat_and_spends_nothing(up):
    remote = up.shop("true", setup="echo no compiler; exit 1")
    ref = up.add("waits")
    assert "no compiler" in up.until_reason(SEAT, "Ready", "Failing")["message"]

    seats = [{"name": "bot", "agent": "command", "command": ["no-such-program"]}]
    up.apply(
        spec("Repo", "shop", url=str(remote.url)), spec("Crew", "crew", repos=["shop"], seats=seats)
    )

    eventually(lambda: "no-such-program" in condition(up.get(SEAT), "Ready")["message"])
    assert up.status_of(ref)["attempts"] == 0


def test_a_hung_fetch_delays_nothing_else(up):
    hanging = up.root / "hang"
    hanging.write_text("#!/bin/sh\nexec sleep 600\n")
    hanging.chmod(0o755)
    (up.root / "user/.gitconfig").write_text(f"[core]\nsshCommand = {hanging}\n")
    up.apply(spec("Repo", "slow", url="localhost:nowhere.git"))
    up.shop("touch a" + OK)

    up.wait(up.add("a"), "Landed")

    assert condition(up.get("repo/slow"), "Ready")["reason"] == "Fetching"
    up.run("delete", "repo/slow")


def test_work_is_found_wherever_the_agent_left_it(up):
    remote = up.shop(
        """case $YARD_WORK in
        switched) touch switched; git add .; git commit -qm x; git checkout -q main;;
        nested) mkdir pkg; cd pkg; git init -q; touch nested;;
        stashed) git stash pop || { touch hid; git stash -u; };;
        cloned) git clone -q . copy || true;;
        esac"""
        + OK
    )
    for name in ("switched", "nested", "stashed"):
        up.wait(up.add(name), "Landed")
    assert {"switched", "pkg/nested", "hid"} <= set(remote.files())
    failure = up.wait(up.add("cloned", attempts=1), "Landed", code=1)["status"]["lastFailure"]
    assert "copy is a git repository of its own" in failure


def test_a_file_from_the_setup_lands_only_if_the_agent_changes_it(up):
    remote = up.shop(
        "sleep 0.05; echo new > changed.lock" + OK, setup="touch changed.lock kept.lock"
    )
    up.wait(up.add("a"), "Landed")
    assert [name for name in remote.files() if name.endswith(".lock")] == ["changed.lock"]


def test_an_agent_that_is_killed_spends_no_attempt(up):
    up.shop("[ -f once ] || { touch once; kill -9 $$; }" + OK)
    assert up.wait(up.add("a", attempts=1), "Landed")["status"]["attempts"] == 1
