"""The base moves only to a tested merge, and only by compare-and-swap."""

import pytest

from tests.support.yard import eventually

OK = "\necho 'RESULT: ok'"
OWN_FILE = "echo x > $YARD_WORK.txt" + OK
BY_PERSON = {"approval": "person"}


def awaiting(yard, name):
    ref = yard.add(name)
    yard.until_reason(ref, "Landed", "AwaitingApproval")
    return ref


def test_by_default_a_person_sees_the_diff_and_approves_the_exact_commit(up):
    remote = up.shop("printf 'new\\033[2K\\n' > a.txt" + OK, land={})
    before, ref = remote.main, awaiting(up, "a")

    status = up.status_of(ref)
    assert (status["state"], status["reason"], remote.main) == ("Blocked", "Landing", before)
    assert up.wait("seat/crew-bot-1")["status"].get("work") is None
    assert [it["ref"] for it in up.json("status")["questions"]] == [ref]
    up.run("approve", ref, "--commit", before, code=2)

    assert "+new\\x1b[2K" in up.run("approve", ref, "--commit", status["head"]).stdout
    up.wait(ref, "Landed")
    assert remote.main == status["head"]


def test_many_seats_land_everything_once_and_each_tip_was_checked(up):
    tally = up.shared / "trees"
    check = {"name": "t", "run": f"git rev-parse HEAD^{{tree}} >> {tally}"}
    remote = up.shop(OWN_FILE, replicas=3, checks=[check], land={"approval": "auto", "slots": 3})
    refs = [up.add(f"item-{number}") for number in range(8)]

    up.run("wait", *refs, "--for=condition=Landed", "--timeout=90s")

    trees = remote.git("log", "--first-parent", "--format=%T", "main").split()[:-1]
    assert len(trees) == len(up.events(action="work.running")) == 8
    assert set(trees) <= set(tally.read_text().split())


def test_a_merge_that_fails_goes_back_to_its_author(up):
    script = "if [ -f b.txt ]; then rm a.txt; echo x > c.txt; else echo x > a.txt; fi" + OK
    check = {"name": "not both", "run": "! { [ -f a.txt ] && [ -f b.txt ]; }"}
    remote = up.shop(script, replicas=2, checks=[check], land=BY_PERSON)
    ref = awaiting(up, "a")
    tip = remote.commit({"b.txt": "x"})

    up.run("approve", ref)

    eventually(lambda: up.events(ref, "work.refused"))
    up.until_reason(ref, "Landed", "AwaitingApproval")
    assert remote.main == tip
    assert len({event["actor"] for event in up.events(ref, "work.running")}) == 1
    up.run("approve", ref)
    up.wait(ref, "Landed")
    assert {"b.txt", "c.txt"} == {name for name in remote.files() if name.endswith(".txt")}


def test_a_conflict_is_handed_back_and_its_markers_cannot_land(up):
    script = """
    if grep -q 'markers remain' "$YARD_BRIEF"; then echo both > a.txt
    elif ! grep -q 'Resolve the conflicts' "$YARD_BRIEF"; then echo mine > a.txt; fi"""
    remote = up.shop(script + OK, land=BY_PERSON)
    ref = awaiting(up, "a")
    remote.commit({"a.txt": "theirs\n"})
    up.run("approve", ref)

    eventually(lambda: len(up.events(ref, "decision.asked")) == 2)
    up.run("approve", ref)

    up.wait(ref, "Landed")
    assert remote.read("a.txt") == "both"


def test_a_green_merge_lands_on_a_red_base(up):
    remote = up.shop("touch fixed" + OK, checks=[{"name": "t", "run": "test -f fixed"}])
    up.wait(up.add("mend"), "Landed")
    assert "fixed" in remote.files()


def test_a_push_during_the_build_is_kept_and_the_merge_is_built_again(up):
    started, go = up.shared / "started", up.shared / "go"
    run = f"if [ -f one ]; then touch {started}; until [ -f {go} ]; do sleep 0.05; done; fi"
    remote = up.shop(OWN_FILE, checks=[{"name": "t", "run": run}], land=BY_PERSON)
    ref = awaiting(up, "a")
    remote.commit({"one": ""})
    up.run("approve", ref)
    eventually(started.exists)

    remote.commit({"two": ""})
    go.touch()

    up.wait(ref, "Landed")
    assert {"one", "two", "a.txt"} <= set(remote.files())
    assert len(up.events(ref, "land.push")) == 2


def test_a_refused_push_is_not_a_landing_and_survives_a_crash(up):
    remote = up.shop(OWN_FILE)
    hook = remote.hook("pre-receive", "echo 'frozen for release' >&2; exit 1")
    ref = up.add("a")

    assert "frozen for release" in up.until_reason(ref, "Landed", "PushRefused")["message"]
    up.kill_daemon()
    hook.unlink()
    up.run("up")

    assert up.wait(ref, "Landed")["status"]["landedCommit"] == remote.main


def test_a_push_that_the_remote_undoes_is_not_a_landing(up):
    remote = up.shop(OWN_FILE)
    before = remote.main
    remote.hook("post-receive", f"git update-ref refs/heads/main {before}")
    ref = up.add("a")
    up.until_reason(ref, "Landed", "PushRefused")

    up.run("delete", ref)

    assert remote.main == before
    assert not up.events(ref, "work.done")


def test_a_crash_just_after_the_push_lands_once(up):
    remote = up.shop(OWN_FILE)
    hook = remote.hook("post-receive", f"kill -9 {up.pid}")
    ref = up.add("a")
    eventually(lambda: up.run("status", code=None).returncode == 1)
    hook.unlink()

    up.run("up")

    up.wait(ref, "Landed")
    assert remote.git("rev-list", "--count", "main") == "2"


def test_a_checkout_is_fast_forwarded_around_its_uncommitted_files(up):
    remote = up.shop(OWN_FILE, bare=False)
    (remote.checkout / "CLAUDE.md").write_text("half written")
    (remote.checkout / "notes").write_text("mine")

    up.wait(up.add("a"), "Landed")

    assert (remote.checkout / "a.txt").read_text() == "x\n"
    assert remote.git("status", "--porcelain") == " M CLAUDE.md\n?? notes"


def test_a_checkout_with_files_in_the_way_is_waited_for(up):
    remote = up.shop(OWN_FILE, bare=False)
    before = remote.main
    (remote.checkout / ".git/info").mkdir(exist_ok=True)
    (remote.checkout / ".git/info/exclude").write_text("ignored.txt\n")
    for name in ("untracked", "ignored"):
        mine = remote.checkout / f"{name}.txt"
        mine.write_text("mine")
        ref = up.add(name)

        assert mine.name in up.until_reason(ref, "Landed", "CheckoutDirty")["message"]
        assert (mine.read_text(), remote.main) == ("mine", before)

        mine.unlink()
        before = up.wait(ref, "Landed")["status"]["landedCommit"]


def test_the_base_stays_put_when_the_operator_switches_branch(up):
    remote = up.shop(OWN_FILE, bare=False)
    up.wait("repo/shop")
    remote.person("switch", "--quiet", "--create", "wip")
    remote.commit({"unfinished": ""})

    up.wait(up.add("a"), "Landed")

    assert {"a.txt"} == {"a.txt", "unfinished"} & set(remote.files())
    assert not (remote.checkout / "a.txt").exists()


@pytest.mark.parametrize("approval", ["person", "auto"])
def test_commits_that_the_base_has_dropped_do_not_come_back(up, approval):
    started, go = up.shared / "started", up.shared / "go"
    script = f"touch {started}; until [ -f {go} ]; do sleep 0.05; done; {OWN_FILE}"
    remote = up.shop(script, land={"approval": approval})
    before, _ = remote.main, remote.commit({"leak": ""})
    ref = up.add("a")
    eventually(started.exists)
    remote.git("update-ref", "refs/heads/main", before)
    go.touch()

    for asked in (1, 2) if approval == "person" else ():
        eventually(lambda asked=asked: len(up.events(ref, "decision.asked")) == asked)
        assert "leak" not in up.run("approve", ref).stdout

    up.wait(ref, "Landed")
    assert {"a.txt"} == {"a.txt", "leak"} & set(remote.git("log", "--name-only", "main").split())


def test_a_change_that_waits_behind_another_says_so(up):
    remote = up.shop(OWN_FILE, bare=False, land=BY_PERSON)
    (remote.checkout / "one.txt").write_text("mine")
    one, two = awaiting(up, "one"), awaiting(up, "two")
    up.run("approve", one)
    up.until_reason(one, "Landed", "CheckoutDirty")
    up.run("approve", two)
    assert eventually(
        lambda: up.until_reason(two, "Landed", "InLine")["message"] == f"behind {one}"
    )
