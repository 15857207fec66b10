"""Sorts a path that is about to be written by the kind of place it lies in."""

import posixpath
import re
from collections.abc import Iterable
from enum import Enum, auto
from fnmatch import fnmatchcase

from controllers.gate.calls import Scope
from controllers.gate.text import UNKNOWN, collapsed, folded, is_known, is_within

_STREAM = re.compile(r"/dev/(null|stdin|stdout|stderr|fd/\d+)")
_SHARED_TEMP = ("/tmp", "/private/tmp")
_GIT_FOLDERS = (".git", ".githooks", ".git-hooks", ".husky")
_MAX_PATH_LENGTH = 4096


class Place(Enum):
    WRITABLE = auto()
    GIT_INTERNALS = auto()
    OUTSIDE = auto()
    UNKNOWN = auto()


def with_home(path: str, home: str) -> str:
    return home + path[1:] if path == "~" or path.startswith("~/") else path


class Places:
    def __init__(self, scope: Scope, writable_paths: Iterable[str]) -> None:
        self._scope = scope
        granted = (with_home(path, scope.home) for path in writable_paths)
        self._roots = [scope.workspace, *scope.scratch]
        self._roots += [self._real(path) for path in granted if path.startswith("/")]
        # If this clone is under /tmp, then so are other seats' clones and yard's own state.
        lives_in_temp = any(is_within(scope.workspace, temp) for temp in _SHARED_TEMP)
        self._temps = () if lives_in_temp else _SHARED_TEMP

    def written(self, path: str) -> Place:
        if _STREAM.fullmatch(path):
            return Place.WRITABLE
        if len(path) > _MAX_PATH_LENGTH:
            return Place.UNKNOWN
        return self._place(path, self._real(path)) if is_known(path) else self._partly_known(path)

    def removed(self, path: str) -> Place:
        if len(path) > _MAX_PATH_LENGTH or not is_known(path):
            return self.written(path)
        folder, name = posixpath.split(path)
        real = collapsed(posixpath.join(self._real(folder), name))
        # The clone's `.git` goes with it.
        return Place.GIT_INTERNALS if real == self._scope.workspace else self._place(path, real)

    def _real(self, path: str) -> str:
        return collapsed(self._scope.resolve(path))

    def _place(self, path: str, real: str) -> Place:
        if not self._is_writable(real):
            return Place.OUTSIDE
        is_internal = self._names_git_folder(real) or self._names_git_folder(collapsed(path))
        return Place.GIT_INTERNALS if is_internal else Place.WRITABLE

    def _partly_known(self, path: str) -> Place:
        """Never writable, since the unknown part may hold `..`; but plainly outside, at times."""
        if folder := posixpath.dirname(path.partition(UNKNOWN)[0]):
            real = self._real(folder)
            may_lead_inside = any(is_within(root, real) for root in (*self._roots, *self._temps))
            if not (may_lead_inside or self._is_writable(real)):
                return Place.OUTSIDE
        return Place.UNKNOWN

    def _is_writable(self, real: str) -> bool:
        return any(is_within(real, root) for root in self._roots) or any(
            # `/tmp/*` is as good as /tmp itself.
            is_within(real, temp) and real.removeprefix(temp).strip("/.*?")
            for temp in self._temps
        )

    def _names_git_folder(self, path: str) -> bool:
        below = (
            path.removeprefix(f"{self._scope.workspace}/") if path != self._scope.workspace else ""
        )
        # A glob matches a dot file only if it begins with the dot.
        dotted = [name for name in folded(below).split("/") if name.startswith(".")]
        return any(fnmatchcase(folder, name) for name in dotted for folder in _GIT_FOLDERS)
