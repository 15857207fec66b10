"""Where a spec file is, which gives its relative paths their meaning: on disk, or in a commit."""

import hashlib
import os
import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from schemas.origin import MAX_PROSE_BYTES, Origin, is_local


class Place(Origin, Protocol):
    @property
    def file(self) -> str: ...

    @property
    def used(self) -> list[str]:
        """The files that specs have referred to."""


@dataclass(frozen=True)
class OnDisk:
    folder: str
    file: str = ""
    used: list[str] = field(default_factory=list)

    def absolute(self, path: str) -> str:
        return os.path.normpath(Path(self.folder, _with_home(path)))

    def program(self, path: str) -> str | None:
        if not Path(found := self.absolute(path)).is_file():
            return None
        self.used.append(found)
        return found

    def read(self, path: str) -> str:
        if not (found := self.program(path)):
            raise ValueError(f"refers to {self.absolute(path)}, which is not a file")
        try:
            with Path(found).open("rb") as file:
                return _text(file.read(2 * MAX_PROSE_BYTES), path)
        except OSError as error:
            raise ValueError(f"refers to {path}, which cannot be read: {error.strerror}") from None


@dataclass(frozen=True)
class InRepository:
    """A Source's spec: in a commit or, for a preview, in a checkout."""

    url: str
    file: str
    content_of: Callable[[str], bytes | None]
    programs: Path
    is_preview: bool = False
    used: list[str] = field(default_factory=list)

    @classmethod
    def previewing(cls, url: str, path: Path, programs: Path) -> "InRepository":
        top = next((it for it in path.parents if (it / ".git").exists()), path.parent)

        def content_of(inside: str) -> bytes | None:
            return (top / inside).read_bytes() if (top / inside).is_file() else None

        return cls(url, str(path.relative_to(top)), content_of, programs, is_preview=True)

    def absolute(self, path: str) -> str:
        if (path := _with_home(path)).startswith("/"):
            return path
        inside = self._beside(path)
        if inside == ".":
            return self.url
        if not is_local(self.url):
            raise ValueError(f"is {path}, but a path in a Source's specs must be absolute")
        return os.path.normpath(Path(self.url, inside))

    def program(self, path: str) -> str | None:
        """A copy named after its content, so that an edit to the program shows as a change."""
        if path.startswith(("/", "~")):
            return _with_home(path)
        if (content := self._content(path)) is None:
            return None
        copy = self.programs / hashlib.sha256(content).hexdigest()[:16] / posixpath.basename(path)
        if not (self.is_preview or copy.exists()):
            copy.parent.mkdir(parents=True, exist_ok=True)
            draft = copy.parent / ".draft"
            draft.write_bytes(content)
            draft.chmod(0o700)
            draft.rename(copy)
        return str(copy)

    def read(self, path: str) -> str:
        if (content := self._content(path)) is None:
            raise ValueError(f"refers to {path}, which is not a file in this commit")
        return _text(content, path)

    def _beside(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.file), path))

    def _content(self, path: str) -> bytes | None:
        if (inside := self._beside(path)).startswith(("/", "../")):
            return None
        self.used.append(inside)
        return self.content_of(inside)


def _with_home(path: str) -> str:
    return str(Path(path).expanduser()) if path == "~" or path.startswith("~/") else path


def _text(content: bytes, path: str) -> str:
    if len(content) > MAX_PROSE_BYTES:
        raise ValueError(f"refers to {path}, which is over {MAX_PROSE_BYTES:,} bytes")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(f"refers to {path}, which is not UTF-8 text")
    return text.replace("\r\n", "\n")
