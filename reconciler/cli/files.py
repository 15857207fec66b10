"""Finding and reading the spec files that -f names."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click

from reconciler.cli.output import Function
from schemas.api import SpecFile
from schemas.errors import Problem, Refusal
from schemas.files import MAX_FILE_BYTES, decode, is_spec


def option(required: bool = True) -> Callable[[Function], Function]:
    help = "A spec file, a folder of them, or - for stdin. May be repeated."
    return click.option("-f", "--filename", "paths", multiple=True, required=required, help=help)


def read(paths: Sequence[str]) -> list[SpecFile]:
    return [
        _read_or_fault(path) for path in {os.path.realpath(it): it for it in expand(paths)}.values()
    ]


def _read_or_fault(path: str) -> SpecFile:
    try:
        return _read(path)
    except OSError as error:
        faults = [
            Problem(f"cannot be read: {error.strerror}", "check the path and its permissions", path)
        ]
    except Refusal as unreadable:
        faults = unreadable.problems
    return SpecFile(name=path, folder="/", text="", faults=[*faults])


def expand(paths: Sequence[str]) -> Iterator[str]:
    return (found for given in paths for found in _expand(given))


def _expand(given: str) -> Iterator[str]:
    if given == "-" or not Path(given).is_dir():
        yield given
        return

    def unreadable(error: OSError) -> None:
        # To skip it would make its objects look removed.
        raise Refusal([Problem(f"cannot be read: {error.strerror}", "", error.filename)])

    visited = set()
    for folder, subfolders, names in os.walk(given, onerror=unreadable, followlinks=True):
        visited.add(os.path.realpath(folder))
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not name.startswith(".") and os.path.realpath(Path(folder, name)) not in visited
        )
        yield from (str(Path(folder, name)) for name in sorted(names) if is_spec(name))


def _read(path: str) -> SpecFile:
    if path == "-":
        name, folder, content = "<stdin>", Path.cwd(), sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    else:
        with Path(path).open("rb") as file:
            name, folder, content = path, Path(path).parent.resolve(), file.read(MAX_FILE_BYTES + 1)
    found = SpecFile(name=name, folder=str(folder), text=decode(content, name))
    return found | {"path": str(folder / Path(path).name)} if Path(path).is_file() else found
