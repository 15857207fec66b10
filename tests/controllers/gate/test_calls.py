"""Patches, MCP tools, and where a seat stands."""

import pytest
from pydantic import TypeAdapter

from controllers.gate import (
    McpTool,
    OtherTool,
    Patch,
    ReadFile,
    Scope,
    Shell,
    ToolCall,
    WriteFile,
    describe,
)
from tests.controllers.gate.cases import SCOPE


def envelope(line):
    return Patch(f"*** Begin Patch\n*** {line}\n+git push -f\n*** End Patch\n")


@pytest.mark.parametrize(
    ("call", "rule"),
    [
        (envelope("Add File: src/a.py"), "default"),
        (envelope("Delete File: ../a"), "outside-write"),
        (envelope("Update File: a\n*** Move to: .git/hooks/pre-commit"), "git-internals"),
        (Patch("--- /dev/null\n+++ b/a.py\t2020\n@@ -0,0 +1 @@\n+a\n"), "default"),
        (Patch("--- a/.git/config\n+++ /dev/null\n"), "git-internals"),
        (Patch("diff --git a/a b/b\nrename from a\nrename to ../b\n"), "outside-write"),
        (Patch("nothing"), "opaque"),
        (ReadFile("~/.ssh/id_rsa"), "credential"),
        (McpTool("db", "drop", {}), "unknown-tool"),
        (McpTool("box", "run", {"command": "ls"}), "policy-allow"),
        (McpTool("box", "run", {"command": ["git", "push", "-f"]}), "force-push"),
        (McpTool("box", "run", {"command": "git", "args": ["push", "-f"]}), "force-push"),
        (McpTool("box", "run", {"command": "touch a", "cwd": "/etc"}), "outside-write"),
        (McpTool("box", "read_file", {"path": "/etc/hosts"}), "policy-allow"),
        (McpTool("box", "read_files", {"paths": ["a", ".env"]}), "credential"),
        (McpTool("box", "edit", {"edits": [{"filePath": "/etc/hosts"}]}), "outside-write"),
    ],
)
def test_a_call_is_judged_by_what_it_touches(gate, call, rule):
    assert gate(call, {"allow": ["mcp box"]}).rule == rule


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("cat /srv/ada/.netrc", "credential"),
        ("cat /srv/ada/notes.txt", "default"),
        ("cat ~/.config/gh/hosts.yml", "credential"),
        ("cat a ~/a $TMPDIR/a", "default"),
        ("cat /yard/endpoint", "yard-control"),
        ("ls ..", "yard-control"),
        ("sqlite3 /yard/state.db .tables", "yard-control"),
        ("touch ../qa/a", "yard-control"),
    ],
)
def test_the_other_homes_are_guarded(gate, command, rule):
    homes = {"home": "/yard/homes/dev", "other_homes": ("/srv/ada", "/yard")}
    assert gate(command, **homes).rule == rule


DESK = "/Users/ada/.yard/seats/dev"
CLONE = f"{DESK}/clones/shop"


@pytest.mark.parametrize(
    ("call", "rule"),
    [
        (ReadFile(f"{CLONE}/**/*.py"), "default"),
        (WriteFile(f"{CLONE}/src/a.py"), "default"),
        (ReadFile("/Users/ada/.rustup/toolchains/stable/lib/a.rs"), "default"),
        (ReadFile(f"{DESK}/launch/brief.md"), "default"),
        ('cat "$YARD_BRIEF"', "default"),
        (f"cd {CLONE} && /Users/ada/.cargo/bin/cargo test", "default"),
        ('. "$VIRTUAL_ENV/bin/activate" && $VIRTUAL_ENV/bin/python -m pytest', "default"),
        (". /Users/ada/.nvm/nvm.sh", "default"),
        ("rm -rf ~/.cache/pip", "default"),
        ("echo a >> ~/.bashrc", "outside-write"),
        ('echo a > "$YARD_BRIEF"', "yard-control"),
        (ReadFile(f"{DESK}/launch/brief.md/../settings.json"), "yard-control"),
        (ReadFile("/Users/ada/.ssh/id_rsa"), "credential"),
    ],
)
def test_a_seat_works_in_a_clone_inside_yards_home(gate, call, rule):
    verdict = gate(
        call,
        workspace=CLONE,
        cwd=CLONE,
        home=f"{DESK}/home",
        scratch=(f"{DESK}/tmp", f"{DESK}/venv"),
        readable=(f"{DESK}/launch/brief.md",),
        variables={"YARD_BRIEF": f"{DESK}/launch/brief.md", "VIRTUAL_ENV": f"{DESK}/venv"},
        other_homes=("/Users/ada", "/Users/ada/.yard"),
    )
    assert verdict.rule == rule


@pytest.mark.parametrize("command", ["./run.sh", "python a.py", "uv run shop", "verify all a.py"])
def test_the_repos_own_code_runs_unasked_only_in_a_sandbox(gate, command):
    declared = ("make && verify all",)
    assert gate(command, declared=declared).decision == "allow"
    assert gate(command, declared=declared, sandboxed=False).rule == "unknown-program"


def test_declaring_a_command_lifts_no_other_rule(gate):
    assert gate("npm publish", declared=("npm publish",)).rule == "publish"


def test_calls_and_scopes_can_be_stored():
    calls = [kind("a") for kind in (Shell, ReadFile, WriteFile, Patch, OtherTool)]
    calls.append(McpTool("a", "a", {"a": [1, None]}))
    for kind, value in ((list[ToolCall], calls), (Scope, SCOPE)):
        adapter = TypeAdapter(kind)
        assert adapter.validate_json(adapter.dump_json(value)) == value
    assert len(set(map(describe, calls))) == len(calls)
