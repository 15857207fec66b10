"""Runs the `tests` that a Policy carries."""

from collections.abc import Iterator

from controllers import gate
from reconciler.specs.load import Declared
from schemas.errors import Problem
from schemas.policy import Policy

_SCOPE = gate.Scope(workspace="/workspace", cwd="/workspace", branch="yard/work", home="/home/seat")


def failures(declared: Declared) -> Iterator[Problem]:
    if not isinstance(policy := declared.object, Policy):
        return
    for position, test in enumerate(policy.spec.tests):
        verdict = gate.judge(gate.Shell(test.command), _SCOPE, policy.spec)
        if verdict.decision != test.expect:
            cause = (
                f"expects {test.expect} for {test.command!r:.80}, "
                f"but the decision is {verdict.decision} (rule {verdict.rule})"
            )
            fix = "change the rules or the test; `yard gate check --policy` explains a decision"
            yield declared.problem(("spec", "tests", position), cause, fix)
