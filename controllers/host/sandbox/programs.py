"""The files that a command of the operator's needs, wherever its program happens to be."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from controllers.host.sandbox.toolchains import installation, is_system

MAX_SCRIPT_BYTES = 8192
MAX_MODULES = 100
_SHELL = re.compile(r"(ba|da|z)?sh")
_INTERPRETER = re.compile(rf"{_SHELL.pattern}|python[\d.]*|node|deno|bun|tsx|ruby|perl")
# What may stand before a program's name, or between an interpreter and its script.
_PRELUDE = re.compile(
    r"-.*|\w+=.*|[\d.]+[smh]?|pipefail|!|exec|if|then|else|do|time|(.*/)?(env|timeout|nice|nohup)"
)


@dataclass(frozen=True)
class Finder:
    """Finds the program that is named and, if it is an interpreter, its script.

    Other arguments are left alone: to name a file is not to be allowed to read it. Scripts are
    read for the programs that they run in turn, so one that a seat can write must never be.
    """

    search_path: str
    is_trusted: Callable[[Path], bool] = lambda path: True
    _seen: set[Path] = field(default_factory=set)

    def of_command(self, argv: Sequence[str]) -> Iterator[Path]:
        words = [word for word in argv if not _PRELUDE.fullmatch(word)]
        found = words and shutil.which(words[0], path=self.search_path)
        if not found or not (program := Path(found)).is_absolute():
            return
        yield from self._of_file(program)
        if len(words) < 2 or not _INTERPRETER.fullmatch(program.name):
            return
        if _SHELL.fullmatch(program.name) and any(re.fullmatch(r"-\w*c", it) for it in argv):
            yield from self.of_script(words[1])
        elif words[1].startswith("/") and os.path.isfile(words[1]):  # noqa: PTH113
            yield from self._of_file(Path(words[1]))

    def of_script(self, script: str) -> Iterator[Path]:
        for line in re.split(r"[;&|\n()]+", script):
            words = re.findall(r"'[^']*'|\"[^\"]*\"|\S+", line)
            yield from self.of_command([word.strip("'\"") for word in words])

    def _of_file(self, file: Path) -> Iterator[Path]:
        real = file.resolve()
        if (
            file in self._seen
            or is_system(real)
            or not (self.is_trusted(file) and self.is_trusted(real))
        ):
            return
        self._seen.add(file)
        beside = (*installation(file.parent), *installation(real.parent))
        modules = sorted(real.parent.glob("*.py"))[:MAX_MODULES] if real.suffix == ".py" else ()
        yield file
        yield from (it for it in (*beside, *modules) if self.is_trusted(it.resolve()))
        with suppress(OSError), real.open("rb") as opened:
            if opened.read(2) == b"#!":
                first, _, body = (
                    opened.read(MAX_SCRIPT_BYTES).decode(errors="replace").partition("\n")
                )
                yield from self.of_script(first)
                if first.strip().endswith("sh"):
                    yield from self.of_script(body.replace("\0", ""))
