"""Judges one tool call."""

from collections.abc import Iterator
from typing import assert_never

from controllers.gate import entries, shell
from controllers.gate.actions import Unclear, Write
from controllers.gate.calls import OtherTool, ReadFile, Scope, Shell, ToolCall, Verdict, WriteFile
from controllers.gate.command import Command, Opaque, Output
from controllers.gate.places import with_home
from controllers.gate.programs import Classifier
from controllers.gate.rules import ALLOWED, Rules
from controllers.gate.text import absolute, shown
from schemas.policy import PolicySpec

_STRICTNESS = ("allow", "ask", "deny")


def judge(call: ToolCall, scope: Scope, policy: PolicySpec) -> Verdict:
    """The strictest verdict on anything the call would do; the earliest, among equals.

    Never raises, and may be called from several threads at once.
    """
    try:
        objections = (verdict for verdict in _verdicts(call, scope, policy) if verdict != ALLOWED)
        return max(objections, key=lambda v: _STRICTNESS.index(v.decision), default=ALLOWED)
    except Exception as error:
        reason = f"The gate failed on this call ({type(error).__name__}). Try a simpler form of it."
        return Verdict("deny", "gate-error", reason)


def _verdicts(call: ToolCall, scope: Scope, policy: PolicySpec) -> Iterator[Verdict]:
    match call:
        case Shell(text):
            yield from _shell_verdicts(text, scope, policy)
        case WriteFile(path):
            write = Write(absolute(with_home(path, scope.home), scope.cwd))
            yield Rules(scope, policy).verdict(write)
        case ReadFile():
            yield ALLOWED
        case OtherTool(name):
            reason = f"The gate does not know the tool {shown(name)}. Use the shell or file tools"
            yield Verdict("ask", "unknown-tool", f"{reason}, or wait for a person to approve it.")
        case _:
            assert_never(call)


def _shell_verdicts(text: str, scope: Scope, policy: PolicySpec) -> Iterator[Verdict]:
    rules, classifier = Rules(scope, policy), Classifier(scope)
    env = {"HOME": scope.home, "TMPDIR": scope.scratch[0] if scope.scratch else "/tmp"}
    for step in shell.read(text, scope.cwd, env, scope.workspace):
        match step:
            case Command():
                for action in classifier.actions(step):
                    yield entries.lifted(rules.verdict(action), step, policy)
                yield from entries.objections(step, policy)
            case Output(path):
                # The shell opens the file, so allowing the program does not allow this.
                yield rules.verdict(Write(path))
            case Opaque(what, command):
                verdict = rules.verdict(Unclear(what))
                yield entries.lifted(verdict, command, policy) if command else verdict
