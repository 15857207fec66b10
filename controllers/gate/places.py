"""Sorts a use of a path by the place that it lies in. None is a place that no rule minds."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from controllers.gate.calls import Scope
from controllers.gate.credentials import is_secret_at_home, is_secret_file
from controllers.gate.text import (
    UNKNOWN,
    collapsed,
    folded,
    is_glob,
    is_known,
    is_within,
    with_home,
)
from schemas.policy import Kind

_STREAM = re.compile(r"/dev/(null|stdin|stdout|stderr|tty|fd/\d+)")
_SOCKET = ("/dev/tcp/", "/dev/udp/")
_SHARED_TEMP = ("/tmp", "/private/tmp")
_ANYONES_HOME = re.compile(r"(/home/[^/]+|/users/[^/]+|/root|\0)(?=/|$)")
_ABOVE_SECRETS = ("/", "/etc", "/home", "/Users")
_GIT_FOLDERS = (".git", ".githooks", ".git-hooks", ".husky")
_ACTIVATES_TOOLCHAIN = re.compile(r"/(\.cargo/env|(nvm|asdf|conda|sdkman-init)\.sh|bin/activate)$")
_EVERY_ENTRY = ("*", "**", "?*")
_MAX_PATH_LENGTH = 4096


class Places:
    def __init__(self, scope: Scope, writable_paths: Iterable[str]) -> None:
        self._scope = scope
        self._homes = [folded(home) for home in (scope.home, *scope.other_homes)]
        # In a Policy `~` is the operator's home, and to the seat it is its own.
        homes = (scope.home, *scope.other_homes[:1])
        self._roots = [scope.workspace, *scope.scratch]
        self._roots += [self._real(with_home(it, home)) for it in writable_paths for home in homes]
        # The rest of a scratch home stays shut: its start-up files change what commands mean.
        self._roots += [f"{scope.home}/.cache"] if scope.other_homes else []
        # If this clone is under /tmp, then so are other seats' clones and yard's own state.
        lives_in_temp = any(is_within(scope.workspace, temp) for temp in _SHARED_TEMP)
        self._temps = () if lives_in_temp else _SHARED_TEMP

    def inspected(self, path: str) -> Kind | None:
        if len(path) > _MAX_PATH_LENGTH:
            return None
        real = self._real(path)
        if self._is_hidden(real):
            return "yard-control"
        below = self._below_home(real)
        by_name = not self._is_writable(real) and is_secret_file(folded(real))
        return "credential" if by_name or (below and is_secret_at_home(below)) else None

    def read(self, path: str) -> Kind | None:
        if len(path) > _MAX_PATH_LENGTH:
            return None
        real = self._real(path)
        if real.startswith(_SOCKET):
            return "remote-shell"
        if self._is_hidden(real):
            return "yard-control"
        below = self._below_home(real)
        at_home = (
            below is not None
            and real != UNKNOWN
            and (not below or is_secret_at_home(below, or_above=True))
        )
        by_name = any(is_secret_file(folded(it)) for it in {path, real})
        return "credential" if at_home or by_name or real in _ABOVE_SECRETS else None

    def written(self, path: str) -> Kind | None:
        if _STREAM.fullmatch(path):
            return None
        if len(path) > _MAX_PATH_LENGTH:
            return "opaque"
        return self._place(path, self._real(path)) if is_known(path) else self._partly_known(path)

    def removed(self, path: str) -> Kind | None:
        if len(path) > _MAX_PATH_LENGTH or not is_known(path):
            return self.written(path)
        folder, name = posixpath.split(path)
        real = collapsed(posixpath.join(self._real(folder), name))
        folder, name = posixpath.split(real)
        if self._scope.workspace == (folder if name in _EVERY_ENTRY else real):
            return "workspace-removal"
        is_secret = not is_glob(name) and is_secret_file(folded(real))
        return self._place(path, real) or ("credential" if is_secret else None)

    def run(self, path: str) -> Kind:
        if len(path) > _MAX_PATH_LENGTH or not is_known(path):
            return "opaque"
        is_usual = self._is_writable(collapsed(path)) or _ACTIVATES_TOOLCHAIN.search(path)
        is_own = is_usual and self._scope.sandboxed
        return self.read(path) or ("workspace-script" if is_own else "unknown-program")

    def _real(self, path: str) -> str:
        return collapsed(self._scope.resolve(path)) if is_known(path) else path

    def _below_home(self, real: str) -> str | None:
        scope = self._scope
        own = (scope.workspace, *scope.scratch)
        if any(is_within(real, folder) and not is_within(scope.home, folder) for folder in own):
            return None
        path = folded(real)
        anyones = _ANYONES_HOME.match(path)
        homes = [home for home in self._homes if is_within(path, home)]
        home = max(homes, key=len, default=anyones[0] if anyones else None)
        return None if home is None else path[len(home) :].strip("/")

    def _is_yards(self, real: str) -> bool:
        scope = self._scope
        return any(is_within(folded(real), home) for home in self._homes[2:]) and not any(
            is_within(real, own) for own in (scope.workspace, scope.home, *scope.scratch)
        )

    def _is_hidden(self, real: str) -> bool:
        return self._is_yards(real) and not any(is_within(real, it) for it in self._scope.readable)

    def _place(self, path: str, real: str) -> Kind | None:
        if self._is_yards(real):
            return "yard-control"
        if not self._is_writable(real):
            return "outside-write"
        if self._names_git_folder(real) or self._names_git_folder(collapsed(path)):
            return "git-internals"
        return self.inspected(real)

    def _partly_known(self, path: str) -> Kind:
        """Never writable, since the unknown part may hold `..`; but plainly outside, at times."""
        if folder := posixpath.dirname(path.partition(UNKNOWN)[0]):
            real = self._real(folder)
            may_lead_inside = any(is_within(root, real) for root in (*self._roots, *self._temps))
            if not (may_lead_inside or self._is_writable(real)):
                return "outside-write"
        return "opaque"

    def _is_writable(self, real: str) -> bool:
        return any(is_within(real, root) for root in self._roots) or any(
            # `/tmp/*` is as good as /tmp itself.
            is_within(real, temp) and real.removeprefix(temp).strip("/.*?")
            for temp in self._temps
        )

    def _names_git_folder(self, path: str) -> bool:
        top, *deeper = folded(f"{path}/".removeprefix(f"{self._scope.workspace}/")).split("/")
        # A glob matches a dot file only if it begins with the dot. Below the top, `.*` finds none.
        dotted = [
            name for name in (top, *(it for it in deeper if it.strip(".*"))) if name[:1] == "."
        ]
        return any(fnmatchcase(folder, name) for name in dotted for folder in _GIT_FOLDERS)
