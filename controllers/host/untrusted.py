"""Reading a file that a seat can write, or replace by a link or a pipe."""

import os
import stat
from pathlib import Path


def read_untrusted(root: Path, path: Path, last_bytes: int) -> bytes | None:
    """The end of a plain file below `root`. None if it is missing, or any link is on the way."""
    if not path.is_relative_to(root) or ".." in path.parts:
        return None
    opened = []
    try:
        opened.append(os.open(root, os.O_DIRECTORY))
        for part in path.relative_to(root).parts:
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            opened.append(os.open(part, flags, dir_fd=opened[-1]))
        found = os.fstat(opened[-1])
        if not stat.S_ISREG(found.st_mode):
            return None
        return os.pread(opened[-1], last_bytes, max(0, found.st_size - last_bytes))
    except OSError:
        return None
    finally:
        for descriptor in opened:
            os.close(descriptor)
