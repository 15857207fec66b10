"""The built-in rules: from an action to its kind."""

import re
from fnmatch import fnmatchcase

from controllers.gate.actions import (
    Action,
    Finding,
    Inspect,
    MergeInto,
    MoveBranch,
    Read,
    Remove,
    Run,
    Write,
    unclear,
)
from controllers.gate.calls import Authority, Scope
from controllers.gate.places import Places
from controllers.gate.text import folded, is_glob, is_known, shown
from schemas.policy import Kind, PolicySpec

_BRANCH_PREFIX = re.compile(r"^(refs/)?heads/")
_NOT_BRANCHES = ("refs/tags/", "refs/remotes/", "refs/notes/", "refs/pull/")


class Rules:
    def __init__(self, scope: Scope, policy: PolicySpec) -> None:
        self._places = Places(scope, policy.writable_paths)
        self._protected: dict[Authority, tuple[str, ...]] = {
            "floor": ("main", "master", *filter(None, [scope.base_branch])),
            "policy": policy.protected_branches,
            "overlay": tuple(name for it in policy.overlays for name in it.protected_branches),
        }

    def finding(self, action: Action) -> Finding | None:
        match action:
            case Finding():
                return action
            case Read(path):
                return _at(path, self._places.read(path))
            case Inspect(path):
                return _at(path, self._places.inspected(path))
            case Write(path):
                return _at(path, self._places.written(path))
            case Remove(path):
                return _at(path, self._places.removed(path))
            case Run(path):
                return _at(path, self._places.run(path))
            case MoveBranch(branch) | MergeInto(branch) if not is_known(branch):
                return unclear("the branch that it changes is not known yet")
            case MoveBranch(branch):
                by = self._protector(branch)
                return Finding("protected-ref", shown(branch), by) if by else None
            case MergeInto(branch):
                by = self._protector(branch)
                return Finding("merge", f"updating {shown(branch)}", by) if by else None

    def _protector(self, ref: str) -> Authority | None:
        name = _branch_name(ref)
        if name.startswith(_NOT_BRANCHES):
            return None
        for authority, patterns in self._protected.items():
            if is_glob(name) or any(fnmatchcase(name, _branch_name(it)) for it in patterns):
                return authority
        return None


def _at(path: str, kind: Kind | None) -> Finding | None:
    if kind == "opaque":
        return unclear(f"the path {shown(path)} is not known yet")
    return Finding(kind, shown(path)) if kind else None


def _branch_name(ref: str) -> str:
    return _BRANCH_PREFIX.sub("", folded(ref))
