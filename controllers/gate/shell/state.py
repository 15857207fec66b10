"""What is known about a shell at one point in a script."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from controllers.gate.shell.syntax import Node
from controllers.gate.text import SECRET, UNKNOWN, absolute, collapsed, is_secret_name

MAX_STATES = 8

# Their values differ from run to run, but one number is as harmless as another.
_NUMERIC = frozenset({"$", "?", "#", "RANDOM", "PPID", "BASHPID", "UID", "SECONDS"})


@dataclass(frozen=True)
class State:
    cwd: str
    variables: Mapping[str, str]
    exported: frozenset[str]
    arguments: tuple[str, ...] = (UNKNOWN,)
    functions: Mapping[str, Node] = field(default_factory=dict)
    local_names: frozenset[str] = frozenset()
    pushed_folders: tuple[str, ...] = ()
    stdin: str = UNKNOWN
    arrays: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Those whose elements can be listed. Any other change to the variable takes it out."""

    @classmethod
    def starting(cls, cwd: str, env: Mapping[str, str]) -> Self:
        return cls(cwd, {**env, "PWD": cwd}, frozenset(env))

    def value(self, name: str) -> str:
        if name in ("@", "*"):
            return " ".join(self.arguments)
        if name.isdecimal():
            return self._argument(int(name[:9]))
        if name in self.variables:
            return self.variables[name]
        if name == "!":
            return "%1"  # One of this shell's own jobs, as `kill` would take it.
        return "0" if name in _NUMERIC else SECRET if is_secret_name(name) else UNKNOWN

    def elements(self, name: str) -> tuple[str, ...]:
        return self.arrays.get(name, (UNKNOWN,))

    def env(self) -> dict[str, str]:
        return {name: self.value(name) for name in self.exported}

    def assigning(self, values: Mapping[str, str]) -> Self:
        arrays = {name: it for name, it in self.arrays.items() if name not in values}
        return replace(self, variables={**self.variables, **values}, arrays=arrays)

    def assigning_array(self, name: str, elements: Iterable[str]) -> Self:
        return replace(self.forgetting([name]), arrays={**self.arrays, name: tuple(elements)})

    def forgetting(self, names: Iterable[str]) -> Self:
        return self.assigning(dict.fromkeys(names, UNKNOWN))

    def exporting(self, names: Iterable[str]) -> Self:
        return replace(self, exported=self.exported.union(names))

    def entering(self, folder: str) -> Self:
        cwd = collapsed(absolute(folder, self.cwd))
        return replace(self, cwd=cwd).assigning({"PWD": cwd, "OLDPWD": self.cwd})

    def _argument(self, position: int) -> str:
        # An unknown word may be any number of arguments, which displaces all that follow.
        if position == 0 or UNKNOWN in self.arguments[:position] or SECRET in self.arguments:
            return UNKNOWN
        return self.arguments[position - 1] if position <= len(self.arguments) else ""


def distinct(states: Iterable[State]) -> list[State]:
    """The different states among these, or one blurred state if there are too many to follow."""
    kept: list[State] = []
    for state in states:
        if state not in kept:
            kept.append(state)
    return kept if len(kept) <= MAX_STATES else [blurred(kept)]


def blurred(states: Sequence[State]) -> State:
    """One state that knows only what all of these agree on."""
    names = {name for state in states for name in state.variables}
    return State(
        cwd=_agreed({state.cwd for state in states}),
        variables={name: _agreed({state.value(name) for state in states}) for name in names},
        exported=frozenset(name for state in states for name in state.exported),
        arguments=states[0].arguments if len({s.arguments for s in states}) == 1 else (UNKNOWN,),
        functions={name: body for state in states for name, body in state.functions.items()},
        local_names=frozenset(name for state in states for name in state.local_names),
        pushed_folders=(UNKNOWN,) * max(len(state.pushed_folders) for state in states),
        stdin=_agreed({state.stdin for state in states}),
        arrays={
            name: elements
            for name, elements in states[0].arrays.items()
            if all(state.elements(name) == elements for state in states)
        },
    )


def _agreed(values: set[str]) -> str:
    return values.pop() if len(values) == 1 else UNKNOWN
