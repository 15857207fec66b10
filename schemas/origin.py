"""Fields that point at files, and so depend on where a spec was read from.

The loader passes an Origin as pydantic's validation context. Stored specs have none: their paths
are already absolute, and their files already inlined.
"""

import re
from typing import Annotated, Protocol

from pydantic import AfterValidator, ValidationInfo

from schemas.base import Filled, Scalar

# Linux refuses an environment variable over 128 KiB, and a prompt travels in one.
MAX_PROSE_BYTES = 100_000


class Origin(Protocol):
    """Each method raises ValueError with a message for the operator."""

    def absolute(self, path: str) -> str: ...

    def program(self, path: str) -> str | None:
        """Where to run this file from, if there is one."""

    def read(self, path: str) -> str: ...


def is_local(url: str) -> bool:
    """Git's own rule: a colon before the first slash makes it a URL."""
    return not re.match(r"[^/]*:", url)


def _path(path: str, info: ValidationInfo) -> str:
    origin: Origin | None = info.context
    return origin.absolute(path) if origin else path


def _program(program: str, info: ValidationInfo) -> str:
    return _path(program, info) if "/" in program else program


def _git_url(url: str, info: ValidationInfo) -> str:
    if url.startswith("-") or re.match(r"(ext|fd)::", url):
        raise ValueError("must be a git URL or a path")
    if re.match(r"\w+://[^/@]*:[^/@]+@|https?://\w{32,}@", url):
        raise ValueError("must not hold a password or token; use a git credential helper or SSH")
    return _path(url, info) if is_local(url) else url


def _command(command: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
    origin: Origin | None = info.context
    if origin and command and "/" in command[0] and (program := origin.program(command[0])):
        return program, *command[1:]
    return command


def _prose(text: str) -> str:
    if len(text.encode()) > MAX_PROSE_BYTES:
        raise ValueError(f"must be at most {MAX_PROSE_BYTES:,} bytes")
    return text


def inline_file(fields: object, name: str, origin: Origin | None) -> object:
    """Replace `<name>File` by `<name>` holding its text, so that edits to it show in a diff."""
    if not (origin and isinstance(fields, dict) and isinstance(fields.get(f"{name}File"), str)):
        return fields
    if name in fields:
        raise ValueError(f"has both {name} and {name}File")
    try:
        return fields | {name: origin.read(fields[f"{name}File"]), f"{name}File": None}
    except ValueError:
        return fields  # The field's own validator says what is wrong, on the field's own line.


def _readable(path: str, info: ValidationInfo) -> str:
    if info.context:
        info.context.read(path)
    return path


ProseFile = Annotated[str, AfterValidator(_readable)]
HostPath = Annotated[Filled, AfterValidator(_path)]
Program = Annotated[Filled, AfterValidator(_program)]
GitUrl = Annotated[Filled, AfterValidator(_git_url)]
Command = Annotated[tuple[Scalar, ...], AfterValidator(_command)]
Prose = Annotated[str, AfterValidator(_prose)]
