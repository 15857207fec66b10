"""Reads a `find` command line, which both runs commands and writes files."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from controllers.gate.text import HIDDEN_NAMES, SOME_NAMES

MAX_MATCHES = 1000

_LEADING_OPTION = re.compile(r"-[HLPEXdfsx]+|-O\d|--")
_RUNS = frozenset({"-exec", "-execdir", "-ok", "-okdir"})
_REPORTS = frozenset({"-fprint", "-fprint0", "-fprintf", "-fls"})
_NAME_TESTS = frozenset({"-name", "-iname"})
_PATH_TESTS = frozenset({"-path", "-ipath", "-wholename", "-regex", "-iregex"})
_OTHER_FILTERS = _PATH_TESTS | {"-empty", "-lname", "-prune"}
_EVERYTHING = ("*", HIDDEN_NAMES)  # Unlike a glob, find does not pass over `.git`.


@dataclass(frozen=True)
class Find:
    roots: tuple[str, ...]
    matches: tuple[str, ...]
    """Patterns that stand for the paths it may find."""
    commands: tuple[tuple[str, ...], ...]
    """What it runs, with `{}` still in place."""
    reports: tuple[str, ...]
    deletes: bool


def parse_find(args: Sequence[str]) -> Find:
    rest = list(dropwhile(_LEADING_OPTION.fullmatch, args))
    roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), rest))
    commands, reports, names = [], [], []
    primaries: list[str] = []
    words = iter(rest[len(roots) :])
    for word in words:
        if word in _RUNS:
            commands.append(tuple(takewhile(lambda word: word not in (";", "+"), words)))
        elif word in _REPORTS:
            reports.append(next(words, ""))
        elif word in _NAME_TESTS or word in _PATH_TESTS:
            name = next(words, "")
            if word in _PATH_TESTS:
                name = ".git" if re.search(r"\.git\b", name) else SOME_NAMES
            is_excluded = primaries[-1:] in (["!"], ["-not"])
            names += [] if is_excluded else [name]
        elif word == "-prune":
            names = names[:-1]
        primaries.append(word)
    leaves = names or ((SOME_NAMES,) if _OTHER_FILTERS.intersection(primaries) else _EVERYTHING)
    if len(roots) * len(leaves) > MAX_MATCHES:
        leaves = _EVERYTHING
    matches = tuple(posixpath.join(root, leaf) for root in roots or ["."] for leaf in leaves)
    return Find(
        tuple(roots), matches, tuple(filter(None, commands)), tuple(reports), "-delete" in primaries
    )
