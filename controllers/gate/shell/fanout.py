"""The wrappers that run a command once for each of many inputs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from controllers.gate.command import Command, Inner, Script
from controllers.gate.find import parse_find
from controllers.gate.options import Usage
from controllers.gate.text import HIDDEN_NAMES, SOME_NAMES, UNKNOWN

_XARGS = Usage(
    "-a -d -E -I -J -L -n -P -R -S -s --arg-file --delimiter --max-args --max-procs --max-chars",
    switches="-i -l -e --replace",
    options_first=True,
)


def xargs(command: Command) -> Iterator[Inner]:
    arguments = _XARGS.parse(command.args)
    argv = arguments.operands or ("echo",)
    text = UNKNOWN if arguments.has("-a --arg-file") else command.stdin
    # xargs has quoting of its own.
    items = [UNKNOWN] if re.search(r"""['"\\]""", text) else text.split()
    command = replace(command, stdin=UNKNOWN)
    if marks := arguments.values("-I -J -i --replace"):
        for item in dict.fromkeys([*items, *text.strip().splitlines()]):
            yield command.running([word.replace(marks[-1] or "{}", item) for word in argv])
    else:
        yield command.running([*argv, *items])


def parallel(command: Command) -> Iterator[Inner]:
    words = iter(Usage("-j -n -P --jobs", options_first=True).parse(command.args).operands)
    template = " ".join(takewhile(lambda word: word != ":::", words))
    template = template if "{}" in template else f"{template} {{}}"
    for item in list(words) or command.stdin.splitlines():
        yield Script(template.replace("{}", item), command)


def fd(command: Command) -> Iterator[Inner]:
    words = iter(command.args)
    own = list(takewhile(lambda word: word not in ("-x", "-X", "--exec", "--exec-batch"), words))
    if argv := [word for word in words if word != "{}"]:
        arguments = Usage("-e -t -d -E").parse(own)
        names = HIDDEN_NAMES if arguments.has("-H -u --hidden --unrestricted") else SOME_NAMES
        folders = arguments.operands[1:] or ["."]
        yield command.running([*argv, *(f"{folder}/{names}" for folder in folders)])


def hyperfine(command: Command) -> Iterator[Inner]:
    hooks = "-p -s -c --prepare --setup --cleanup"
    usage = Usage(f"{hooks} -w -r -n --warmup --runs --export-json --export-markdown")
    arguments = usage.parse(command.args)
    yield from (Script(text, command) for text in (*arguments.operands, *arguments.values(hooks)))


def find(command: Command) -> Iterator[Inner]:
    find = parse_find(command.args)
    for argv in find.commands:
        for match in find.matches:
            yield command.running([word.replace("{}", match) for word in argv])
