"""Reading a file that a seat can write, or replace by a link or a pipe."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


def read_untrusted(root: Path, path: Path, last_bytes: int) -> bytes | None:
    """The end of a plain file below `root`. None if it is missing, or any link is on the way."""
    with open_untrusted(root, path) as file, suppress(OSError):
        if file is not None:
            return os.pread(file, last_bytes, max(0, os.fstat(file).st_size - last_bytes))
    return None


@contextmanager
def open_untrusted(root: Path, path: Path) -> Iterator[int | None]:
    """A read-only descriptor of such a file."""
    with ExitStack() as opened:
        plain_file = None
        if path.is_relative_to(root) and ".." not in path.parts:
            with suppress(OSError):
                opened.callback(os.close, at := os.open(root, os.O_DIRECTORY))
                for part in path.relative_to(root).parts:
                    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                    opened.callback(os.close, at := os.open(part, flags, dir_fd=at))
                plain_file = at if stat.S_ISREG(os.fstat(at).st_mode) else None
        yield plain_file
