from dataclasses import replace

import pytest

from controllers.gate import Scope, Shell, judge
from schemas.policy import PolicySpec

SCOPE = Scope(
    workspace="/yard/seats/dev",
    cwd="/yard/seats/dev",
    branch="yard/fix",
    home="/home/ada",
    base_branch="trunk",
    scratch=("/yard/scratch/dev",),
)


@pytest.fixture(scope="session")
def gate():
    """Judges a tool call, or a shell command given as text. Keywords change the scope."""

    def verdict(call, policy=None, **scope):
        call = Shell(call) if isinstance(call, str) else call
        return judge(call, replace(SCOPE, **scope), PolicySpec(**policy or {}))

    return verdict
