"""`diff`, `apply` and their companions, as kubectl and Flux users expect them."""

import json
import queue
import signal
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest

from tests.support.ops import policies
from tests.support.remote import Remote
from tests.support.yard import as_yaml, condition, crew, eventually, spec

OK = "\necho 'RESULT: ok'"
SEAT = "seat/crew-bot-1"


def names(yard):
    return "".join(it["metadata"]["name"] for it in yard.get("policies"))


def diff(yard, *specs, options=(), code=1):
    return yard.run("diff", "-f", "-", *options, stdin=as_yaml(*specs), code=code).stdout


@contextmanager
def running(yard, *args):
    """Yields a function that gives the command's next line of output."""
    process = subprocess.Popen(
        [yard.command, *args],
        env=yard.env,
        cwd=yard.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    lines = queue.Queue()
    threading.Thread(target=lambda: list(map(lines.put, process.stdout)), daemon=True).start()
    try:
        yield lambda: lines.get(timeout=20)
    finally:
        process.send_signal(signal.SIGINT)
    assert process.wait() == 130


def test_the_diff_says_what_would_follow(up):
    remote = up.shop("true", replicas=3)
    up.apply(spec("Policy", "p", deny=["npm publish"]))
    up.wait("crew/crew")
    clone = up.home / "seats/crew-bot-3/clones/shop"
    for number in range(3):
        remote.person("-C", str(clone), "commit", "--quiet", "--allow-empty", f"-m{number}")
    (clone / "draft").touch()

    shown = diff(up, crew("false", replicas=2), spec("Policy", "p", allow=["terraform apply"]))

    for expected in (
        "- spec.seats[bot].replicas: 3\n  + spec.seats[bot].replicas: 2",
        "restarts 2 seats when their turns end",
        "loosens policy: allows terraform apply",
        "loosens policy: no longer denies npm publish",
        "deletes seat crew-bot-3; saves 3 unlanded commits and uncommitted files first",
    ):
        assert expected in shown
    assert "restarts" not in diff(up, crew("true", replicas=4))


def test_drift_is_shown_apart_and_is_not_a_difference(up):
    up.shop("true")
    up.wait("crew/crew")
    assert "Drift" not in diff(up, crew("true"), code=0)
    up.run("down", "--seats")

    done = up.run("diff", "-f", "-", stdin=as_yaml(crew("true")))

    assert f"{SEAT}: NotRunning" in done.stdout
    assert "daemon is not running" in done.stderr


def test_a_file_that_a_spec_refers_to_is_part_of_the_diff(yard):
    task = yard.root / "task.md"
    task.write_text("one\ntwo\n")
    specs = spec("Repo", "shop", url="/shop"), spec("Work", "w", repo="shop", promptFile="task.md")
    yard.apply(*specs)
    task.write_text("one\nthree\n")
    assert "-   two\n  +   three" in diff(yard, *specs)


def test_markdown_keeps_a_specs_text_inside_its_fence(yard):
    item = spec("Work", "w", repo="shop", prompt="````\n@everyone <img src=x>\x1b[2J")
    shown = diff(yard, spec("Repo", "shop", url="/shop"), item, options=("-o", "markdown"))
    outside = "".join(shown.split("`````")[::2])
    assert "@everyone" in shown
    assert "@everyone" not in outside
    assert "\x1b" not in shown
    assert "--expect" in outside


def test_expect_refuses_if_either_side_has_moved(yard):
    yard.apply(spec("Policy", "p"))
    wanted = spec("Policy", "p", deny=["a"])

    def expect():
        return "--expect", json.loads(diff(yard, wanted, options=("-o", "json")))["digest"]

    reviewed = expect()
    assert reviewed[1] in diff(yard, wanted)
    yard.apply(spec("Policy", "p", deny=["b"]), options=reviewed, code=2)
    yard.apply(spec("Policy", "p", deny=["c"]))
    yard.apply(spec("Policy", "p"))
    assert "have moved" in yard.apply(wanted, options=reviewed, code=2).stderr
    yard.apply(wanted, options=expect())


def test_prune_takes_only_what_the_same_owner_applied(up):
    up.apply(spec("Policy", "a"), spec("Policy", "b"), spec("Repo", "shop", url="/none"))
    up.apply(spec("Policy", "c"), options=("--owner", "team"))
    up.run("work", "add", "by hand", "--name", "w")
    kept = spec("Policy", "a"), spec("Repo", "shop", url="/none")

    assert "policy/b deleted (pruned)" in diff(up, *kept, options=["--prune"])
    assert "policy/b deleted (dry run)" in up.apply(*kept, options=("--prune", "--dry-run")).stdout
    assert names(up) == "abc"
    assert "still used by work/w" in up.apply(kept[0], options=["--prune"], code=2).stderr
    assert "--take-over" in up.apply(spec("Policy", "c", deny=["x"]), code=2).stderr

    assert "- metadata.owner: cli/team" in diff(up, spec("Policy", "c"), options=["--take-over"])

    up.apply(*kept, options=["--prune"])

    eventually(lambda: names(up) == "ac")
    assert up.get("work/w")


def test_a_mass_prune_is_refused_with_the_option_that_allows_it(up):
    up.run("apply", "-f", "-", stdin=policies(*"abcde"))
    refused = up.apply(spec("Policy", "a"), options=["--prune"], code=2).stderr
    override = refused.partition("the same command with ")[2].split()[:2]
    assert names(up) == "abcde"
    up.apply(spec("Policy", "a"), options=["--prune", "--wait", *override])
    assert names(up) == "a"


def test_wait_means_converged_and_never_passes_on_an_old_ready(up):
    remote = Remote(up.root / "shop")
    up.apply(
        spec("Repo", "shop", url=str(remote.url)), up.policy(), crew("true"), options=["--wait"]
    )
    assert condition(up.get(SEAT), "Ready")["status"] == "True"
    up.run("down")
    up.apply(spec("Repo", "shop", url="/none"))

    said = up.run("wait", "repo/shop", "--for=condition=Ready", "--timeout=0", code=1).stderr

    assert "generation 2; its status, 1" in said


@pytest.mark.parametrize("format", ["yaml", "json"])
def test_what_get_prints_applies_as_unchanged(up, format):
    up.shop("touch a" + OK, env={"A": "no", "B": "1.10", "C": "null", "D": ""})
    up.wait(up.add("a", "Two lines,\n  é: and trailing space \n\n"), "Landed")
    up.apply(spec("Policy", "p"), spec("Host", "local"))
    for kind in ("repos", "crews", "seats", "work", "policies", "hosts"):
        printed = up.run("get", kind, "-o", format).stdout
        said = up.run("apply", "-f", "-", stdin=printed).stdout
        assert {line.split()[1] for line in said.splitlines()} == {"unchanged"}


def test_watch_applies_each_save_but_never_half_of_one(up):
    folder = up.root / "specs"
    folder.mkdir()
    file = folder / "p.yaml"
    whole = (
        "apiVersion: yard/v1\nkind: Policy\nmetadata: {name: a}\nspec:\n  deny:\n  - npm publish\n"
    )
    file.write_text(whole)
    (folder / "q.yaml").write_text(policies("b"))
    (folder / ".p.yaml.swp").write_bytes(b"\xff\0")

    def unchanged_for_a_while():
        time.sleep(1.5)
        assert (names(up), up.get("policy/a")["metadata"]["generation"]) == ("ab", 1)

    with running(up, "apply", "-f", "specs", "--watch", "--prune") as next_line:
        assert (next_line(), next_line()) == ("policy/a created\n", "policy/b created\n")
        for half in ("", whole[:-4]):
            file.write_text(half)
            unchanged_for_a_while()
        assert "looks cut short" in next_line()
        file.rename(folder / "p.yaml~")
        unchanged_for_a_while()
        with file.open("w") as saving:
            print(whole.removesuffix("  - npm publish\n"), end="", file=saving, flush=True)
            unchanged_for_a_while()
            saving.write("  - cargo publish\n")
        assert next_line() == "policy/a configured\n"

        file.write_text("kind: [")
        eventually(lambda: "Nothing was applied" in next_line())
    assert up.get("policy/a")["spec"]["deny"] == ["cargo publish"]


def test_get_watch_lists_then_follows_and_can_be_resumed(up):
    up.apply(spec("Policy", "a"))
    up.wait("policy/a")

    def until(next_line, type):
        return eventually(lambda: (it := json.loads(next_line()))["type"] == type and it)

    with running(up, "get", "policies", "--watch", "-o", "json") as next_line:
        assert until(next_line, "ADDED")["object"]["metadata"]["name"] == "a"
        up.apply(spec("Policy", "a", deny=["x"]))
        seq = until(next_line, "MODIFIED")["seq"]
    up.run("delete", "policy/a")
    with running(up, "get", "policies", "--watch", "-o", "json", f"--since={seq}") as next_line:
        assert json.loads(next_line())["type"] == "DELETED"


def test_events_follow_and_a_closed_pipe_is_quiet(up):
    with running(up, "events", "--watch", "-o", "json") as next_line:
        up.apply(spec("Policy", "a"))
        assert json.loads(next_line())["action"] == "spec.created"
    up.run("apply", "-f", "-", stdin=policies(*(f"p{n}" for n in range(500))))
    piped = subprocess.run(
        f"{up.command} get policies -o yaml | head -1", shell=True, env=up.env, capture_output=True
    )
    assert (piped.stdout, piped.stderr) == (b"apiVersion: yard/v1\n", b"")


def test_labels_select(yard):
    labelled = [spec("Policy", name) for name in "abc"]
    for it, labels in zip(
        labelled, ({"team": "web"}, {"team": "api", "tier": "1"}, {}), strict=True
    ):
        it["metadata"]["labels"] = labels
    yard.apply(*labelled)
    expected = {
        "team=web": "a",
        "team!=web": "bc",
        "team,!tier": "a",
        "team in (web, api)": "ab",
        "team notin (api)": "ac",
        "no=such": "",
    }
    for selector, found in expected.items():
        items = yard.json("get", "policies", "-l", selector)["items"]
        assert "".join(it["metadata"]["name"] for it in items) == found
    yard.run("get", "policies", "-l", "team>1", code=2)
    assert yard.run("delete", "policies", "-l", "tier").stdout == "policy/b deleted\n"


def test_a_stuck_finalizer_shows_its_blocker_delays_nothing_and_can_be_forced(up):
    up.shop("touch a" + OK, replicas=2)
    up.wait("crew/crew")
    stuck = "seat/crew-bot-2"
    [holder] = up.holders(stuck)
    holder.suspend()
    try:
        up.run("delete", stuck, "--force", code=2)
        up.apply(crew("touch a" + OK))
        up.until_reason(stuck, "Ready", "NoEvidence")
        assert "Terminating" in up.run("get", "seats").stdout
        why = up.json("why", stuck)
        assert "holder unknown; agent unknown" in why["evidence"]
        up.wait(up.add("a"), "Landed")

        said = up.run(*why["command"].split()[1:]).stdout
    finally:
        holder.kill()

    assert "abandons its holder" in said
    assert "by force; abandons" in up.events(stuck, "spec.deleted")[0]["detail"]
    up.wait("crew/crew")


def test_backoff_survives_a_restart_and_a_new_generation_resets_it(up):
    up.apply(spec("Repo", "shop", url="/none"))
    eventually(lambda: up.status_of("repo/shop").get("backoff", {}).get("failures", 0) >= 3)
    up.run("down")
    up.run("up")
    assert up.status_of("repo/shop")["backoff"]["failures"] >= 3
    assert up.json("why", "repo/shop")["waitingFor"] == "the remote to answer"

    up.apply(spec("Repo", "shop", url="/neither"))

    eventually(lambda: up.status_of("repo/shop")["backoff"]["failures"] <= 2)


def test_why_names_the_command_that_moves_an_item_on(up):
    up.shop("touch a" + OK, land={})
    up.until_reason(ref := up.add("a"), "Landed", "AwaitingApproval")
    assert "approved by nobody" in up.run("why", ref).stdout
    up.run(*up.json("why", ref)["command"].split()[1:])
    up.wait(ref, "Landed")
