"""What the gate is asked, and what it answers."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from schemas.policy import STRICTNESS, Decision

Authority = Literal["floor", "default", "policy", "overlay"]


@dataclass(frozen=True)
class Shell:
    command: str
    type: Literal["shell"] = "shell"


@dataclass(frozen=True)
class ReadFile:
    path: str
    type: Literal["read"] = "read"


@dataclass(frozen=True)
class WriteFile:
    path: str
    type: Literal["write"] = "write"


@dataclass(frozen=True)
class Patch:
    """A unified diff, or the `*** Begin Patch` format."""

    text: str
    type: Literal["patch"] = "patch"


@dataclass(frozen=True)
class McpTool:
    server: str
    name: str
    arguments: Mapping[str, JsonValue]
    type: Literal["mcp"] = "mcp"


@dataclass(frozen=True)
class OtherTool:
    name: str
    type: Literal["other"] = "other"


ToolCall = Annotated[
    Shell | ReadFile | WriteFile | Patch | McpTool | OtherTool, Field(discriminator="type")
]


def describe(call: ToolCall) -> str:
    """The exact text that a person approves."""
    match call:
        case Shell(command):
            return command
        case ReadFile(path):
            return f"read {path}"
        case WriteFile(path):
            return f"write {path}"
        case Patch(text):
            return f"patch\n{text}"
        case McpTool(server, name, arguments):
            return f"mcp {server} {name} {json.dumps(dict(arguments), sort_keys=True)}"
        case OtherTool(name):
            return f"tool {name}"


def _unchanged(path: str) -> str:
    return path


@dataclass(frozen=True)
class Scope:
    """Where a seat stands. `workspace`, `scratch` and the homes arrive with symlinks resolved."""

    workspace: str
    cwd: str
    branch: str
    home: str
    base_branch: str = ""
    scratch: tuple[str, ...] = ()
    """Further writable folders. The first is taken to be the seat's `$TMPDIR`."""
    readable: tuple[str, ...] = ()
    """What the seat may read inside yard's home, such as its brief."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Inherited variables whose values are no secret, such as `VIRTUAL_ENV`."""
    sandboxed: bool = True
    declared: tuple[str, ...] = ()
    """The Repo's setup and check scripts."""
    other_homes: tuple[str, ...] = ()
    """The operator's real home, and then yard's own. Without them, `home` is a person's."""
    resolve: Annotated[Callable[[str], str], Field(exclude=True)] = _unchanged
    """Follows the symlinks in an absolute path, which the gate cannot do by itself."""


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    rule: str
    """A stable kebab-case id."""
    reason: str
    """Written for the agent: what is wrong, and what it may do instead."""
    authority: Authority = "default"


def strictest(*verdicts: Verdict) -> Verdict:
    """The earliest, among equals."""
    return max(verdicts, key=lambda verdict: STRICTNESS.index(verdict.decision))
