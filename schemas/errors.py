"""Errors meant for the operator. Standard library only: the command line imports it."""

from collections.abc import Iterable
from typing import NamedTuple


class Problem(NamedTuple):
    cause: str
    fix: str = ""
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        return f"{self.place}{self.cause}"

    @property
    def place(self) -> str:
        return self.file and (f"{self.file}:{self.line}: " if self.line else f"{self.file}: ")


class Refusal(Exception):
    """Bad input, not a bug. It says what is wrong, the fix, and what state things are in."""

    def __init__(self, problems: Iterable[Problem], outcome: str = "") -> None:
        self.problems = sorted(problems, key=lambda problem: (problem.file, problem.line))
        self.outcome = outcome
        super().__init__("; ".join(map(str, self.problems)))

    def as_json(self) -> dict[str, object]:
        problems = [problem._asdict() for problem in self.problems]
        return {"problems": problems, "outcome": self.outcome}


def refusal(cause: str, fix: str = "") -> Refusal:
    return Refusal([Problem(cause, fix)])


def closest(word: str, choices: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    folded = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower().replace("_", ""), folded, n=1)
    return folded[matches[0]] if matches else None
