"""Finds the commands and scripts that another command runs."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, takewhile

from controllers.gate import table
from controllers.gate.command import Command, Inner, Opaque, Script
from controllers.gate.inline import RUNS, Snippet, invocation
from controllers.gate.options import GIT, Arguments, Usage
from controllers.gate.shell import fanout
from controllers.gate.text import UNKNOWN, is_known, shown

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "ash", "fish")
_STDIN = ("/dev/stdin", "/dev/fd/0")


def unwrap(command: Command) -> Iterator[Inner]:
    """One layer only: what comes out may be a wrapper again."""
    if unwrapper := _UNWRAPPERS.get(command.program):
        yield from unwrapper(command)
    if found := invocation(command):
        if found.module:
            yield replace(command, argv=found.module, from_project=True)
        for argv in filter(None, Snippet(found.code, command.program).calls(RUNS)):
            yield Script(argv[0], command) if " " in argv[0] else command.running(argv)


def script_file(command: Command) -> str:
    """The file that a shell or `source` is told to run, if any."""
    if command.program not in (*_SHELLS, "source", "."):
        return ""
    arguments = _shell_arguments(command)
    path = "" if arguments.has("-c -s -n") else "".join(arguments.operands[:1])
    return "" if path == "-" or _is_stream(path) else path


def _is_stream(path: str) -> bool:
    return not is_known(path) or path.startswith(("/dev/", "/proc/"))


@dataclass(frozen=True)
class _Prefix:
    """A program of the form `NAME [SUBCOMMAND] [OPTIONS] COMMAND…`. Lists are space-separated."""

    valued: str = ""
    switches: str = ""
    subcommands: str = ""
    own_operands: int = 0
    folder: str = ""
    """Options that name the folder to run in."""
    script: str = ""
    """Options whose value is a script."""
    inert: str = ""
    """Options with which nothing is run."""
    sets_env: bool = False
    times: bool = False
    in_project: bool = False

    def __call__(self, command: Command) -> Iterator[Inner]:
        usage = Usage(f"{self.valued} {self.folder} {self.script}", self.switches, True)
        arguments = usage.parse(command.args)
        if self.subcommands:
            if not set(arguments.operands[:1]).intersection(self.subcommands.split()):
                return
            command = command.inside(*arguments.values(self.folder))
            arguments = usage.parse(arguments.operands[1:])
        if arguments.has(self.inert):
            return
        command = command.inside(*arguments.values(self.folder))
        command = replace(command, timed=command.timed or self.times, from_project=self.in_project)
        argv = arguments.operands[self.own_operands :]
        if self.sets_env:
            settings = list(takewhile(lambda word: "=" in word or word == "-", argv))
            env = {name: value for name, _, value in (word.partition("=") for word in settings)}
            command, argv = replace(command, env={**command.env, **env}), argv[len(settings) :]
        argv = argv[argv[:1] == ("--",) :]
        if scripts := arguments.values(self.script):
            # What follows the script is added to it, options included.
            _, *rest = dropwhile(lambda word: not word.endswith(scripts[0]), command.args)
            yield Script(f"{scripts[0]} {shlex.join(rest)}", command)
        elif argv:
            yield command.running(argv)


def _shell_arguments(command: Command) -> Arguments:
    switches_unsigned = [re.sub(r"^\+(?=[a-zA-Z]+$)", "-", word) for word in command.args]
    usage = Usage("-o -O --rcfile --init-file", options_first=True)
    return usage.parse(switches_unsigned)


def _shell(command: Command) -> Iterator[Inner]:
    arguments = _shell_arguments(command)
    operands = arguments.operands
    if arguments.has("-c"):
        yield from (Script(text, command, operands[2:]) for text in operands[:1])
    elif arguments.has("-n --version --help"):
        return
    elif arguments.has("-s") or operands[:1] in ((), ("-",)):
        yield Script(command.stdin, command, operands)
    else:
        yield from _script_file(command, operands[0])


def _source(command: Command) -> Iterator[Inner]:
    for path in Usage(options_first=True).parse(command.args).operands[:1]:
        yield from _script_file(command, path)


def _script_file(command: Command, path: str) -> Iterator[Inner]:
    """A script on disk is a program like any other, but one from a pipe is not."""
    if path in _STDIN:
        yield Script(command.stdin, command)
    elif _is_stream(path):
        yield Script(UNKNOWN, command)


def _joined(usage: Usage) -> Callable[[Command], Iterator[Inner]]:
    def unwrapper(command: Command) -> Iterator[Inner]:
        yield Script(" ".join(usage.parse(command.args).operands), command)

    return unwrapper


def _trap(command: Command) -> Iterator[Inner]:
    match Usage(options_first=True).parse(command.args).operands:
        case (handler, _, *_) if handler != "-":
            yield Script(handler, command)


def _alias(command: Command) -> Iterator[Inner]:
    if any("=" in word or not is_known(word) for word in command.args):
        yield Opaque("an alias changes what later words mean", command)


def _coproc(command: Command) -> Iterator[Inner]:
    yield Opaque(f"{shown(command.program)} is not followed", command)


def _script(command: Command) -> Iterator[Inner]:
    """The typescript recorder: Linux takes `-c SCRIPT`, and BSD a command after the file."""
    arguments = Usage("-c --command").parse(command.args)
    yield from (Script(text, command) for text in arguments.values("-c --command"))
    if not arguments.values("-c --command"):
        argv = Usage(options_first=True).parse(command.args).operands[1:]
        yield command.running(argv or ["sh"])


def _uv(command: Command) -> Iterator[Inner]:
    is_tool = command.args[:2] == ("tool", "run")
    return _UV_TOOL(command.running(command.argv[2:])) if is_tool else _UV_RUN(command)


def _man(command: Command) -> Iterator[Inner]:
    options = "-P -H --pager --html"
    pagers = Usage("-P --pager", switches="-H").parse(command.args).values(options)
    for pager in filter(None, [*pagers, command.env.get("MANPAGER"), command.env.get("PAGER")]):
        yield Script(pager, command)


def _node_manager(command: Command) -> Iterator[Inner]:
    """yarn, pnpm and bun run a package's program when it is named like a subcommand or script."""
    yield from _NODE_EXEC(command)
    usage = Usage(f"{_NPM_VALUED} {_NODE_EXEC.folder}", options_first=True)
    arguments = usage.parse(command.args)
    argv = arguments.operands
    argv = argv[2:] if argv[:1] == ("workspace",) else argv
    argv = argv[1:] if argv[:1] == ("run",) else argv
    if argv and argv[0] not in _NOT_PACKAGE_PROGRAMS.split() and table.entry(argv[0]):
        yield command.inside(*arguments.values(_NODE_EXEC.folder)).running(argv)


def _after_dashes(command: Command) -> Iterator[Inner]:
    if "--" in command.args[:-1]:
        yield command.running(command.args[command.args.index("--") + 1 :])


_GIT_SCRIPTS = "-x --exec --extcmd"


def _git(command: Command) -> Iterator[Inner]:
    arguments = GIT.parse(command.args)
    command = command.inside(*arguments.values("-C"))
    match arguments.operands:
        case ("bisect", "run", *argv) if argv:
            yield command.running(argv)
        case ("rebase" | "difftool", *args):
            for script in Usage(_GIT_SCRIPTS).parse(args).values(_GIT_SCRIPTS):
                yield Script(script, command)
        case ("submodule", *args) if "foreach" in args:
            words = Usage(options_first=True).parse(args[args.index("foreach") + 1 :]).operands
            yield Script(" ".join(words), command.inside("*"))


_UV_VALUED = (
    "-p -w --python --with --with-editable --with-requirements --from --project --package --extra"
    " --group --no-group --only-group --env-file --index --index-url --cache-dir --config-file"
    " --color --default-index --extra-index-url --no-extra --resolution --link-mode"
)
_UV_RUN = _Prefix(_UV_VALUED, subcommands="run", folder="--directory", in_project=True)
_UV_TOOL = _Prefix(_UV_VALUED, folder="--directory")
_NPM_VALUED = "-p --package --prefix -w --workspace --filter -F --registry --cache"
_NODE_EXEC = _Prefix(
    _NPM_VALUED, subcommands="exec x dlx", folder="-C --dir --cwd", script="-c --call"
)
# Programs in the table whose names are also these managers' subcommands, or usual for scripts.
_NOT_PACKAGE_PROGRAMS = """
    env eval exec init install kill link ln npm open patch rm script service set test unlink watch
"""

_UNWRAPPERS: dict[str, Callable[[Command], Iterator[Inner]]] = {
    **dict.fromkeys(_SHELLS, _shell),
    **dict.fromkeys(("source", "."), _source),
    **dict.fromkeys(
        (
            "nohup",
            "setsid",
            "builtin",
            "busybox",
            "unbuffer",
            "chronic",
            "corepack",
            "shx",
            "xvfb-run",
        ),
        _Prefix(),
    ),
    **dict.fromkeys(
        ("timeout", "gtimeout"), _Prefix("-k -s --kill-after --signal", own_operands=1, times=True)
    ),
    **dict.fromkeys(
        ("poetry", "pipenv", "pdm", "hatch", "rye", "pixi"),
        _Prefix("-e", subcommands="run", in_project=True),
    ),
    **dict.fromkeys(
        ("conda", "mamba", "micromamba"), _Prefix("-n -p --name --prefix", subcommands="run")
    ),
    **dict.fromkeys(("rbenv", "pyenv", "asdf"), _Prefix(subcommands="exec")),
    **dict.fromkeys(("cross-env", "dotenv"), _Prefix("-e", sets_env=True)),
    **dict.fromkeys(("fd", "fdfind"), fanout.fd),
    **dict.fromkeys(("npx", "bunx"), _Prefix(_NPM_VALUED, script="-c --call")),
    **dict.fromkeys(("pnpm", "yarn", "bun"), _node_manager),
    **dict.fromkeys(
        ("sudo", "doas"),
        _Prefix(
            "-u -g -C -h -p -r -t -T -U --user --group --host --prompt",
            folder="-D --chdir",
            inert="-l --list",
            sets_env=True,
        ),
    ),
    "alias": _alias,
    "bundle": _Prefix(subcommands="exec", in_project=True),
    "arch": _Prefix("-arch"),
    "man": _man,
    "npm": _NODE_EXEC,
    "script": _script,
    "coverage": _Prefix("--source --include --omit --rcfile", subcommands="run", in_project=True),
    "nodemon": _Prefix("-w -e --watch --ext", script="-x --exec", in_project=True),
    "direnv": _Prefix(subcommands="exec", own_operands=1),
    "flock": _Prefix("-w -E --timeout", own_operands=1),
    "hyperfine": fanout.hyperfine,
    "mise": _after_dashes,
    "parallel": fanout.parallel,
    "pipx": _Prefix("--spec --python", subcommands="run"),
    "rustup": _Prefix(subcommands="run", own_operands=1),
    "strace": _Prefix("-o -e -p -s"),
    "taskset": _Prefix(own_operands=1),
    **dict.fromkeys(("valgrind", "ltrace", "c8", "nyc", "ccache"), _Prefix("-r --reporter")),
    **dict.fromkeys(("volta", "stack", "cabal", "opam", "fnm"), _after_dashes),
    "caffeinate": _Prefix("-t -w"),
    "command": _Prefix(inert="-v -V"),
    "coproc": _coproc,
    "env": _Prefix("-u -P --unset", folder="-C --chdir", script="-S --split-string", sets_env=True),
    "eval": _joined(Usage(options_first=True)),
    "exec": _Prefix("-a"),
    "find": fanout.find,
    "git": _git,
    "ionice": _Prefix("-c -n --class --classdata"),
    "nice": _Prefix("-n --adjustment"),
    "stdbuf": _Prefix("-i -o -e --input --output --error"),
    "time": _Prefix("-f -o --format --output"),
    "trap": _trap,
    "uv": _uv,
    "uvx": _UV_TOOL,
    "watch": _joined(Usage("-n --interval", options_first=True)),
    "xargs": fanout.xargs,
    "yard": _Prefix(subcommands="heavy"),
    "xcrun": _Prefix("--sdk --toolchain", inert="-f --find"),
}
