"""What reading a script yields: the steps that it would take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from controllers.gate.text import absolute, folded


@dataclass(frozen=True)
class Command:
    """A simple command, expanded. Any of its strings may hold `UNKNOWN`."""

    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str]
    stdin: str

    @property
    def program(self) -> str:
        # Folded, because macOS runs git for `GIT`.
        return folded(self.argv[0].rpartition("/")[2])

    @property
    def args(self) -> tuple[str, ...]:
        return self.argv[1:]

    def path(self, word: str) -> str:
        return absolute(word, self.cwd)

    def running(self, argv: Sequence[str]) -> Self:
        return replace(self, argv=tuple(argv))

    def inside(self, *folders: str) -> Self:
        """The same command after changing to each folder in turn."""
        cwd = self.cwd
        for folder in folders:
            cwd = absolute(folder, cwd)
        return replace(self, cwd=cwd)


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


Step = Command | Output | Opaque
