"""Files that must survive a loss of power."""

import fcntl
import os
import sys
from pathlib import Path

from state.home import private


def sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        # There, fsync leaves the data in the drive's cache.
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


def create(path: Path, content: bytes) -> None:
    """Make a private file that, whenever the power goes, is either whole or absent."""
    draft = path.with_name(f".{path.name}.draft")
    with open(draft, "wb", buffering=0, opener=private) as file:
        file.write(content)
        sync(file.fileno())
    draft.replace(path)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)
