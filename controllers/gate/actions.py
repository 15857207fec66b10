"""The kinds of action that the rules judge, whichever program or tool takes them."""

from dataclasses import dataclass

from controllers.gate.calls import Authority
from controllers.gate.command import Command
from controllers.gate.text import shown
from schemas.policy import Kind

EVERY_BRANCH = "*"


@dataclass(frozen=True)
class Read:
    """Opens an absolute path, or what lies below it."""

    path: str


@dataclass(frozen=True)
class Inspect:
    """Looks at an absolute path's name, size or entries, but not its contents."""

    path: str


@dataclass(frozen=True)
class Run:
    """Runs the script or program at an absolute path."""

    path: str


@dataclass(frozen=True)
class Write:
    """Creates or changes an absolute path."""

    path: str


@dataclass(frozen=True)
class Remove:
    """Takes away an absolute path and all below it. A symlink there is not followed."""

    path: str


@dataclass(frozen=True)
class MoveBranch:
    """Pushes to, deletes or repoints a branch, or all that match a wildcard."""

    branch: str


@dataclass(frozen=True)
class MergeInto:
    """Merges, rebases or pulls with this local branch checked out."""

    branch: str


@dataclass(frozen=True)
class Finding:
    """An action whose kind is settled."""

    kind: Kind
    subject: str
    """What the reason is about."""
    authority: Authority | None = None
    """Whose rule makes it so, where the kind alone does not say."""


Action = Read | Inspect | Write | Remove | Run | MoveBranch | MergeInto | Finding

FORCE_PUSH = Finding("force-push", "a force push")
FORGE_MERGE = Finding("merge", "this request to the forge")


def does(kind: Kind, command: Command) -> Finding:
    return Finding(kind, shown(" ".join(command.argv[:8])))


def unclear(what: str) -> Finding:
    return Finding("opaque", f"{what},")


def configures_git(key: str) -> Finding:
    """For a setting by which git runs a program, pushes somewhere else or drops commits."""
    return Finding("git-internals", shown(key))
