"""Policy: what the gate lets a seat do."""

import hashlib
from typing import Any, ClassVar, Literal, get_args

import rfc8785
from pydantic import field_validator

from schemas.base import Filled, Model, Name
from schemas.objects import Object
from schemas.sandbox import SandboxSpec, SharedPath

Decision = Literal["allow", "ask", "deny"]
STRICTNESS: tuple[Decision, ...] = get_args(Decision)
"""From the loosest to the strictest."""

_Allowed = Literal["develop", "install", "network-read", "workspace-script", "forge-propose"]
_Asked = Literal[
    "unknown-program",
    "unknown-tool",
    "global-install",
    "publish",
    "upload",
    "forge-change",
    "remote-change",
    "remote-shell",
    "database-write",
    "container",
    "system",
    "kill",
    "permissions",
    "inline-code",
    "git-discard",
    "git-history",
    "git-remote",
    "hook-bypass",
]
_AlwaysAsked = Literal[
    "opaque", "git-internals", "credential", "privilege", "download-and-run", "workspace-removal"
]
_Denied = Literal["waiting"]
_DeniedOrAsked = Literal["outside-write", "disk"]
_AlwaysDenied = Literal["protected-ref", "force-push", "merge", "yard-control"]
Kind = Literal[_Allowed, _Asked, _AlwaysAsked, _Denied, _DeniedOrAsked, _AlwaysDenied]
"""A kind of action. It is also the name of the rule that a verdict cites."""

_GROUPS: tuple[tuple[object, Decision, Decision], ...] = (
    (_Allowed, "allow", "allow"),
    (_Asked, "ask", "allow"),
    (_AlwaysAsked, "ask", "ask"),
    (_Denied, "deny", "allow"),
    (_DeniedOrAsked, "deny", "ask"),
    (_AlwaysDenied, "deny", "deny"),
)
DEFAULTS: dict[Kind, Decision] = {k: usual for kinds, usual, _ in _GROUPS for k in get_args(kinds)}
FLOOR: dict[Kind, Decision] = {k: floor for kinds, _, floor in _GROUPS for k in get_args(kinds)}


class Program(Model):
    """What a program's command lines do. The built-in table has the same shape."""

    kinds: dict[Kind, tuple[Filled, ...]] = {}
    """Patterns for each kind of action, such as `db drop|reset --force`. Plain words match the
    leading operands, `...` skips operands, and options match anywhere. The longest pattern wins."""
    otherwise: Kind = "develop"
    """The kind of a command line that matches no pattern."""
    valued: str = ""
    """The options that take a value, separated by spaces."""
    outputs: str = ""
    """The options that name a file or folder that it writes, separated by spaces."""
    operands: Literal["read", "searched", "written", "named", "text"] = "read"
    """What its operands are: files that it reads; a pattern and then such files; files that it
    rewrites; paths that it does not open; or not paths at all."""


class Overlay(Model):
    """Further rules that can only tighten. Nothing else in the Policy lifts them."""

    name: Name
    """What a refusal calls it."""
    protected_branches: tuple[Filled, ...] = ()
    """Further branch patterns that seats may not move."""
    ask: tuple[Filled, ...] = ()
    """Commands, by their first words, that only a person may allow."""
    deny: tuple[Filled, ...] = ()
    """Commands, by their first words, that are always refused."""
    decisions: dict[Kind, Literal["ask", "deny"]] = {}
    """The loosest decision that each kind of action may get."""


class Expectation(Model):
    """What the Policy must decide, for a sandboxed seat in its own clone."""

    command: Filled
    """A shell command. It is classified, never run."""
    expect: Decision
    """The decision that it must get."""


class PolicySpec(Model):
    """Changes to the built-in rules. Where several rules match, the strictest wins."""

    protected_branches: tuple[Filled, ...] = ()
    """Branch patterns that seats may not move, beside main, master and each Repo's branch."""
    allow: tuple[Filled, ...] = ()
    """Commands, by their first words, to let through where the built-in rules would ask."""
    ask: tuple[Filled, ...] = ()
    """Commands, by their first words, that only a person may allow."""
    deny: tuple[Filled, ...] = ()
    """Commands, by their first words, that are always refused."""
    writable_paths: tuple[SharedPath, ...] = ()
    """Absolute or `~/` folders that seats may write, beside their clone."""
    decisions: dict[Kind, Decision] = {}
    """The decision for a whole kind of action, in place of its default. Some have a floor."""
    programs: dict[Filled, Program] = {}
    """Programs to add to the table, by their names, separated by spaces. For a program that is
    built in, both entries apply."""
    overlays: tuple[Overlay, ...] = ()
    """Further sets of rules, which can only tighten."""
    sandbox: SandboxSpec = SandboxSpec()
    """What the sandbox lets through."""
    tests: tuple[Expectation, ...] = ()
    """Commands and their decisions, which `validate`, `diff` and `apply` check."""

    @field_validator("decisions")
    @classmethod
    def _above_the_floor(cls, decisions: dict[Kind, Decision]) -> dict[Kind, Decision]:
        if too_loose := [
            f"{kind} can be no looser than {FLOOR[kind]}"
            for kind, decision in decisions.items()
            if STRICTNESS.index(decision) < STRICTNESS.index(FLOOR[kind])
        ]:
            raise ValueError(f"is below the floor: {'; '.join(too_loose)}")
        return decisions

    @property
    def sha256(self) -> str:
        """Identifies the rules. Defaults are left out, so that a new field changes no hash."""
        rules = self.model_dump(mode="json", exclude={"tests"}, exclude_defaults=True)
        return hashlib.sha256(rfc8785.dumps(_unordered(rules))).hexdigest()


def _unordered(value: Any) -> Any:
    """Every list in a Policy is a set."""
    if isinstance(value, dict):
        return {key: _unordered(item) for key, item in value.items()}
    if isinstance(value, list):
        by_text = {rfc8785.dumps(item): item for item in map(_unordered, value)}
        return [by_text[text] for text in sorted(by_text)]
    return value


class Policy(Object):
    """Rules for the gate, which judges every tool call. Every field is optional."""

    plural: ClassVar[str] = "policies"

    kind: Literal["Policy"] = "Policy"
    """What the document declares."""
    spec: PolicySpec = PolicySpec()
