"""Classifies commands into actions: by the table, and by code where arguments need reading."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from controllers.gate import shell, table
from controllers.gate.actions import Action, Finding, Run, Write, does, unclear
from controllers.gate.calls import Scope
from controllers.gate.command import Command
from controllers.gate.programs.checkouts import Checkouts
from controllers.gate.programs.databases import DATABASE_CLIENTS
from controllers.gate.programs.files import FILE_PROGRAMS
from controllers.gate.programs.forges import forge_actions
from controllers.gate.programs.git import git_actions
from controllers.gate.programs.host import HOST_PROGRAMS
from controllers.gate.programs.interpreters import interpreter_actions
from controllers.gate.programs.listed import listed_actions
from controllers.gate.programs.network import DOWNLOADERS, NETWORK_PROGRAMS
from controllers.gate.text import collapsed, is_glob, is_known, is_within, shown
from schemas.policy import PolicySpec

_READERS: dict[str, Callable[[Command], Iterable[Action]]] = {
    **FILE_PROGRAMS,
    **NETWORK_PROGRAMS,
    **DATABASE_CLIENTS,
    **HOST_PROGRAMS,
    **dict.fromkeys(("gh", "glab"), forge_actions),
}
_RELAYS = ("tee", "mv", "cp", "install")
_INJECTS_CODE = frozenset({"LD_PRELOAD", "LD_AUDIT", "DYLD_INSERT_LIBRARIES", "BASH_ENV"})


class Classifier:
    """Takes one script's commands in order, since a checkout changes what a later push means."""

    def __init__(self, scope: Scope, policy: PolicySpec) -> None:
        self._scope = scope
        self._added = policy.programs
        self._checkouts = Checkouts(scope)
        self._downloads: set[str] = set()
        self._has_downloaded = False
        self._redirects: list[str] = []

    def actions(self, command: Command) -> Iterator[Action]:
        if command.program in DOWNLOADERS:
            self._has_downloaded = True
            self._downloads.update(self._redirects)
        self._redirects.clear()
        for action in self._actions(command):
            match action:
                case Write(path) if command.program in DOWNLOADERS:
                    self._downloads.add(collapsed(path))
                case Write(path) if self._has_downloaded and command.program in _RELAYS:
                    # A copy's destination is judged as a folder, but may be the file itself.
                    self._downloads |= {collapsed(path), posixpath.dirname(collapsed(path))}
                case Run(path) if collapsed(path) in self._downloads:
                    yield Finding("download-and-run", shown(path))
            yield action

    def note_redirect(self, path: str) -> None:
        """For the next command's output, which is a download if that command is one."""
        self._redirects.append(collapsed(path))

    def _actions(self, command: Command) -> Iterator[Action]:
        program = command.program
        for name in sorted(_INJECTS_CODE.intersection(command.env)):
            yield unclear(f"{name} puts other code into the program")
        if program == "git":
            yield from git_actions(command, self._checkouts)
        elif program in _READERS:
            yield from _READERS[program](command)
        yield from interpreter_actions(command)
        entries = [it for names, it in self._added.items() if program in names.lower().split()]
        entries += filter(None, [table.entry(program)])
        for entry in entries:
            yield from listed_actions(command, entry)
        if not entries and is_known(command.argv[0]) and not is_glob(program):
            yield from listed_actions(command, table.UNLISTED)
            yield self._unlisted(command)

    def _unlisted(self, command: Command) -> Action:
        name = command.argv[0]
        if self._scope.sandboxed and self._is_declared(command):
            return does("workspace-script", command)
        if "/" in name:
            return Run(command.path(name))
        if command.args in (("--version",), ("--help",)):
            return does("develop", command)
        if command.from_project and is_within(command.cwd, self._scope.workspace):
            return Run(command.path(name))
        return Finding("unknown-program", shown(name))

    def _is_declared(self, command: Command) -> bool:
        """Further arguments are fine: an agent narrows a check to one file."""
        return any(command.argv[: len(argv)] == argv for argv in self._declared)

    @cached_property
    def _declared(self) -> set[tuple[str, ...]]:
        scope = self._scope
        steps = (step for it in scope.declared for step in shell.read(it, scope.workspace, scope))
        return {step.argv for step in steps if isinstance(step, Command)}
