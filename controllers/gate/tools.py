"""The actions that each kind of tool call takes."""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import JsonValue

from controllers.gate import shell
from controllers.gate.actions import Action, Finding, Read, Write, unclear
from controllers.gate.calls import (
    McpTool,
    OtherTool,
    Patch,
    ReadFile,
    Scope,
    Shell,
    ToolCall,
    WriteFile,
)
from controllers.gate.command import Command, Input, Opaque, Output
from controllers.gate.programs import Classifier
from controllers.gate.programs.patches import patch_actions
from controllers.gate.text import absolute, shown, with_home
from schemas.policy import PolicySpec

_COMMAND_KEY = re.compile(r"(shell_?)?(commands?|cmd|script)")
_FOLDER_KEYS = ("cwd", "workdir", "working_directory")
_PATH_KEY = re.compile(r".*(path|file|filename|dir|directory|folder)s?|source|destination|src|dest")
_READING_TOOL = re.compile(r"(read|get|list|search|find|view|show|stat|grep|glob)(?![a-z])")


class Deed(NamedTuple):
    by: Command | None
    """What a Policy's entries can name. A tool goes by `mcp SERVER NAME` or `tool NAME`."""
    actions: Iterable[Action]


def deeds(call: ToolCall, scope: Scope, policy: PolicySpec) -> Iterator[Deed]:
    match call:
        case Shell(text):
            yield from _script(text, scope.cwd, scope, policy)
        case ReadFile(path):
            yield Deed(None, [Read(_anchored(path, scope.cwd, scope))])
        case WriteFile(path):
            yield Deed(None, [Write(_anchored(path, scope.cwd, scope))])
        case Patch(text):
            yield Deed(None, patch_actions(text, scope.cwd))
        case McpTool(server, name):
            yield _unknown_tool("mcp", server, name)
            yield from _mcp_arguments(call, scope, policy)
        case OtherTool(name):
            yield _unknown_tool("tool", name)


def _anchored(path: str, cwd: str, scope: Scope) -> str:
    return absolute(with_home(path, scope.home), cwd)


def _unknown_tool(*words: str) -> Deed:
    return Deed(Command(words, "/", {}, ""), [Finding("unknown-tool", shown(" ".join(words[1:])))])


def _script(text: str, cwd: str, scope: Scope, policy: PolicySpec) -> Iterator[Deed]:
    classifier = Classifier(scope, policy)
    for step in shell.read(text, cwd, scope):
        match step:
            case Command():
                yield Deed(step, classifier.actions(step))
            # The shell opens a redirect's file, so allowing the program does not allow that.
            case Input(path):
                yield Deed(None, [Read(path)])
            case Output(path):
                classifier.note_redirect(path)
                yield Deed(None, [Write(path)])
            case Opaque(what, command):
                yield Deed(command, [unclear(what)])


def _mcp_arguments(tool: McpTool, scope: Scope, policy: PolicySpec) -> Iterator[Deed]:
    folders = [it for key in _FOLDER_KEYS if isinstance(it := tool.arguments.get(key), str)]
    cwd = _anchored(folders[0], scope.cwd, scope) if folders else scope.cwd
    access = Read if _READING_TOOL.match(tool.name) else Write
    for key, text in _strings("", dict(tool.arguments)):
        if _COMMAND_KEY.fullmatch(key):
            yield from _script(text, cwd, scope, policy)
        elif _PATH_KEY.fullmatch(key) and key not in _FOLDER_KEYS:
            path = _anchored(text.removeprefix("file://"), cwd, scope)
            yield Deed(None, [Read(path), access(path)])


def _strings(key: str, value: JsonValue) -> Iterator[tuple[str, str]]:
    """Every string, with the nearest key above it."""
    match value:
        case str():
            yield key, value
        case dict():
            if isinstance(args := value.get("args"), list) and "command" in value:
                value = {**value, "command": f"{value['command']} {shlex.join(map(str, args))}"}
            for name, item in value.items():
                yield from _strings(name.lower(), item)
        case list() if key in ("command", "cmd"):
            yield key, shlex.join(map(str, value))
        case list():
            for item in value:
                yield from _strings(key, item)
