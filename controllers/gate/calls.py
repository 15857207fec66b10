"""What the gate is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Decision = Literal["allow", "ask", "deny"]


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class ReadFile:
    path: str


@dataclass(frozen=True)
class WriteFile:
    path: str


@dataclass(frozen=True)
class OtherTool:
    name: str


ToolCall = Shell | ReadFile | WriteFile | OtherTool


def _unchanged(path: str) -> str:
    return path


@dataclass(frozen=True)
class Scope:
    """Where a seat stands. `workspace`, `home` and `scratch` arrive with symlinks resolved."""

    workspace: str
    cwd: str
    branch: str
    home: str
    base_branch: str = ""
    scratch: tuple[str, ...] = ()
    """Further writable folders. The first is taken to be the seat's `$TMPDIR`."""
    resolve: Callable[[str], str] = _unchanged
    """Follows the symlinks in an absolute path, which the gate cannot do by itself."""


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    rule: str
    """A stable kebab-case id."""
    reason: str
    """Written for the agent: what is wrong, and what it may do instead."""
