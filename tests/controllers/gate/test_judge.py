"""Tools, scopes, policies and limits."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from controllers.gate import OtherTool, ReadFile, Shell, WriteFile


@pytest.mark.parametrize(
    ("call", "rule"),
    [
        (ReadFile("/etc/hosts"), "default"),
        (WriteFile("src/a.py"), "default"),
        (WriteFile("app/[id]/page.tsx"), "default"),
        (WriteFile("/yard/scratch/dev/a"), "default"),
        (WriteFile("../other/a"), "outside-write"),
        (WriteFile("~/.bashrc"), "outside-write"),
        (WriteFile(".Git/config"), "git-internals"),
        (WriteFile(".g\u200cit/config"), "git-internals"),
        (WriteFile("a\0b"), "opaque"),
        (OtherTool("Teleport"), "unknown-tool"),
    ],
)
def test_other_tools_meet_the_same_rules(gate, call, rule):
    assert gate(call).rule == rule


def test_symlinks_are_followed_before_dots_are_collapsed(gate):
    def resolve(path):
        return path.replace("/yard/seats/dev/link", "/etc/deep")

    assert gate("touch link/x", resolve=resolve).rule == "outside-write"
    assert gate("touch link/../x", resolve=resolve).rule == "outside-write"
    assert gate("rm -r link/", resolve=resolve).rule == "outside-write"
    assert gate("rm link", resolve=resolve).decision == "allow"


def test_tmp_is_closed_to_a_workspace_that_lives_there(gate):
    scope = {"workspace": "/tmp/yard/dev", "cwd": "/tmp/yard/dev"}
    assert gate("touch x", **scope).decision == "allow"
    assert gate("touch /tmp/x", **scope).rule == "outside-write"
    assert gate("touch /private/tmp/x", **scope).rule == "outside-write"


def test_a_seat_that_is_on_a_protected_branch_cannot_move_it(gate):
    assert gate("git push", branch="main").rule == "protected-ref"
    assert gate("git pull", branch="main").rule == "merge"
    assert gate("git switch -c yard/new && git push", branch="main").decision == "allow"


def test_a_refused_merge_says_how_work_lands(gate):
    assert "RESULT: ok" in gate("gh pr merge").reason


@pytest.mark.parametrize(
    ("policy", "command", "rule"),
    [
        ({"protected_branches": ["release/*"]}, "git push origin Release/1", "protected-ref"),
        ({"protected_branches": ["caf\u00e9"]}, "git push origin cafe\u0301", "protected-ref"),
        ({"writable_paths": ["~/.cache"]}, "touch ~/.cache/x", "default"),
        ({"writable_paths": ["~/.cache"]}, "touch ~/.cache2/x", "outside-write"),
        ({"deny": ["npm publish"]}, "env A=1 /usr/bin/npm publish --tag x", "policy-deny"),
        ({"deny": ["npm publish"]}, "npm test; npm; echo npm publish", "default"),
        ({"deny": ["npm publish"]}, "npm $verb", "policy-ask"),
        ({"deny": ["sudo"]}, "sudo ls", "policy-deny"),
        ({"deny": ["git push"]}, "git -C . push", "policy-deny"),
        ({"ask": ["docker"]}, "ls | xargs docker rm", "policy-ask"),
        ({"ask": ["docker"], "allow": ["docker"]}, "docker ps", "policy-ask"),
        ({"allow": ["git config"]}, "git config core.hooksPath x", "policy-allow"),
        ({"allow": ["eval"]}, 'eval "$(pyenv init -)"', "policy-allow"),
        ({"allow": ["eval"]}, 'eval "$x"; rm "$y"', "opaque"),
        ({"allow": ["echo"]}, "echo x > .git/config", "git-internals"),
        ({"allow": ["git push"]}, "git push -f", "force-push"),
        ({"allow": ["rm"]}, "rm /etc/x", "outside-write"),
    ],
)
def test_a_policy_changes_the_rules(gate, policy, command, rule):
    assert gate(command, policy).rule == rule


def test_a_crash_is_a_denial(gate):
    verdict = gate("touch x", resolve=lambda path: 1 / 0)
    assert (verdict.decision, verdict.rule) == ("deny", "gate-error")


def test_threads_do_not_disturb_each_other(gate):
    commands = ["a | b && git push -f", "if a; then b; fi"] * 200
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(gate, commands)) == list(map(gate, commands))


LARGE = {
    "quoted heredoc": (
        "cat > a <<'E'\n" + "some `text` and $(more) of it\n" * 35_000 + "E",
        "allow",
    ),
    "expanding heredoc": ("cat > a <<E\n" + f"{'text ' * 10}$HOME\n" * 20_000 + "E", "allow"),
    "long word": ("echo '" + "x" * 1_000_000 + "'", "allow"),
    "long chain": ("a && " * 2_000 + "git push -f", "deny"),
    "inline code": ("python - <<'E'\n" + "a = open('b').read() # c\n" * 40_000 + "E", "allow"),
    "inline calls": ("python -c '" + "system(a " * 100_000 + "'", "ask"),
    "inline quotes": ("python - <<'E'\n" + "\\'" * 500_000 + "\nE", "allow"),
    "sql": ("psql -c '" + "/* \n" * 250_000 + "'", "ask"),
    "options": ("make --" + "file" * 250_000 + "! -" + "x" * 100_000, "allow"),
    "mode": ("chmod " + "a" * 1_000_000 + " b", "allow"),
    "variable": ("echo $" + "A_" * 500_000, "allow"),
    "brackets": ("[" * 300_000, "ask"),
    "find": ("find " + "a " * 3_000 + "-name b " * 3_000 + "-delete", "allow"),
    "many words": ("a " * 500_000, "ask"),
    "substitutions": ("$(" * 100_000, "ask"),
    "arithmetic": ("$((" * 30 + "a" + ") )" * 30, "ask"),
    "subshells": ("( " * 3_000 + "a" + " )" * 3_000, "ask"),
    "parentheses": ("(" * 100_000, "ask"),
    "wrappers": ("env " * 5_000 + "a", "ask"),
    "braces": ("echo " + "{a,b}" * 30, "ask"),
    "doubling": ("x=a; " + "x=$x$x; " * 100 + "rm $x", "ask"),
    "arrays": ("a=(x); " + 'a+=("${a[@]}"); ' * 12 + "echo " + '"${a[@]}"' * 100_000, "ask"),
    "loops": ("for i in a b c d; do " * 20 + ":; " + "done; " * 20, "ask"),
}


@pytest.mark.parametrize("name", LARGE)
def test_large_and_deep_commands_are_answered_promptly(gate, name):
    command, decision = LARGE[name]
    started = time.process_time()
    assert gate(command).decision == decision
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("yard seat send lead 'it is done'", "allow"),
        ("yard heavy -- cargo test", "allow"),
        ("yard heavy -- git push origin HEAD:main", "deny"),
        ("yard heavy -- yard approve a", "deny"),
        ("yard send lead hello", "deny"),
    ],
)
def test_a_seat_may_run_errands_and_a_heavy_job_is_judged_as_itself(gate, command, decision):
    assert gate(Shell(command)).decision == decision
