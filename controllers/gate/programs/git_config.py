"""git's settings, and which of them run programs, redirect pushes or drop commits."""

import re
from collections.abc import Iterator, Mapping, Sequence

from controllers.gate.actions import Action, Write, configures_git
from controllers.gate.command import Command
from controllers.gate.options import Arguments, Usage
from controllers.gate.text import UNKNOWN, folded, is_known

_NAMES_A_VIEWER = re.compile(r"core\.(pager|editor)|sequence\.editor|pager\..*")
_HARMLESS_VIEWERS = frozenset({"", ":", "true", "false", "cat", "less", "more", "/bin/true"})
_RISKY_KEY = re.compile(
    r"""
      (alias|credential|filter|hook|include|includeif|protocol|url|difftool|mergetool) (\..*)?
    | core (\.(hookspath|fsmonitor|sshcommand|gitproxy|askpass|worktree|bare))?
    | remote\..*(?<!\.prune)(?<!\.tagopt) | push\.default | branch\..*\.(remote|pushremote|merge)
    | gc\..*expire.* | clean\.requireforce | receive\..*
    | init\.templatedir | diff\.external | interactive\.difffilter | submodule\..*\.update
    | .*\.(\w*command|\w*cmd|textconv|driver|program|helper|\w*hook)
    """,
    re.VERBOSE | re.DOTALL,
)
_KEY_BY_VARIABLE = {
    **dict.fromkeys(("GIT_PAGER", "PAGER"), "core.pager"),
    **dict.fromkeys(("GIT_EDITOR", "EDITOR"), "core.editor"),
    "GIT_SSH": "core.sshCommand",
    "GIT_SSH_COMMAND": "core.sshCommand",
    "GIT_ASKPASS": "core.askPass",
    "GIT_EXTERNAL_DIFF": "diff.external",
    "GIT_TEMPLATE_DIR": "init.templateDir",
    "GIT_CONFIG_PARAMETERS": "include.path",
    "GIT_CONFIG_GLOBAL": "include.path",
    "GIT_CONFIG_SYSTEM": "include.path",
}
_CONFIG = Usage("-f --file --blob --type --default --comment --value")


def is_risky(key: str, value: str) -> bool:
    key = folded(key)
    if _NAMES_A_VIEWER.fullmatch(key):
        return value not in _HARMLESS_VIEWERS
    if key == "include.path" and value == "/dev/null":
        return False
    return not is_known(key) or _RISKY_KEY.fullmatch(key) is not None


def passing_settings(options: Arguments, env: Mapping[str, str]) -> list[tuple[str, str]]:
    """The keys and values that are set for one command only."""
    given = [word.partition("=") for word in options.values("-c")]
    settings = [(key, value) for key, _, value in given]
    settings += [(word.partition("=")[0], UNKNOWN) for word in options.values("--config-env")]
    for name, value in sorted(env.items()):
        if name in _KEY_BY_VARIABLE:
            settings.append((_KEY_BY_VARIABLE[name], value))
        elif name.startswith("GIT_CONFIG_KEY_"):
            settings.append((value, env.get(name.replace("KEY", "VALUE"), UNKNOWN)))
    return settings


def push_refspecs(settings: Sequence[tuple[str, str]]) -> list[str]:
    """What these settings make a bare `git push` send."""
    refspecs = []
    for key, value in settings:
        match folded(key).split("."), value:
            case ["remote", *_, "push"], _:
                refspecs.append(value)
            case (["remote", *_, "mirror"], "true" | "") | (["push", "default"], "matching"):
                refspecs.append(":")
    return refspecs


def config_actions(command: Command, args: Sequence[str]) -> Iterator[Action]:
    arguments = _CONFIG.parse(args)
    if not (change := _change(arguments)):
        return
    if is_risky(*change):
        yield configures_git(change[0])
    if arguments.has("--global"):
        yield Write(f"{command.env.get('HOME', UNKNOWN)}/.gitconfig")
    elif arguments.has("--system"):
        yield Write("/etc/gitconfig")
    else:
        yield from (Write(command.path(path)) for path in arguments.values("-f --file") or ["."])


def _change(arguments: Arguments) -> tuple[str, str] | None:
    """The key that `git config` changes and its new value; None if it only reads."""
    if arguments.has("-l --list --get --get-all --get-regexp --get-urlmatch"):
        return None
    if arguments.has("-e --edit --rename-section"):
        return UNKNOWN, UNKNOWN
    match arguments.operands:
        case ("get" | "list", *_):
            return None
        case ("edit" | "rename-section", *_):
            return UNKNOWN, UNKNOWN
        case ("unset" | "remove-section", key, *_):
            return key, ""
        case ("set", key, value, *_) | (key, value, *_):
            return key, value
        case (key,) if arguments.has("--unset-all --remove-section") or not is_known(key):
            return key, ""
    return None
