"""What a sandbox must see for the operator's programs to run, without seeing their home."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

_SYSTEM = tuple(
    map(Path, ("/usr", "/bin", "/sbin", "/opt", "/nix", "/snap", "/System", "/Library"))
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
_MARKS_OF_A_PREFIX = ("pyvenv.cfg", "conda-meta", "Cellar", "release", "VERSION", "include/node")
_INTERPRETER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|deno|bun|tsx|ruby|perl|env|exec")


def of_operator(home: Path, variables: Mapping[str, str]) -> list[Path]:
    """`variables` are those that the sandbox is given: PATH, toolchain roots and certificates."""
    named = (
        Path(v) for name, v in variables.items() if name not in _NOT_A_PLACE and v.startswith("/")
    )
    found = [*named, *(home / root for root in _ROOTS_UNDER_HOME)]
    for folder in (
        Path(entry) for entry in variables["PATH"].split(os.pathsep) if entry.startswith("/")
    ):
        if not _is_system(folder) and folder.is_dir():
            found += [folder, *_installation(folder)]
            with suppress(OSError):
                links = (entry.resolve() for entry in folder.iterdir() if entry.is_symlink())
                found += [
                    path for target in links for path in (target, *_installation(target.parent))
                ]
    # A PATH that holds the home folder itself, or /tmp, is no reason to open all of it.
    too_wide = {home, *home.parents, Path("/tmp")}
    return [
        it
        for it in dict.fromkeys(found)
        if it.exists() and not _is_system(it) and it not in too_wide
    ]


def of_command(argv: Sequence[str], search_path: str, depth: int = 0) -> Iterator[Path]:
    """The program that the operator named and, if it is an interpreter, its script.

    Other arguments are left alone: to name a file is not to be allowed to read it.
    """
    found = shutil.which(argv[0], path=search_path) if "/" not in argv[0] else argv[0]
    if (
        depth > 3
        or not found
        or not (program := Path(found)).is_absolute()
        or not program.is_file()
    ):
        return
    if not _is_system(program):
        yield from (
            program,
            *_installation(program.parent),
            *_installation(program.resolve().parent),
        )
        yield from _of_shebang(program, search_path, depth + 1)
    operands = [word for word in argv[1:] if not re.match(r"-|\w+=", word)]
    if operands and _INTERPRETER.fullmatch(program.name):
        is_inline = program.name.endswith("sh") and any(
            re.fullmatch(r"-\w*c", it) for it in argv[1:]
        )
        yield from (
            of_script(operands[0], search_path, depth + 1)
            if is_inline
            else of_command(operands, search_path, depth + 1)
        )


def of_script(script: str, search_path: str, depth: int = 0) -> Iterator[Path]:
    """As `of_command`, for each command of a shell script that names an absolute path."""
    for line in re.split(r"[;&|\n(]+", script):
        words = [it.strip("'\"") for it in re.findall(r"'[^']*'|\"[^\"]*\"|\S+", line)]
        words = [it for it in words if not re.match(r"\w+=|(exec|then|do|else|if|time|!)$", it)]
        if any(word.startswith("/") for word in words[:3]):
            yield from of_command(words, search_path, depth)


def _of_shebang(program: Path, search_path: str, depth: int) -> Iterator[Path]:
    with suppress(OSError), program.open("rb") as file:
        if file.read(2) == b"#!":
            interpreter, _, body = file.read(8192).decode(errors="replace").partition("\n")
            yield from of_script(interpreter, search_path, depth)
            if interpreter.strip().endswith("sh"):
                yield from of_script(body, search_path, depth)


def _installation(folder: Path) -> Iterator[Path]:
    """What belongs with the programs in a folder."""
    if packages := [
        parent for parent in (folder, *folder.parents) if parent.name == "node_modules"
    ]:
        yield packages[-1]
    elif folder.name in ("bin", "sbin", "shims") and not _is_system(folder):
        prefix = folder.parent
        if prefix != Path.home() and any((prefix / mark).exists() for mark in _MARKS_OF_A_PREFIX):
            yield prefix
        else:
            yield from (prefix / name for name in _INSTALLED_BESIDE_BIN if (prefix / name).exists())
        if (prefix / "pyvenv.cfg").exists() and (
            python := (folder / "python").resolve()
        ).parent != folder:
            yield from (folder / "python", *_installation(python.parent))


def _is_system(path: Path) -> bool:
    return any(path.is_relative_to(root) for root in _SYSTEM)
