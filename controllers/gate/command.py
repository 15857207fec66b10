"""What reading a script yields: the steps that it would take."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

from controllers.gate.text import UNKNOWN, absolute, folded, with_home

LoopKind = Literal["for", "while"]

_MAX_NAME_LENGTH = 255
# As in `python3.12`, `gcc-13`, `prettier@3`, `mkfs.ext4` and `git.exe`.
_VARIANT = re.compile(r"^(python|pypy|pip|sqlite|lua|php)[\d.]+$|^(mkfs)\..*|-[\d.]+$|\b@.*|\.exe$")


def program_name(word: str) -> str:
    # Folded, because macOS runs git for `GIT`.
    return _VARIANT.sub(r"\1\2", folded(word.rpartition("/")[2][:_MAX_NAME_LENGTH]))


@dataclass(frozen=True)
class Command:
    """A simple command, expanded. Any of its strings may hold `UNKNOWN`."""

    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str]
    stdin: str
    loop: LoopKind | None = None
    """The least bounded loop that it is in."""
    timed: bool = False
    """Whether `timeout` will end it."""
    from_project: bool = False
    """Whether a runner such as `uv run` finds it among the project's own programs."""

    @cached_property
    def program(self) -> str:
        return program_name(self.argv[0])

    @property
    def args(self) -> tuple[str, ...]:
        return self.argv[1:]

    def path(self, word: str) -> str:
        return absolute(word, self.cwd)

    def with_home(self, word: str) -> str:
        """For programs that expand `~` themselves."""
        return with_home(word, self.env.get("HOME", UNKNOWN))

    def running(self, argv: Sequence[str]) -> Self:
        return replace(self, argv=tuple(argv))

    def inside(self, *folders: str) -> Self:
        """The same command after changing to each folder in turn."""
        cwd = self.cwd
        for folder in folders:
            cwd = absolute(folder, cwd)
        return replace(self, cwd=cwd)


@dataclass(frozen=True)
class Input:
    """A redirect from a file."""

    path: str


@dataclass(frozen=True)
class Output:
    """A redirect into a file."""

    path: str


@dataclass(frozen=True)
class Opaque:
    """Something that would run but cannot be read."""

    what: str
    command: Command | None = None
    """The command responsible, which a Policy may allow."""


Step = Command | Input | Output | Opaque


@dataclass(frozen=True)
class Script:
    """Shell text that a command runs."""

    text: str
    runner: Command
    arguments: tuple[str, ...] = ()


Inner = Command | Script | Opaque
"""What a wrapper may hold."""
