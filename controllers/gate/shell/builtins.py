"""How the shell's own commands change its folder and variables."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from controllers.gate.command import Command
from controllers.gate.options import Usage
from controllers.gate.shell.state import State
from controllers.gate.text import UNKNOWN, is_glob

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\[[^]]*\])?(\+?)=", re.ASCII)
DECLARATIONS = frozenset({"export", "local", "declare", "typeset", "readonly"})


def after(command: Command, state: State) -> list[State]:
    """The possible states afterwards. The command is taken to succeed, as its author expects."""
    name, *args = command.argv
    if name == "read":
        return _read_line(args, command.stdin.strip().splitlines(), state)
    if name in DECLARATIONS:
        return [_declare(name, args, state)]
    return [_BUILTINS[name](args, state) if name in _BUILTINS else state]


def assign(word: str, state: State) -> State:
    """Applies an expanded `name=value`; any other word changes nothing."""
    if not (assignment := ASSIGNMENT.match(word)):
        return state
    name, subscript, appends = assignment.groups()
    value = (state.value(name) if appends else "") + word[assignment.end() :]
    return state.assigning({name: UNKNOWN if subscript else value})


def assigned_name(word: str) -> str:
    return re.split(r"[\[+=]", word, maxsplit=1)[0]


def _declare(builtin: str, args: Sequence[str], state: State) -> State:
    arguments = Usage().parse(args)
    names = [assigned_name(word) for word in arguments.operands]
    if builtin not in ("export", "readonly"):
        state = replace(state, local_names=state.local_names.union(names))
        state = state.forgetting(word for word in arguments.operands if word.isidentifier())
    for word in arguments.operands:
        state = assign(word, state)
    if arguments.has("-n"):  # Its target can now change under another name.
        state = state.forgetting(word.partition("=")[2] for word in arguments.operands)
    if arguments.has("-n -i -l -u"):  # These attributes change what a value means.
        state = state.forgetting(names)
    return state.exporting(names) if builtin == "export" or arguments.has("-x") else state


def _cd(args: Sequence[str], state: State) -> State:
    match Usage().parse(args).operands:
        case ():
            return state.entering(state.value("HOME"))
        case ("-",):
            return state.entering(state.value("OLDPWD"))
        case (folder,) if folder.startswith(("/", ".")) or "CDPATH" not in state.variables:
            return state.entering(folder)
    return state.entering(UNKNOWN)


def _pushd(args: Sequence[str], state: State) -> State:
    rotates = len(args) != 1 or args[0].startswith(("+", "-"))
    pushed = (UNKNOWN,) if rotates else (*state.pushed_folders, state.cwd)
    return replace(_cd([UNKNOWN] if rotates else args, state), pushed_folders=pushed)


def _popd(args: Sequence[str], state: State) -> State:
    if args or not state.pushed_folders:
        return state.entering(UNKNOWN)
    *remaining, folder = state.pushed_folders
    return replace(state.entering(folder), pushed_folders=tuple(remaining))


def _read(args: Sequence[str], state: State) -> State:
    return state.forgetting(filter(str.isidentifier, map(assigned_name, args)))


def _read_line(args: Sequence[str], lines: Sequence[str], state: State) -> list[State]:
    """A listing is a few patterns, which stand for all of its lines."""
    names = Usage("-d -p -t").parse(args).operands
    if len(names) == 1 and lines and all(is_glob(line) and " " not in line for line in lines):
        return [state.assigning({names[0]: line}) for line in lines]
    return [_read(args, state)]


def _printf(args: Sequence[str], state: State) -> State:
    return _read(Usage("-v", options_first=True).parse(args).values("-v"), state)


def _unset(args: Sequence[str], state: State) -> State:
    arguments = Usage().parse(args)
    functions = {name: body for name, body in state.functions.items() if name not in args}
    emptied = {} if arguments.has("-f") else dict.fromkeys(arguments.operands, "")
    state = state.forgetting(assigned_name(word) for word in arguments.operands if "[" in word)
    return replace(state.assigning(emptied), functions=functions)


def _set(args: Sequence[str], state: State) -> State:
    switches_unsigned = [re.sub(r"^\+", "-", word) for word in args]
    arguments = Usage("-o", options_first=True).parse(switches_unsigned).operands
    return replace(state, arguments=arguments) if arguments or "--" in args else state


def _shift(args: Sequence[str], state: State) -> State:
    is_countable = not args and state.value("1") != UNKNOWN
    return replace(state, arguments=state.arguments[1:] if is_countable else (UNKNOWN,))


_BUILTINS: dict[str, Callable[[Sequence[str], State], State]] = {
    "cd": _cd,
    "pushd": _pushd,
    "popd": _popd,
    "mapfile": _read,
    "readarray": _read,
    "getopts": _read,
    "printf": _printf,
    "unset": _unset,
    "set": _set,
    "shift": _shift,
}
