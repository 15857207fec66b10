"""Programs that act on this machine, and are harmless or not by the values of their arguments."""

import re
from collections.abc import Iterator

from controllers.gate.actions import Action, Finding, Read, Write, does
from controllers.gate.command import Command
from controllers.gate.options import Usage
from controllers.gate.text import SECRET, is_secret_name

MAX_SLEEP_SECONDS = 60
_MAX_SLEEP_BY_LOOP = {None: MAX_SLEEP_SECONDS, "for": 5, "while": -1}
_DURATION = re.compile(r"(\d++(?:\.\d*+)?|\.\d++)([smhd]?)")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_YARD_REFERENCE = ("--version", "--help", "-h", "explain", "schema", "validate")


def _sleep(command: Command) -> Iterator[Action]:
    durations = [_DURATION.fullmatch(word) for word in command.args]
    seconds = sum(float(it[1]) * _SECONDS[it[2]] for it in durations if it)
    loop = None if command.timed else command.loop
    if seconds > _MAX_SLEEP_BY_LOOP[loop] or any(it.startswith("inf") for it in command.args):
        yield does("waiting", command)


def _kill(command: Command) -> Iterator[Action]:
    """A shell's own jobs are its to stop."""
    args = command.args
    if args[:1] in (("-0",), ("-l",), ("-L",)):
        return
    signal_words = 2 if args[:1] in (("-s",), ("-n",)) else len(args) > 1 and args[0][:1] == "-"
    if not all(target.startswith("%") for target in args[signal_words:]):
        yield does("kill", command)


def _print(command: Command) -> Iterator[Action]:
    if any(SECRET in word for word in command.args):
        yield Finding("credential", "printing that variable")


def _printenv(command: Command) -> Iterator[Action]:
    if any(map(is_secret_name, command.args)):
        yield does("credential", command)


def _view(command: Command) -> Iterator[Action]:
    """To other programs, this word is as likely to name a package or a test as a file."""
    if any(word.rpartition("/")[2] == "credentials" for word in command.args):
        yield does("credential", command)


def _mounts(command: Command) -> Iterator[Action]:
    """A container writes what is mounted into it, beyond the reach of any sandbox."""
    if not {"run", "create"}.intersection(command.args):
        return
    for mount in Usage("-v --volume --mount").parse(command.args).values("-v --volume --mount"):
        if source := re.search(r"(?:^|\b(?:source|src)=)([/.~\0][^:,]*)", mount):
            path = command.path(command.with_home(source[1]))
            yield Read(path)
            yield Write(path)


def _yard(command: Command) -> Iterator[Action]:
    is_errand = command.args[:2] == ("seat", "send") or command.args[:2] == ("heavy", "--")
    if command.program == "yard" and is_errand:
        return
    if not command.args or command.args[0] not in _YARD_REFERENCE:
        yield does("yard-control", command)


HOST_PROGRAMS = {
    **dict.fromkeys(("echo", "printf"), _print),
    **dict.fromkeys(("docker", "podman", "nerdctl"), _mounts),
    **dict.fromkeys(("yard", "yard_launcher", "yard-reconciler", "reconciler"), _yard),
    **dict.fromkeys(("cat", "head", "tail", "less", "more", "strings"), _view),
    "kill": _kill,
    "printenv": _printenv,
    "sleep": _sleep,
}
