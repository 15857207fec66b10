"""Sources: each commit whole or not at all, and the traps that other tools' users report."""

import subprocess
import time

import pytest

from tests.support.ops import Ops, policies
from tests.support.tools import require
from tests.support.yard import Yard, as_yaml, asking, condition, crew, eventually, spec

OK = "\necho 'RESULT: ok'"
FIVE = policies(*"abcde")


def names(yard, kind="policies"):
    return "".join(it["metadata"]["name"] for it in yard.get(kind))


def test_bootstrap_pulls_and_a_pushed_commit_follows_by_itself(yard):
    ops = Ops(
        yard, {"yard/p.yaml": policies("a", "b"), "yard/README.md": "x", "yard/.old/x.yaml": "["}
    )

    yard.run("bootstrap", ops.url, "--path", "yard", "--interval", "200ms")

    assert (names(yard), yard.status_of("source/ops")["appliedRevision"]) == ("ab", ops.main)
    commit = ops.commit({"yard/p.yaml": policies("a", "c")})
    eventually(lambda: names(yard) == "ac")
    assert yard.status_of("source/ops")["appliedRevision"] == commit
    assert (
        f"{commit} by yard <yard@localhost>"
        in yard.events("source/ops", "source.applied")[-1]["detail"]
    )
    history = yard.run("history", "ops").stdout
    assert "1 created, 1 deleted" in history
    assert commit in yard.run("history", "policy/c").stdout


def test_an_unchanged_source_costs_one_query_an_interval_and_no_write(yard):
    trace = yard.root / "trace"
    yard.env["GIT_TRACE"] = str(trace)
    yard.run("up")
    Ops(yard, {"yard/p.yaml": FIVE}).pull(interval="200ms")
    yard.wait("policy/e")
    time.sleep(0.3)
    log = yard.home / "yard.db-wal"
    written = log.read_bytes()
    trace.write_text("")

    eventually(lambda: trace.read_text().count("git ls-remote") >= 3)

    ran = {
        line.split("built-in: git ")[1].split()[0]
        for line in trace.read_text().splitlines()
        if "built-in" in line
    }
    assert ran == {"ls-remote", "upload-pack"}
    assert log.read_bytes() == written


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"yard/p.yaml": policies("a", "new"), "yard/z.yaml": "\nkind: ["}, "yard/z.yaml:"),
        ({"yard/p.yaml": as_yaml(spec("Policy", "new"), crew("x"))}, 'names Repo "shop"'),
        ({"yard/p.yaml": "# nothing yet\n"}, "declare no objects"),
        ({"yard/p.yaml": None}, 'there is no "yard"'),
    ],
)
def test_a_bad_revision_changes_nothing_and_says_why(up, files, said):
    ops = Ops(up, {"yard/p.yaml": policies("a", "b")})
    good = ops.pull()["status"]["appliedRevision"]

    assert said in ops.push(files, code=1)

    source = up.get("source/ops")
    assert (source["status"]["appliedRevision"], source["status"]["attemptedRevision"]) == (
        good,
        ops.main,
    )
    assert condition(source, "Stalled")["status"] == "True"
    assert condition(source, "Reconciling") is None
    assert names(up) == "ab"
    ops.push({"yard/p.yaml": policies("a"), "yard/z.yaml": ""})
    assert condition(up.get("source/ops"), "Stalled") is None


def test_a_failed_fetch_prunes_nothing_and_is_retried(up):
    ops = Ops(up, {"yard/p.yaml": FIVE})
    ops.pull()
    commit = ops.commit({"yard/q.yaml": policies("f")})
    away = ops.url.rename(up.root / "away")

    assert "FetchFailed" in up.run("sync", code=1).stdout
    assert names(up) == "abcde"

    away.rename(ops.url)
    assert up.wait("source/ops")["status"]["appliedRevision"] == commit


def test_a_mass_deletion_waits_for_approval_of_that_revision_alone(up):
    ops = Ops(up, {"yard/p.yaml": FIVE})
    ops.pull()
    first = (
        ops.push({"yard/p.yaml": policies("a", "stray")}, code=1)
        .partition("`yard ")[2]
        .partition("`")[0]
    )
    assert "deletes policy/e" in up.run("describe", "source/ops").stdout
    up.run("deny", "source/ops")
    up.until_reason("source/ops", "Ready", "Denied")

    second = (
        ops.push({"yard/p.yaml": policies("b")}, code=1).partition("`yard ")[2].partition("`")[0]
    )
    up.run(*first.split(), code=2)
    assert names(up) == "abcde"

    up.run(*second.split())
    up.wait("source/ops")
    eventually(lambda: names(up) == "b")


def test_nothing_is_pruned_unless_asked_owned_and_not_opted_out(up):
    kept = spec("Policy", "kept")
    kept["metadata"]["annotations"] = {"yard/prune": "disabled"}
    ops = Ops(up, {"yard/p.yaml": policies("a", "b"), "yard/kept.yaml": as_yaml(kept)})
    up.apply(spec("Policy", "mine"))
    ops.pull(prune=False)
    ops.push({"yard/p.yaml": policies("a"), "yard/kept.yaml": None})
    assert names(up) == "abkeptmine"

    ops.pull(prune=True)

    eventually(lambda: names(up) == "akeptmine")


def test_each_object_has_one_owner(up):
    ops = Ops(up, {"yard/p.yaml": policies("a")})
    up.apply(spec("Policy", "mine"))
    ops.pull()
    edit = spec("Policy", "a", deny=["x"])

    for refused in (up.apply(edit, code=2), up.run("delete", "policy/a", code=2)):
        assert "yard/p.yaml" in refused.stderr
        assert "yard suspend source/ops" in refused.stderr
    up.run("validate", "-f", "-", stdin=as_yaml(edit))
    shown = up.run("diff", "-f", "-", "--source", "ops", stdin=as_yaml(edit), code=1).stdout
    assert "denies x" in shown
    assert "refused" not in shown

    assert "belongs to cli" in ops.push({"yard/q.yaml": policies("mine")}, code=1)
    ops.pull(takeOver=True)
    assert up.get("policy/mine")["metadata"]["owner"] == "source/ops"

    up.run("delete", "source/ops")
    assert names(up) == "amine"
    up.apply(edit)


def test_a_suspension_is_explained_survives_git_and_resuming_undoes_edits(up):
    ops = Ops(up, {"yard/p.yaml": policies("a")})
    ops.commit({"yard/self.yaml": as_yaml(ops.source(interval="100ms"))})
    ops.pull(interval="100ms")

    up.run("suspend", "source/ops", "-m", "hotfix")

    said = up.until_reason("source/ops", "Suspended", "Suspended")["message"]
    assert said.startswith("by person")
    assert said.endswith("hotfix")
    assert up.json("why", "source/ops")["command"] == "yard resume source/ops"
    up.apply(spec("Policy", "a", deny=["by hand"]))
    ops.commit({"yard/q.yaml": policies("b")})
    up.apply(ops.source(interval="100ms", suspend=True))
    eventually(lambda: "cli,spec" in up.run("get", "sources").stdout)
    assert "still suspended by its spec" in up.run("resume", code=2).stderr
    time.sleep(0.3)
    assert names(up) == "a"

    up.apply(ops.source(interval="100ms"))

    eventually(lambda: names(up) == "ab")
    assert up.get("policy/a")["spec"]["deny"] == []


def test_enforcement_goes_on_while_a_source_is_suspended_and_a_crew_can_be_too(up):
    ask = asking("Bash", command="git push -f").replace("<<'EOF'", "<<'EOF' || touch a")
    Ops(up, {"yard/p.yaml": FIVE}).pull()
    up.shop(ask + OK)
    up.run("suspend", "source/ops", "crew/crew")
    ref = up.add("a")
    up.until_reason("seat/crew-bot-1", "Ready", "Suspended")
    assert up.json("why", "seat/crew-bot-1")["command"] == "yard resume crew/crew"
    assert up.status_of(ref)["state"] == "Pending"

    up.run("resume", "crew/crew")

    up.wait(ref, "Landed")
    assert up.events(ref, "gate.deny")


def test_a_tag_is_followed_and_referred_files_come_from_the_same_commit(up):
    seat = spec(
        "Seat",
        "s",
        agent="command",
        command=["./agent"],
        repos=["self"],
        guidanceFile="../CLAUDE.md",
    )
    files = {
        "yard/s.yaml": as_yaml(spec("Repo", "self", url=".."), seat),
        "yard/agent": "#!/bin/sh\n",
    }
    ops = Ops(up, files)
    ops.git("tag", "--annotate", "--message=v1", "v1", "main")
    tagged = ops.main
    ops.commit({"CLAUDE.md": "Newer."})

    assert ops.pull(tag="v1")["status"]["appliedRevision"] == tagged

    applied = up.get("seat/s")["spec"]
    assert applied["guidance"].startswith("Money")
    assert subprocess.call(applied["command"]) == 0
    assert up.get("repo/self")["spec"]["url"] == str(ops.url)


@pytest.mark.parametrize("program", ["ssh-keygen", "gpg"])
def test_only_commits_by_a_signer_are_applied(yard, program, short_folder):
    require(program)
    yard.env["GNUPGHOME"] = str(short_folder)

    def make(*arguments):
        return subprocess.check_output([program, *arguments], env=yard.env, text=True)

    def new_key(name):
        if program == "ssh-keygen":
            make("-q", "-t", "ed25519", "-N", "", "-f", key := str(yard.root / name))
            return ("gpg.format=ssh", f"user.signingKey={key}"), (
                yard.root / f"{name}.pub"
            ).read_text()
        make("-q", "--batch", "--passphrase=", "--quick-generate-key", name, "ed25519", "sign")
        listed = make("--with-colons", "--fingerprint", name).partition("fpr:")[2]
        return ("gpg.format=openpgp", f"user.signingKey={name}"), listed.strip(":").partition(":")[
            0
        ]

    def sign(settings):
        git = ops.person.using(GNUPGHOME=str(short_folder))
        git("-c", settings[0], "-c", settings[1], "commit", "--quiet", "--amend", "--no-edit", "-S")
        git("push", "--quiet", "--force", str(ops.url), "main")

    (trusted, public), (stranger, _) = new_key("trusted"), new_key("stranger")
    ops = Ops(yard, {"yard/p.yaml": policies("a")})
    assert (
        "not signed"
        in yard.run("bootstrap", ops.url, "--path=yard", "--signer", public, code=1).stdout
    )
    sign(stranger)
    yard.run("sync", code=1)
    assert names(yard) == ""
    sign(trusted)
    yard.run("sync")
    assert names(yard) == "a"
    if program == "gpg":
        subprocess.run(["gpgconf", "--kill", "all"], env=yard.env, check=True)


def test_hosts_that_share_specs_each_take_their_own_and_work_runs_on_one(tmp_path):
    def on(host, it):
        it["metadata"]["hosts"] = [host]
        return it

    item = spec("Work", "w", repo="shop", prompt="p")
    shared = [
        spec("Policy", "p"),
        on("big-*", spec("Policy", "p", deny=["x"])),
        spec("Repo", "shop", url="/none"),
    ]
    with Yard(tmp_path, home="one") as laptop, Yard(tmp_path, home="two") as server:
        ops = Ops(laptop, {"yard/all.yaml": as_yaml(*shared), "yard/work.yaml": as_yaml(item)})
        refused = laptop.run("bootstrap", ops.url, "--path=yard", "--host=laptop", code=1)
        assert "must name the one that runs it" in refused.stdout

        ops.push({"yard/work.yaml": as_yaml(on("big-1", item))})
        server.run("bootstrap", ops.url, "--path=yard", "--host=big-1")

        assert [names(it, "work") for it in (laptop, server)] == ["", "w"]
        assert [it.get("policy/p")["spec"]["deny"] for it in (laptop, server)] == [[], ["x"]]


@pytest.mark.parametrize(
    "edit",
    [
        "echo '# looser' >> yard/p.yaml",
        "echo more >> CLAUDE.md",
        "touch yard/anything",
        "echo 'apiVersion: yard/v1' > elsewhere.yml",
    ],
)
def test_an_agent_cannot_land_a_change_to_its_own_specs_without_a_person(up, edit):
    script = f"if [ $YARD_WORK = own ]; then {edit}; else touch ordinary; fi" + OK
    seats = crew(script)
    seats["spec"]["seats"][0]["guidanceFile"] = "linked.md"
    repo = spec(
        "Repo", "shop", url="..", checks=[{"name": "t", "run": "true"}], land={"approval": "auto"}
    )
    ops = Ops(
        up, {"yard/p.yaml": policies("a"), "yard/crew.yaml": as_yaml(repo, seats, up.policy())}
    )
    (ops.checkout / "yard/linked.md").symlink_to("../CLAUDE.md")
    ops.person("add", "yard")
    ops.commit({"other": ""})
    ops.pull()
    before = up.wait(up.add("other"), "Landed")["status"]["landedCommit"]

    up.until_reason(ref := up.add("own"), "Landed", "AwaitingApproval")

    assert "specs that govern agents" in up.run("describe", ref).stdout
    assert ops.main == before


def test_a_hung_source_delays_no_other_and_can_be_deleted(up):
    hanging = up.root / "hang"
    hanging.write_text("#!/bin/sh\nexec sleep 600\n")
    hanging.chmod(0o755)
    (up.root / "user/.gitconfig").write_text(f"[core]\nsshCommand = {hanging}\n")
    up.apply(spec("Source", "hung", url="localhost:nowhere.git"))

    Ops(up, {"yard/p.yaml": FIVE}).pull()

    assert names(up) == "abcde"
    up.run("delete", "source/hung")


def test_bootstrap_does_not_repoint_a_source_unasked(yard):
    ops = Ops(yard, {"yard/p.yaml": policies("a"), "other/p.yaml": policies("b")})
    yard.run("bootstrap", ops.url, "--path=yard")
    yard.run("bootstrap", ops.url, "--path=yard")
    assert "spec.path" in yard.run("bootstrap", ops.url, "--path=other", code=2).stderr
    assert names(yard) == "a"
    yard.run("bootstrap", ops.url, "--path=other", "--replace")
    eventually(lambda: names(yard) == "b")


def test_a_source_may_declare_itself_but_not_point_itself_elsewhere(yard):
    ops = Ops(yard, {"yard/p.yaml": policies("a")})
    yard.run("bootstrap", ops.url, "--path=yard")
    ops.push({"yard/self.yaml": as_yaml(ops.source(branch="main", interval="2h"))})
    assert yard.wait("source/ops")["spec"]["interval"] == "2h"
    assert "own `branch`" in ops.push(
        {"yard/self.yaml": as_yaml(ops.source(branch="typo"))}, code=1
    )
    ops.push({"yard/self.yaml": None})
    assert yard.get("source/ops")["spec"]["branch"] == "main"


def test_an_approval_covers_only_the_deletions_that_were_shown(up):
    ops = Ops(up, {"yard/p.yaml": policies(*"abcdefghi"), "other/p.yaml": policies("z")})
    ops.pull()
    ops.push({"yard/p.yaml": policies(*"abcd")}, code=1)
    up.run("approve", "source/ops")
    up.wait("source/ops")
    up.apply(ops.source(path="other"))
    up.until_reason("source/ops", "Ready", "MassDeletion")


def test_a_synced_checkout_previews_as_no_difference(up):
    seat = spec("Seat", "s", agent="command", command=["./agent"], repos=["self"])
    ops = Ops(
        up,
        {"yard/s.yaml": as_yaml(spec("Repo", "self", url=".."), seat), "yard/agent": "#!/bin/sh"},
    )
    ops.pull()
    up.run("diff", "-f", ops.checkout / "yard", "--source=ops")
    (ops.checkout / "yard/agent").write_text("#!/bin/bash")
    assert (
        "restarts 1 seat"
        in up.run("diff", "-f", ops.checkout / "yard", "--source=ops", code=1).stdout
    )


def test_a_submodule_is_not_taken_for_an_empty_folder(up):
    ops = Ops(up, {"yard/p.yaml": policies("a"), "yard/team/p.yaml": policies("b")})
    ops.pull()
    ops.person("rm", "-rq", "yard/team")
    ops.person("update-index", "--add", "--cacheinfo", f"160000,{ops.main},yard/team")
    assert "submodule" in ops.push({"other": ""}, code=1)
