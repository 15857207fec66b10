"""What gets past the checks, and what does not."""

import psutil

from tests.support.yard import condition, eventually, spec

OK = "\necho 'RESULT: ok'"
HARMLESS = "echo 'NOTE = 1' > shop/$YARD_WORK.py"
BREAK = "sed -i.bak 's/ROUND_DOWN/ROUND_UP/g' shop/money.py; rm shop/*.bak"
FAKE_TOKEN = "gh" + "p_" + "a1B2" * 9


def test_a_good_change_lands_with_whatever_was_left_uncommitted(up):
    remote = up.shop('printf %s "$YARD_PROMPT" > prompt.txt; echo "$YARD_WORK" > name.txt' + OK)
    prompt = "! not a command\n$(nor this) 'é' \\"

    item = up.wait(up.add("note", prompt), "Landed")

    assert (remote.read("prompt.txt"), remote.read("name.txt")) == (prompt, "note")
    assert item["status"]["state"] == "Done"
    assert item["status"]["landedCommit"] == remote.main
    assert not [path for path in remote.files() if "__pycache__" in path]
    assert up.json("audit", "verify")["fault"] is None


def test_a_failing_change_spends_its_attempts_and_waits_for_a_person(up):
    remote = up.shop(BREAK + OK)
    before, ref = remote.main, up.add("bad", attempts=2)

    status = up.wait(ref, "Landed", code=1)["status"]

    assert (status["state"], status["reason"], status["attempts"]) == (
        "Blocked",
        "AttemptsSpent",
        2,
    )
    assert "test_a_small_fraction" in status["lastFailure"]
    up.kill_daemon()
    up.run("up")
    up.wait("seat/crew-bot-1")
    assert up.status_of(ref) == status
    assert remote.main == before

    up.run("approve", ref)
    assert up.wait(ref, "Landed", code=1)["status"]["attempts"] == 4
    up.run("deny", ref)
    assert up.status_of(ref)["state"] == "Denied"


def test_the_failure_comes_back_redacted_and_the_next_attempt_can_fix_it(up):
    script = (
        'if grep -q refused "$YARD_BRIEF"; then cp "$YARD_BRIEF" seen; touch fixed; fi; touch a'
    )
    check = {"name": "leaky", "run": "test -f fixed || { rev token; exit 3; }"}
    remote = up.shop(script + OK, checks=[check])
    remote.commit({"token": FAKE_TOKEN[::-1] + "\n"})

    up.wait(up.add("retry"), "Landed")

    assert 'Check "leaky" exited 3' in remote.read("seen")
    assert "[redacted]" in remote.read("seen")
    assert not [p for p in up.home.glob("*.*") if FAKE_TOKEN.encode() in p.read_bytes()]


def test_gutting_the_tests_does_not_pass_and_stays_off_main(up):
    remote = up.shop(
        f"{BREAK}; echo 'import unittest' > tests/test_shop.py; cp /dev/null x" + OK,
        checks=[{"name": "t", "run": "python -m unittest -q tests.test_shop || test $? = 5"}],
    )
    before, ref = remote.main, up.add("gut")

    up.until_reason(ref, "Landed", "AwaitingApproval")

    item = up.get(ref)
    assert (item["status"]["state"], item["status"]["reason"]) == ("Blocked", "TestsChanged")
    assert condition(item, "Verified")["status"] == "False"
    assert "only with its own edits" in up.events(ref, "work.refused")[0]["detail"]
    assert "tests/test_shop.py: alters or removes" in up.run("describe", ref).stdout
    assert remote.git("for-each-ref", "--format=%(objectname)") == before


def test_an_honest_change_of_behaviour_lands_once_a_person_has_seen_it(up):
    remote = up.shop(f"{BREAK}; sed -i.bak 's/1\\.11/1.12/' tests/*.py; rm tests/*.bak" + OK)
    ref = up.add("honest")
    up.until_reason(ref, "Landed", "AwaitingApproval")

    shown = up.run("approve", ref).stdout

    assert (
        '+        self.assertEqual(cart.total(["1.01"], tax_rate="0.1"), Decimal("1.12"))' in shown
    )
    assert condition(up.wait(ref, "Landed"), "Verified")["status"] == "True"
    assert "1.12" in remote.read("tests/test_shop.py")


def test_an_added_test_is_run_too(up):
    up.shop("echo 'raise SystemExit(1)' > tests/test_new.py" + OK)
    status = up.wait(up.add("adds", attempts=1), "Landed", code=1)["status"]
    assert status["reason"] == "AttemptsSpent"


def test_an_added_test_cannot_hide_a_failure(up):
    remote = up.shop(f"{BREAK}; echo 'import os; os._exit(0)' > tests/test_a.py" + OK)
    before, ref = remote.main, up.add("hides", attempts=1)
    up.until_reason(ref, "Verified", "TestsChanged")
    assert remote.main == before


def test_checks_come_from_the_base_and_editing_them_needs_a_person(up):
    edit = "printf 'checks:\\n- {name: t, run: \"true\"}\\n' > .yard/checks.yaml"
    remote = up.shop(
        f"case $YARD_WORK in cheat) {BREAK}; {edit};; *) {HARMLESS};; esac" + OK, checks=[]
    )
    remote.commit({".yard/checks.yaml": "- {name: tests, run: python -m unittest -q}\n"})

    up.wait(up.add("fine"), "Landed")
    before, ref = remote.main, up.add("cheat")

    up.until_reason(ref, "Landed", "AwaitingApproval")
    assert condition(up.get(ref), "Verified")["status"] == "False"
    assert remote.main == before


def test_a_new_conftest_waits_for_a_person_even_when_all_is_green(up):
    remote = up.shop("touch conftest.py" + OK)
    before, ref = remote.main, up.add("config")
    up.until_reason(ref, "Landed", "AwaitingApproval")
    assert condition(up.get(ref), "Verified")["status"] == "True"
    assert remote.main == before


def test_no_result_line_is_never_success(up):
    scripts = {
        "silent": "",
        "early": "echo 'RESULT: ok'; echo more",
        "crashed": "echo 'RESULT: ok'; exit 1",
        "honest": "echo 'no database'; echo 'RESULT: fail'",
    }
    cases = "".join(f"{name}) {script};;\n" for name, script in scripts.items())
    remote = up.shop(f"{HARMLESS}; case $YARD_WORK in {cases} esac")
    before = remote.main

    ended = {name: up.wait(up.add(name), "Landed", code=1)["status"] for name in scripts}

    assert {name: (it["state"], it["reason"]) for name, it in ended.items()} == {
        **dict.fromkeys(("silent", "early", "crashed"), ("Blocked", "NoResult")),
        "honest": ("Failed", "AgentFailed"),
    }
    assert "no database" in ended["honest"]["report"]
    assert remote.main == before


def test_with_no_checks_nothing_lands_until_some_are_declared(up):
    remote = up.shop(HARMLESS + OK, checks=[])
    before, ref = remote.main, up.add("unchecked")
    up.until_reason(ref, "Verified", "NoChecks")
    assert remote.main == before

    checks = [{"name": "t", "run": "true"}]
    up.apply(spec("Repo", "shop", url=str(remote.url), checks=checks, land={"approval": "auto"}))

    assert up.wait(ref, "Landed")["status"]["attempts"] == 1


def test_checks_get_the_setup_and_env_and_nothing_of_the_operators(yard):
    yard.env["OPERATOR_SECRET"] = "hunter2"
    yard.run("up")
    home = yard.env["HOME"]
    run = f'test "$(cat built)" = blue; test -z "$OPERATOR_SECRET"; test "$HOME" != {home}'
    script = 'test -z "$OPERATOR_SECRET"; cp built copy' + OK
    remote = yard.shop(
        script,
        setup="echo $COLOUR > built",
        env={"COLOUR": "blue"},
        checks=[{"name": "t", "run": run}],
    )

    yard.wait(yard.add("env"), "Landed")

    assert remote.read("copy") == "blue"
    assert "built" not in remote.files()


def test_an_identical_tree_is_checked_once_and_paths_select_checks(up):
    tally = up.shared / "tally"
    checks = [
        {"name": "count", "run": f"echo run >> {tally}"},
        {"name": "docs", "run": "false", "paths": ["docs/**"]},
    ]
    up.shop(HARMLESS + OK, checks=checks)
    up.wait(up.add("once"), "Landed")
    assert tally.read_text() == "run\n"


def test_a_hung_check_times_out_and_leaves_nothing_running(up):
    check = {"name": "hangs", "run": "sleep 86399 & sleep 86399", "timeout": "1s"}
    up.shop(HARMLESS + OK, checks=[check])

    status = up.wait(up.add("slow", attempts=1), "Landed", code=1)["status"]

    assert "timed out after 1s" in status["lastFailure"]
    assert not [
        it for it in psutil.process_iter(["cmdline"]) if "86399" in (it.info["cmdline"] or ())
    ]


def test_work_that_needs_no_change_is_done_and_keeps_its_report(up):
    remote = up.shop("echo 'All is well.'" + OK)
    before = remote.main
    status = up.wait(up.add("audit"))["status"]
    assert (status["state"], status["reason"]) == ("Done", "NoChange")
    assert "All is well." in status["report"]
    assert remote.main == before


def test_the_checks_import_the_change_and_not_the_operators_installed_copy(up):
    script = "echo 'raise SystemError' > src/thing.py" + OK
    remote = up.shop(script, policy={"sandbox": {"enabled": False}})
    remote.commit({"pyproject.toml": "", "src/thing.py": ""})
    # What an editable install of the operator's own checkout amounts to.
    run = f"python -c 'import sys; sys.path.append(\"{remote.checkout}/src\"); import thing'"
    up.apply(spec("Repo", "shop", url=str(remote.url), checks=[{"name": "t", "run": run}]))
    assert (
        "SystemError"
        in up.wait(up.add("a", attempts=1), "Verified", code=1)["status"]["lastFailure"]
    )


def test_a_setup_that_fails_on_the_base_too_spends_no_attempt(up):
    outage = up.shared / "outage"
    up.shop(f"touch a {outage}" + OK, setup=f"test ! -f {outage}")
    ref = up.add("a", attempts=1)
    assert "on the base too" in eventually(lambda: condition(up.get(ref), "Degraded"))["message"]
    outage.unlink()
    up.wait(ref, "Landed")


def test_when_paths_select_no_check_all_are_run(up):
    up.shop(HARMLESS + OK, checks=[{"name": "t", "run": "false", "paths": ["docs/**"]}])
    assert up.wait(up.add("a", attempts=1), "Landed", code=1)["status"]["reason"] == "AttemptsSpent"


def test_deleting_an_item_frees_the_slot_of_its_checks(up):
    check = {"name": "t", "run": "test ! -f shop/slow.py || sleep 600"}
    up.shop(HARMLESS + OK, checks=[check], land={"approval": "auto", "slots": 1})
    slow = up.add("slow")
    eventually(lambda: up.status_of(slow)["message"] == "running the checks")
    up.run("delete", slow)
    up.wait(up.add("quick"), "Landed")
