from dataclasses import replace

import pytest

from controllers.gate import Shell, judge
from schemas.policy import PolicySpec
from tests.controllers.gate.cases import SCOPE


@pytest.fixture(scope="session")
def gate():
    """Judges a tool call, or a shell command given as text. Keywords change the scope."""

    def verdict(call, policy=None, **scope):
        call = Shell(call) if isinstance(call, str) else call
        return judge(call, replace(SCOPE, **scope), PolicySpec(**policy or {}))

    return verdict
