"""The real git, run as yard."""

import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from controllers.host import spawn
from controllers.host.spawn import Cell, Command, Exit, OnStart
from schemas.controller import Transient

LOCAL_TIMEOUT_SECONDS = 600
MINIMUM_VERSION = (2, 38)

IDENTITY = {
    "GIT_AUTHOR_NAME": "yard",
    "GIT_AUTHOR_EMAIL": "yard@localhost",
    "GIT_COMMITTER_NAME": "yard",
    "GIT_COMMITTER_EMAIL": "yard@localhost",
}
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "commit.gpgSign=false",
    "color.ui=never",
    "safe.bareRepository=all",
    # Clones borrow the mirror's objects, so git must never prune them by itself.
    "gc.auto=0",
    "maintenance.auto=false",
)
_PROGRAM = ("git", *(word for setting in _SETTINGS for word in ("-c", setting)))
# Set when yard is started from a git hook; they would point every command at that repository.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


class GitError(Transient):
    pass


@dataclass(frozen=True)
class Git:
    command: Callable[..., Command]
    on_start: OnStart | None = None
    env: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def trusted(cls, folder: Path) -> "Git":
        """For folders that no seat can write. It has the operator's git settings and keys."""
        env = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
        return cls(lambda *argv: Command(argv, folder, env))

    @classmethod
    def confined(cls, cell: Cell) -> "Git":
        """For a folder whose git settings and hooks a seat may have written."""
        return cls(cell.offline().confine)

    def using(self, **env: str) -> "Git":
        return replace(self, env={**self.env, **env})

    def attempt(self, *args: str, stdin: str = "", timeout: float = LOCAL_TIMEOUT_SECONDS) -> Exit:
        return self._run((*_PROGRAM, *args), _verb(args), stdin, timeout)

    def script(self, text: str, *args: str, stdin: str = "") -> Exit:
        """Several commands in one process. In `text`, `git` has yard's settings."""
        text = f'git() {{ command {shlex.join(_PROGRAM)} "$@"; }}\n{text}'
        return self._run(("sh", "-ec", text, "sh", *args), "script", stdin, LOCAL_TIMEOUT_SECONDS)

    def __call__(self, *args: str, stdin: str = "", timeout: float = LOCAL_TIMEOUT_SECONDS) -> str:
        done = self.attempt(*args, stdin=stdin, timeout=timeout)
        if done.code:
            raise failure(_verb(args), done)
        return done.output.removesuffix("\n")

    def fields(self, *args: str) -> list[str]:
        """For commands run with -z."""
        return self(*args).split("\0")[:-1]

    def _run(self, argv: tuple[str, ...], verb: str, stdin: str, timeout: float) -> Exit:
        command = self.command(*argv)
        env = {**command.env, **IDENTITY, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **self.env}
        done = spawn.run(replace(command, env=env), timeout, stdin=stdin, on_start=self.on_start)
        if done.timed_out:
            raise GitError(f"git {verb} did not finish within {timeout:g} s")
        return done

    def version(self) -> tuple[int, ...]:
        return tuple(int(part) for part in self("version").split()[2].split(".")[:2])


def _verb(args: tuple[str, ...]) -> str:
    return next(word for word in args if not word.startswith("-") and "=" not in word)


def failure(action: str, done: Exit) -> GitError:
    lines = [line.strip() for line in (done.errors or done.output).splitlines()]
    said = "; ".join(line for line in lines if line and not line.startswith("hint:"))
    return GitError(f"git {action} failed: {said[:600]}")
