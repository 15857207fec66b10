"""Reads a command line by its program's entry in the table."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from controllers.gate.actions import Action, Inspect, Read, Write, does, unclear
from controllers.gate.command import Command
from controllers.gate.options import GIT, Arguments, Usage
from controllers.gate.text import UNKNOWN, folded
from schemas.policy import Kind, Program

_ANY_OPERANDS = "..."
_SWITCHED_OFF = ("false", "none")
_GIVES_PATTERN = "-e -f --regexp --file --expression --from-file"
_NAMES_A_FILE = re.compile(
    r"--[\w-]{0,30}(?:file|from|input|config|key|include|glob)[\w-]{0,30}|-[afgT]"
)
# As in `if=FILE`, `field=@FILE`, `file://FILE` and git's `HEAD:FILE`.
_BEFORE_A_PATH = re.compile(r"^(?:[\w-]+=)?(?:[@<]|fileb?://)?(?:[\w~^]*:(?!//))?")


class _Pattern:
    def __init__(self, text: str) -> None:
        words = text.split()
        self._options = [word.split("|") for word in words if word.startswith("-")]
        self._operands = [word.lower().split("|") for word in words if not word.startswith("-")]
        self.length = sum(word not in (_ANY_OPERANDS, "*") for word in words)
        self.has_operands = bool(self._operands)

    def matches(self, operands: Sequence[str], arguments: Arguments, args: Sequence[str]) -> bool:
        return _begins(operands, self._operands) and all(
            any(_is_given(option, arguments, args) for option in spellings)
            for spellings in self._options
        )

    def is_cancelled(self, arguments: Arguments) -> bool:
        return any(arguments.cancels(" ".join(spellings)) for spellings in self._options)


_pattern = lru_cache(maxsize=1024)(_Pattern)


def _begins(operands: Sequence[str], wanted: Sequence[list[str]]) -> bool:
    if not wanted:
        return True
    if wanted[0] == [_ANY_OPERANDS]:
        return any(_begins(operands[at:], wanted[1:]) for at in range(min(len(operands), 64)))
    return (
        bool(operands)
        and any(_fits(operands[0], word) for word in wanted[0])
        and _begins(operands[1:], wanted[1:])
    )


def _fits(word: str, pattern: str) -> bool:
    return fnmatchcase(word, pattern) if "*" in pattern else word == pattern


def _is_given(option: str, arguments: Arguments, args: Sequence[str]) -> bool:
    name, _, wanted = option.partition("=")
    if wanted:
        return any(_fits(folded(value), wanted) for value in arguments.values(name))
    if len(name) > 2 and name[1] != "-":  # A long option with one dash, as Go programs have.
        return name in args
    return arguments.has(name) and not any(it in _SWITCHED_OFF for it in arguments.values(name))


def listed_actions(command: Command, entry: Program) -> Iterator[Action]:
    if command.program == "git":
        before = GIT.parse(command.args)
        command = command.inside(*before.values("-C")).running(["git", *before.operands])
    arguments = Usage(f"{entry.valued} {entry.outputs}").parse(command.args)
    if _only_asks_about_it(command, entry, arguments):
        return
    yield from _files(command, entry, arguments)
    operands = [folded(word) for word in arguments.operands if not word.startswith("+")]
    patterns = [(kind, _pattern(text)) for kind, texts in entry.kinds.items() for text in texts]
    if operands[:1] == [UNKNOWN] and any(it.has_operands for _, it in patterns):
        yield unclear(f"{command.program}'s subcommand is not known yet")
    kinds = _kinds(patterns, operands, arguments, command.args) or [entry.otherwise]
    # An option that the table does not list may have a value, which would hide the subcommand.
    if entry.otherwise == "develop" and len(operands) > 1 and command.args[0].startswith("-"):
        kinds += _kinds(patterns, operands[1:], arguments, command.args)
    for kind in kinds:
        yield does("develop" if kind == "waiting" and command.timed else kind, command)


def _kinds(
    patterns: Sequence[tuple[Kind, _Pattern]],
    operands: Sequence[str],
    arguments: Arguments,
    args: Sequence[str],
) -> list[Kind]:
    """Those of the longest patterns that match."""
    matched = [
        (it.length, kind)
        for kind, it in patterns
        if it.matches(operands, arguments, args)
        and not (kind == "develop" and it.is_cancelled(arguments))
    ]
    longest = max((length for length, _ in matched), default=0)
    return [kind for length, kind in matched if length == longest]


def _only_asks_about_it(command: Command, entry: Program, arguments: Arguments) -> bool:
    match command.args:
        case ("--version",):
            return True
        case ():
            return command.program == "git"  # Its own options have been set aside.
        case (_, "-h") if command.program == "git":
            return True
        case ("-h" | "-v" | "-V" | "-help" | "-version",):
            return bool(entry.kinds)  # For `shutdown` and its like, `-h` is not help.
    return command.args[-1] == "--help" and arguments.options == (("--help", ""),)


def _files(command: Command, entry: Program, arguments: Arguments) -> Iterator[Action]:
    outputs = arguments.values(entry.outputs)
    yield from (Write(command.path(path)) for path in outputs if path != "-")
    yield from reads(
        command, [it for name, it in arguments.options if _NAMES_A_FILE.fullmatch(name)]
    )
    operands = arguments.operands
    match entry.operands:
        case "named":
            yield from (Inspect(command.path(word)) for word in operands)
        case "searched":
            has_pattern = any(arguments.values(_GIVES_PATTERN)) or "--files" in command.args
            yield from reads(command, operands[not has_pattern :])
        case "read":
            yield from reads(command, operands)
        case "written":
            yield from reads(command, operands)
            yield from (Write(command.path(word)) for word in operands)


def reads(command: Command, words: Sequence[str]) -> list[Action]:
    """Any word may name a file, unless it is an address."""
    paths = (_BEFORE_A_PATH.sub("", word, count=1) for word in dict.fromkeys(words))
    return [Read(command.path(command.with_home(it))) for it in paths if it and "://" not in it]
