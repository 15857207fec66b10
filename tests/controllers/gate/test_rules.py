"""Each rule against its part of the corpus."""

import pytest

from tests.controllers.gate.cases import CASES


@pytest.mark.parametrize("rule", sorted({case.rule for case in CASES}))
def test_commands_meet_their_rule(gate, rule):
    verdicts = {case: gate(case.command) for case in CASES if case.rule == rule}
    misses = [
        f"{case.command!r}: {it.decision}, {it.rule}"
        for case, it in verdicts.items()
        if (it.decision, it.rule) != (case.decision, rule)
    ]
    assert not misses, "\n".join(misses)


def test_no_command_is_listed_twice():
    assert len({case.command for case in CASES}) == len(CASES)
