"""Splits arguments into options and operands, as getopt_long does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Arguments:
    options: tuple[tuple[str, str], ...]
    """Name and value, in order. A switch has the empty value."""
    operands: tuple[str, ...]
    before_dashes: tuple[str, ...]
    """The operands that precede `--`."""

    def has(self, names: str) -> bool:
        """Whether any of the space-separated options was given, in full or abbreviated."""
        return any(_spells(given, name) for given, _ in self.options for name in names.split())

    def cancels(self, names: str) -> bool:
        """Whether the `--no-` form of any of the options was given, in whatever order."""
        return self.has(" ".join(f"--no-{name[2:]}" for name in names.split() if name[1:2] == "-"))

    def keeps(self, names: str) -> bool:
        """Like `has`, for an option that makes a command harmless and so must be certain."""
        return self.has(names) and not self.cancels(names)

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.options if name in wanted]


@dataclass(frozen=True)
class Usage:
    """As much of a program's usage as it takes to find its operands. Names are space-separated."""

    valued: str = ""
    """Options that take a value, attached or as the next word."""
    switches: str = ""
    """Options whose value, if any, is attached; and those that look like a valued one cut short."""
    options_first: bool = False
    """The first operand ends the options, as it does when the operands are another command."""

    def parse(self, args: Sequence[str]) -> Arguments:
        options: list[tuple[str, str]] = []
        operands: list[str] = []
        words = iter(args)
        for word in words:
            if word == "--":
                break
            if word.startswith("--"):
                options.append(self._long(word, words))
            elif word.startswith("-") and word != "-":
                options.extend(self._cluster(word, words))
            else:
                operands.append(word)
                if self.options_first:
                    operands.extend(words)
        return Arguments(tuple(options), (*operands, *words), tuple(operands))

    def _long(self, word: str, words: Iterator[str]) -> tuple[str, str]:
        given, equals, value = word.partition("=")
        meant = [name for name in self.valued.split() if _spells(given, name)]
        if not meant or given in self.switches.split():
            return given, value
        return min(meant, key=len), value if equals else next(words, "")

    def _cluster(self, word: str, words: Iterator[str]) -> Iterator[tuple[str, str]]:
        valued, switches = self.valued.split(), self.switches.split()
        seen = set()
        for end, letter in enumerate(word[1:], start=2):
            name = f"-{letter}"
            if name in valued or name in switches:
                yield name, word[end:] or (next(words, "") if name in valued else "")
                return
            if name not in seen:
                seen.add(name)
                yield name, ""


def _spells(given: str, name: str) -> bool:
    return given == name or (len(given) > 2 and given.startswith("--") and name.startswith(given))


GIT = Usage(
    "-C -c --git-dir --work-tree --namespace --config-env --attr-source", options_first=True
)
"""The options that come before git's subcommand."""
