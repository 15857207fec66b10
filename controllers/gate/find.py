"""Reads a `find` command line, which both runs commands and writes files."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import dropwhile, takewhile

from controllers.gate.text import HIDDEN_NAMES, SOME_NAMES

MAX_MATCHES = 1000
_MAX_TESTS = 50
_MAX_PATTERN_LENGTH = 256

_LEADING_OPTION = re.compile(r"-[HLPEXdfsx]+|-O\d|--")
_RUNS = frozenset({"-exec", "-execdir", "-ok", "-okdir"})
_REPORTS = frozenset({"-fprint", "-fprint0", "-fprintf", "-fls"})
_NAME_TESTS = frozenset({"-name", "-iname"})
_REGEX_TESTS = frozenset({"-regex", "-iregex"})
_PATH_TESTS = _REGEX_TESTS | {"-path", "-ipath", "-wholename"}
_OTHER_FILTERS = _PATH_TESTS | {"-empty", "-lname", "-prune"}
_EVERYTHING = ("*", HIDDEN_NAMES)  # Unlike a glob, find does not pass over `.git`.
_IN_GIT = """
    head orig_head config index index.lock packed-refs shallow description info info/exclude logs
    hooks hooks/pre-commit hooks/pre-push modules worktrees objects objects/pack
    objects/pack/pack-0.pack objects/pack/pack-0.idx refs refs/tags refs/remotes refs/heads
    refs/remotes/origin refs/heads/main refs/heads/master refs/heads/yard refs/stash
"""
_GIT_PATHS = ("./.git", *(f"./.git/{path}" for path in _IN_GIT.split()))


@dataclass(frozen=True)
class _Test:
    """A test of a name or path, such as `-name '*.py'`."""

    primary: str
    pattern: str

    @property
    def leaf(self) -> str:
        if self.primary in _NAME_TESTS:
            return self.pattern
        return ".git" if re.search(r"\.git\b", self.pattern) else SOME_NAMES

    def passes(self, path: str) -> bool:
        glob = self.pattern.lower()[:_MAX_PATTERN_LENGTH]
        if self.primary in _REGEX_TESTS:  # Near enough, and it cannot be made to backtrack.
            glob = glob.replace(".*", "*").replace("\\.", ".")
        return fnmatchcase(posixpath.basename(path) if self.primary in _NAME_TESTS else path, glob)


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
    commands, reports = [], []
    sought: list[_Test] = []
    negated: list[_Test] = []
    pruned: list[_Test] = []
    stays_on_top = False
    primaries: list[str] = []
    words = iter(rest[len(roots) :])
    for word in words:
        if word in _RUNS:
            commands.append(tuple(takewhile(lambda word: word not in (";", "+"), words)))
        elif word in _REPORTS:
            reports.append(next(words, ""))
        elif word in _NAME_TESTS or word in _PATH_TESTS:
            is_negated = primaries[-1:] in (["!"], ["-not"])
            (negated if is_negated else sought).append(_Test(word, next(words, "")))
        elif word == "-o" and primaries[-1:] == ["-prune"]:
            has_acted = bool(commands) or "-delete" in primaries
            first = 0 if primaries[-2:-1] == [")"] and not has_acted else -1
            pruned += sought[first:]
            del sought[first:]
        elif word == "-maxdepth":
            stays_on_top = next(words, "") in ("0", "1")
        primaries.append(word)
    last_branch = set(takewhile(lambda word: word != "-o", reversed(primaries)))
    if sought and not last_branch & (_NAME_TESTS | _OTHER_FILTERS):
        sought.append(_Test("-name", "*"))  # In `-name a -o -delete`, all but `a` goes.
    leaves = tuple(test.leaf for test in sought)
    if not (leaves or _OTHER_FILTERS.intersection(primaries)):
        leaves = _EVERYTHING
    else:
        within_reach = _GIT_PATHS[:1] if stays_on_top else _GIT_PATHS
        finds_git = _finds_any(within_reach, sought, negated, pruned)
        leaves = (*(leaves or [SOME_NAMES]), *([HIDDEN_NAMES] if finds_git else []))
    if len(roots) * len(leaves) > MAX_MATCHES:
        leaves = _EVERYTHING
    matches = tuple(posixpath.join(root, leaf) for root in roots or ["."] for leaf in leaves)
    return Find(
        tuple(roots), matches, tuple(filter(None, commands)), tuple(reports), "-delete" in primaries
    )


def _finds_any(
    paths: Sequence[str], sought: Sequence[_Test], negated: Sequence[_Test], pruned: Sequence[_Test]
) -> bool:
    """Whether it may find one of git's own paths, of which the first is the folder itself."""
    if len(sought) + len(negated) + len(pruned) > _MAX_TESTS:
        return True
    if any(test.passes(paths[0]) for test in pruned):
        return False
    # `-not -path './.git/*'` is meant to spare the folder too.
    spared = (*negated, *pruned)
    if any(test.primary in _PATH_TESTS and test.passes(f"{paths[0]}/*") for test in spared):
        return False
    return not sought or any(test.passes(path) for test in sought for path in paths)
