"""Running a confined command as another OS user: sudo starts it, and ACLs let it in.

Seats may share that user, so grants only ever widen. Keeping seats apart is the sandbox's job.
"""

import os
import pwd
import shutil
import stat
import subprocess
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Literal

from controllers.host.sandbox.allowance import Allowance

_Right = Literal["traverse", "read", "write"]

_SUDO = "/usr/bin/sudo"
_TIMEOUT_SECONDS = 60
_PATHS_PER_CALL = 200

# sudo drops or rewrites PATH, PYTHONPATH and many more, and logs the values it is told to keep by
# name. So each variable crosses inside one that means nothing to sudo, and `env -S` unpacks them
# in its own memory, where no process listing shows them.
_CARRY_ENVIRONMENT = """\
import os, signal, sys
sudo, user, *argv = sys.argv[1:]
packed = {f"YARD_{n}": "=".join(pair) for n, pair in enumerate(os.environ.items())}
unpack = " ".join(["-i", "--", *("${%s}" % name for name in packed)])
for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
    signal.signal(ignored_by_python, signal.SIG_DFL)
os.execve(sudo, [sudo, "-n", "-E", "-u", user, "--", "/usr/bin/env", "-S", unpack, *argv], packed)
"""

_POSIX_RIGHTS: dict[_Right, str] = {"traverse": "x", "read": "rX", "write": "rwX"}
_MACOS_READ = "read,execute,readattr,readextattr,readsecurity"
_MACOS_RIGHTS: dict[_Right, str] = {
    "traverse": "search,readattr",
    "read": _MACOS_READ,
    "write": f"{_MACOS_READ},write,append,delete,writeattr,writeextattr",
}


def wrap(allowance: Allowance, argv: Sequence[str]) -> list[str]:
    """Only the three standard descriptors reach the command."""
    return _as_user(allowance.user, argv) if allowance.user else list(argv)


def share(allowance: Allowance) -> None:
    """Call before each launch, once the paths and sockets exist. Raises OSError on a refusal."""
    if not (user := allowance.user):
        return
    entries = {path.resolve(): access for path, access in allowance.paths}
    entries |= {socket.resolve(): "write" for socket in allowance.sockets}
    for root, access in sorted(entries.items()):
        if access == "hidden" or not root.exists():
            continue
        for folder in reversed(root.parents):
            if not folder.stat().st_mode & stat.S_IXOTH and not _may(user, "-x", folder):
                _grant(user, "traverse", [folder])
        paths = _own_paths(root, boundaries=entries)
        if access == "write":
            _grant(user, "write", list(paths))
        elif (private := list(filter(_is_private, paths))) and not _may(user, "-w", root):
            _grant(user, "read", private)


def kill(user: str, pid: int, number: int) -> None:
    _run(_as_user(user, ["/bin/sh", "-c", f"kill -{int(number)} {pid}"]))


def problem(user: str) -> str | None:
    try:
        pwd.getpwnam(user)
    except KeyError:
        create = "sysadminctl -addUser" if sys.platform == "darwin" else "useradd --system"
        return f"there is no user {user!r}; create it with `sudo {create} {user}`"
    if not shutil.which(_SUDO):
        return f"{_SUDO} is missing; install the package `sudo`"
    if sys.platform != "darwin" and not shutil.which("setfacl"):
        return "setfacl is missing; install the package `acl`"
    if not _may(user, "-x", Path("/")):
        # With use_pty the command would get a terminal that the sandbox does not know.
        return (
            f"sudo does not let {_operator()} act as {user}; run `sudo visudo -f "
            f"/etc/sudoers.d/yard` and add the lines `{_operator()} ALL=({user}) NOPASSWD:SETENV: "
            f"/usr/bin/env` and `Defaults>{user} !use_pty`"
        )
    return None


def _as_user(user: str, argv: Sequence[str]) -> list[str]:
    return [sys.executable, "-IS", "-c", _CARRY_ENVIRONMENT, _SUDO, user, *argv]


def _operator() -> str:
    return pwd.getpwuid(os.getuid()).pw_name


def _may(user: str, test: Literal["-x", "-w"], path: Path) -> bool:
    return _run(_as_user(user, ["/bin/test", test, str(path)])).returncode == 0


def _own_paths(root: Path, boundaries: Collection[Path]) -> Iterator[Path]:
    """Only an owner can set an ACL. Links are left alone: a seat chooses where they lead."""
    unvisited = [root]
    while unvisited:
        path = unvisited.pop()
        try:
            found = path.lstat()
            if stat.S_ISDIR(found.st_mode):
                unvisited += [child for child in path.iterdir() if child not in boundaries]
        except (FileNotFoundError, PermissionError):
            continue
        if found.st_uid == os.getuid() and not stat.S_ISLNK(found.st_mode):
            yield path


def _is_private(path: Path) -> bool:
    return not path.lstat().st_mode & stat.S_IROTH


def _grant(user: str, right: _Right, paths: Sequence[Path]) -> None:
    # What the user makes in a writable folder must stay usable by the operator too.
    users = [user, _operator()] if right == "write" else [user]
    for are_folders in (True, False):
        group = [str(path) for path in paths if path.is_dir() == are_folders]
        for command in _acl_commands(users, right, inherited=are_folders and right != "traverse"):
            for start in range(0, len(group), _PATHS_PER_CALL):
                done = _run([*command, *group[start : start + _PATHS_PER_CALL]])
                if done.returncode:
                    raise OSError(f"cannot give {user} access: {done.stderr.strip()}")


def _acl_commands(users: Sequence[str], right: _Right, *, inherited: bool) -> list[list[str]]:
    if sys.platform == "darwin":
        rights = _MACOS_RIGHTS[right]
        if inherited:
            rights += ",file_inherit,directory_inherit" + (",delete_child" * (right == "write"))
        return [["/bin/chmod", "-h", "+a", f"user:{user} allow {rights}"] for user in users]
    entries = [f"user:{user}:{_POSIX_RIGHTS[right]}" for user in users]
    if inherited:
        entries += [f"default:{entry}" for entry in entries]
    return [["setfacl", "--physical", "--modify", ",".join(entries), "--"]]


def _run(argv: Sequence[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        argv,
        cwd="/",
        env={"PATH": os.environ.get("PATH", os.defpath)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        timeout=_TIMEOUT_SECONDS,
    )
