"""What a sandbox must see for the operator's programs to run, without seeing their home."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

# What the sandbox shows in any case.
_SYSTEM = (
    ("/usr", "/bin", "/sbin", "/System", "/Library", "/opt/homebrew", "/opt/local", "/nix/store")
    if sys.platform == "darwin"
    else ("/usr", "/bin", "/sbin", "/opt", "/nix", "/snap")
)
_ROOTS_UNDER_HOME = (
    *(
        ".nvm",
        ".sdkman/candidates",
        ".bun",
        ".deno/bin",
        ".ghcup",
        ".dotnet",
        ".rvm",
        ".tool-versions",
    ),
    *(".local/pipx", ".local/share/pipx", ".local/share/uv/tools", ".local/share/fnm"),
    ".local/share/pnpm",
)
_NOT_A_PLACE = ("PATH", "PYTHONUSERBASE")
_INSTALLED_BESIDE_BIN = ("bin", "lib", "lib64", "libexec", "include")
_MARKS_OF_A_PREFIX = (
    "pyvenv.cfg",
    "conda-meta",
    "Cellar",
    "bin/gofmt",
    "bin/javac",
    "include/node",
)


def of_operator(home: Path, variables: Mapping[str, str]) -> list[Path]:
    """`variables` are those that the sandbox is given: PATH, toolchain roots and certificates."""
    found = [home / root for root in _ROOTS_UNDER_HOME]
    found += (Path(value) for name, value in variables.items() if name not in _NOT_A_PLACE)
    for folder in filter(Path.is_absolute, map(Path, variables["PATH"].split(os.pathsep))):
        found += folder, *installation(folder)
        # Only /usr/local, of the system's folders, is where people link their own programs.
        if not is_system(folder) or folder.is_relative_to("/usr/local"):
            found += (it for link in _links_in(folder) for it in (link, *installation(link.parent)))
    # A PATH that holds the home folder itself, or /tmp, is no reason to open all of it.
    too_wide = {home, *home.parents, Path("/tmp")}
    wanted = {
        it for it in found if it.is_absolute() and it.exists() and not is_system(it)
    } - too_wide
    return sorted(it for it in wanted if it.resolve() != it or wanted.isdisjoint(it.parents))


def installation(folder: Path) -> Iterator[Path]:
    """What belongs with the programs in a folder."""
    prefix = folder.parent
    if packages := [it for it in (folder, *folder.parents) if it.name == "node_modules"]:
        yield packages[-1]
    elif folder.name not in ("bin", "sbin", "shims") or is_system(folder):
        return
    elif prefix != Path.home() and any((prefix / mark).exists() for mark in _MARKS_OF_A_PREFIX):
        yield prefix
        python = (folder / "python").resolve()
        if (prefix / "pyvenv.cfg").exists() and python.parent != folder.resolve():
            yield from (folder / "python", *installation(python.parent))
    else:
        yield from (prefix / name for name in _INSTALLED_BESIDE_BIN if (prefix / name).exists())


def is_system(path: Path) -> bool:
    return any(path.is_relative_to(root) for root in _SYSTEM)


def _links_in(folder: Path) -> list[Path]:
    with suppress(OSError, RuntimeError):
        return [entry.resolve() for entry in folder.iterdir() if entry.is_symlink()]
    return []
