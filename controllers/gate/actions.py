"""The kinds of action that the rules judge, whichever program or tool takes them."""

from dataclasses import dataclass

EVERY_BRANCH = "*"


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
class ForcePush:
    pass


@dataclass(frozen=True)
class MergeInto:
    """Merges, rebases or pulls with this local branch checked out."""

    branch: str


@dataclass(frozen=True)
class ForgeMerge:
    pass


@dataclass(frozen=True)
class ConfigureGit:
    """Changes a setting by which git runs a program, or pushes somewhere else."""

    key: str


@dataclass(frozen=True)
class Unclear:
    what: str


Action = Write | Remove | MoveBranch | ForcePush | MergeInto | ForgeMerge | ConfigureGit | Unclear
