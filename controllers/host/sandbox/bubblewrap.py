"""An Allowance as a bubblewrap command line: an empty world, with only what is listed put in."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from controllers.host.sandbox.allowance import Access, Allowance

_SYSTEM = Allowance().plus(
    "read",
    *map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys")),
    *map(Path, ("/nix", "/gnu", "/snap", "/run/current-system")),
)
# Anyone else is kept from these by their modes, but an operator who is root owns them.
_SYSTEM = _SYSTEM.plus(
    "hidden",
    *(
        Path("/etc", name)
        for name in ("shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl/private")
    ),
)
_BIND = {"read": "--ro-bind", "write": "--bind"}


def program() -> str | None:
    return shutil.which("bwrap") or shutil.which("/usr/bin/bwrap")


def wrap(allowance: Allowance, cwd: Path, argv: Sequence[str]) -> list[str]:
    everything = Allowance((*_SYSTEM.paths, *allowance.paths))
    # A socket's folder, because a daemon that starts again makes a new socket in its place.
    folders = (str(socket.parent) for socket in allowance.sockets)
    return [
        str(program()),
        *("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent"),
        *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"),
        *_mounts(everything),
        *(word for folder in folders for word in ("--ro-bind", folder, folder)),
        *("--remount-ro", "/", "--chdir", str(cwd), "--"),
        *argv,
    ]


def _mounts(allowance: Allowance) -> Iterator[str]:
    """Each path is mounted where it really is, and a link is made wherever else it is known."""
    real = {path: path.resolve() for path, _ in allowance.paths}
    resolved = Allowance(tuple((real[path], access) for path, access in allowance.paths))
    mounted: dict[Path, Access] = {}

    def inherited(path: Path) -> Access:
        return next((mounted[parent] for parent in path.parents if parent in mounted), "hidden")

    for path, access in resolved.outermost_first():
        if access == inherited(path) != "write" or not path.exists():
            continue
        mounted[path] = access
        if access != "hidden":
            yield from (_BIND[access], str(path), str(path))
        elif path.is_dir():
            yield from ("--tmpfs", str(path))
        else:
            yield from ("--ro-bind", "/dev/null", str(path))
    links = {
        link
        for path, access in allowance.paths
        if access != "hidden" and real[path] != path
        for link in _links_to(path)
    }
    for link in sorted(links):
        if inherited(link) == "hidden":
            yield from ("--symlink", str(link.readlink()), str(link))


def _links_to(path: Path, depth: int = 0) -> Iterator[Path]:
    """Every symbolic link on the way to a path, each under the real name of its folder."""
    for part in (*reversed(path.parents), path):
        if depth < 16 and part.is_symlink():
            yield (link := part.parent.resolve() / part.name)
            yield from _links_to(link.parent / link.readlink(), depth + 1)
