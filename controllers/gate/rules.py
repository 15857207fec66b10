"""The built-in rules: from an action to a verdict."""

import re
from fnmatch import fnmatchcase

from controllers.gate.actions import (
    Action,
    ConfigureGit,
    ForcePush,
    ForgeMerge,
    MergeInto,
    MoveBranch,
    Remove,
    Unclear,
    Write,
)
from controllers.gate.calls import Scope, Verdict
from controllers.gate.places import Place, Places
from controllers.gate.text import folded, is_glob, is_known, shown
from schemas.policy import PolicySpec

ALLOWED = Verdict("allow", "default", "No rule objects.")

_HOW_WORK_LANDS = (
    "yard lands the work: commit on your own branch and end the turn with `RESULT: ok`."
)
_BRANCH_PREFIX = re.compile(r"^(refs/)?heads/")
_NOT_BRANCHES = ("refs/tags/", "refs/remotes/", "refs/notes/", "refs/pull/")


class Rules:
    def __init__(self, scope: Scope, policy: PolicySpec) -> None:
        self._workspace = scope.workspace
        self._places = Places(scope, policy.writable_paths)
        patterns = ("main", "master", scope.base_branch, *policy.protected_branches)
        self._protected = [_branch_name(pattern) for pattern in patterns if pattern]

    def verdict(self, action: Action) -> Verdict:
        match action:
            case Write(path):
                return self._file_verdict(path, self._places.written(path))
            case Remove(path):
                return self._file_verdict(path, self._places.removed(path))
            case MoveBranch(branch) | MergeInto(branch) if not is_known(branch):
                return _opaque("the branch that it changes is not known yet")
            case MoveBranch(branch) if self._is_protected(branch):
                what = f"This would change a protected branch ({shown(branch)})."
                return Verdict("deny", "protected-ref", f"{what} {_HOW_WORK_LANDS}")
            case MergeInto(branch) if self._is_protected(branch):
                what = f"This would merge into the protected branch {shown(branch)}."
                return Verdict("deny", "merge", f"{what} {_HOW_WORK_LANDS}")
            case ForgeMerge():
                return Verdict("deny", "merge", f"Seats do not merge. {_HOW_WORK_LANDS}")
            case ForcePush():
                what = "A force push can destroy commits; add a new commit instead."
                return Verdict("deny", "force-push", f"{what} {_HOW_WORK_LANDS}")
            case ConfigureGit(key):
                return _git_internals(f"{shown(key)} can make git run programs or push elsewhere")
            case Unclear(what):
                return _opaque(what)
            case MoveBranch() | MergeInto():
                return ALLOWED

    def _file_verdict(self, path: str, place: Place) -> Verdict:
        match place:
            case Place.WRITABLE:
                return ALLOWED
            case Place.UNKNOWN:
                return _opaque(f"the path {shown(path)} that it writes is not known yet")
            case Place.GIT_INTERNALS:
                return _git_internals(f"Writing {shown(path)} changes git's own files or hooks")
            case Place.OUTSIDE:
                return Verdict(
                    "deny",
                    "outside-write",
                    f"{shown(path)} is outside your workspace. Write under {self._workspace}, "
                    "or under $TMPDIR for scratch files.",
                )

    def _is_protected(self, ref: str) -> bool:
        name = _branch_name(ref)
        if name.startswith(_NOT_BRANCHES):
            return False
        return is_glob(name) or any(fnmatchcase(name, pattern) for pattern in self._protected)


def _branch_name(ref: str) -> str:
    return _BRANCH_PREFIX.sub("", folded(ref))


def _opaque(what: str) -> Verdict:
    return Verdict(
        "ask",
        "opaque",
        f"The gate cannot tell what this would do: {what}. Write it as plain commands with "
        "literal names and paths, or wait for a person to approve it.",
    )


def _git_internals(what: str) -> Verdict:
    return Verdict(
        "ask",
        "git-internals",
        f"{what}. Use ordinary git commands instead, or wait for a person to approve it.",
    )
