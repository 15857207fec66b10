"""Classifies commands into actions. A program that is not listed takes none."""

from collections.abc import Iterable

from controllers.gate.actions import Action
from controllers.gate.calls import Scope
from controllers.gate.command import Command
from controllers.gate.programs.checkouts import Checkouts
from controllers.gate.programs.files import FILE_PROGRAMS
from controllers.gate.programs.forges import forge_actions
from controllers.gate.programs.git import git_actions


class Classifier:
    """Takes one script's commands in order, since a checkout changes what a later push means."""

    def __init__(self, scope: Scope) -> None:
        self._checkouts = Checkouts(scope)

    def actions(self, command: Command) -> Iterable[Action]:
        program = command.program
        if program == "git":
            return git_actions(command, self._checkouts)
        if program in ("gh", "glab"):
            return forge_actions(command)
        return FILE_PROGRAMS[program](command) if program in FILE_PROGRAMS else ()
