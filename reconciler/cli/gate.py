"""Asking the gate what it would decide."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reconciler.cli import files, output
from schemas.errors import Refusal, refusal

if TYPE_CHECKING:
    from controllers.gate import Verdict
    from schemas.policy import PolicySpec

_COLOURS = {"allow": "green", "ask": "yellow", "deny": "red"}


@click.group()
def gate() -> None:
    """Ask the gate what it would decide.

    \b
    Example:
      yard gate check 'git push origin main'
    """


@gate.command()
@click.argument("command", required=False)
@click.option("--batch", is_flag=True, help="Read JSON Lines with `command`, and answer each.")
@click.option("--workspace", metavar="DIR", default=".", help="The seat's clone. Default: here.")
@click.option("--branch", default="yard/work", help="The branch that it has checked out.")
@click.option("--home", metavar="DIR", default="~", help="Its home folder. Default: yours.")
@click.option("--policy", metavar="FILE|NAME", help="A file with one Policy, or a stored one.")
@click.option("--sandbox/--no-sandbox", default=True, help="Whether it is sandboxed (the default).")
@output.formats()
def check(
    command: str | None,
    batch: bool,
    workspace: str,
    branch: str,
    home: str,
    policy: str | None,
    sandbox: bool,
    format: str,
) -> int:
    """Explain the decision on a shell command, without running it. Exits 0 if allowed, else 1.

    It needs no daemon, and the folders need not exist.

    \b
    Example:
      yard gate check 'rm -rf build && git push --force'
      yard gate check --batch --policy specs/policy.yaml < commands.jsonl
    """
    if batch == (command is not None):
        raise click.UsageError("Give one quoted command, or --batch.")
    from controllers.gate import Scope, Shell, judge

    clone, rules = _absolute(workspace), _policy(policy)
    scope = Scope(clone, clone, branch, _absolute(home), sandboxed=sandbox)
    if command is None:
        for line in sys.stdin.buffer:
            answer = _answer(line, lambda text: judge(Shell(text), scope, rules))
            output.show_json(vars(answer), one_line=True)
        return 0
    verdict = judge(Shell(command), scope, rules)
    if format == "json":
        output.show_json(vars(verdict))
    else:
        heading = f"{verdict.decision} (rule {verdict.rule}, authority {verdict.authority})"
        output.show(heading, fg=_COLOURS[verdict.decision])
        output.show(verdict.reason)
    return int(verdict.decision != "allow")


def _absolute(folder: str) -> str:
    """Symlinks are left alone, so that the answer is the same on any machine."""
    return os.path.normpath(Path(folder).expanduser().absolute())


def _answer(line: bytes, decide: Callable[[str], "Verdict"]) -> "Verdict":
    from controllers.gate import Verdict

    try:
        request = json.loads(line)
    except (ValueError, RecursionError):
        request = None
    if isinstance(request, dict) and isinstance(command := request.get("command"), str):
        return decide(command)
    return Verdict("deny", "malformed", "The line is not a JSON object with a `command`.", "floor")


def _policy(given: str | None) -> "PolicySpec":
    from schemas.policy import Policy, PolicySpec

    if not given:
        return PolicySpec()
    if not (Path(given).is_file() or "/" in given or given.endswith((".yaml", ".yml", ".json"))):
        from reconciler.cli.client import Client
        from schemas import api

        stored = Client().call(api.LIST({"kind": "Policy", "names": [given]}))
        return PolicySpec.model_validate(stored["items"][0]["spec"])
    from reconciler.specs.load import from_files

    specs = from_files(files.read((given,)))
    if specs.problems:
        raise Refusal(specs.problems)
    found = [it.object.spec for it in specs.declared.values() if isinstance(it.object, Policy)]
    if len(found) != 1:
        raise refusal(f"{given} declares {len(found)} policies", "give a file with exactly one")
    return found[0]
