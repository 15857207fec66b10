"""Build folders that a new clone starts with, where the file system can copy on write.

They are kept from a clone that has run the base's set-up and nothing else, so no agent's files
reach another seat.
"""

import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from controllers.host import spawn
from controllers.host.spawn import Command

# Not virtualenvs or CMake's folders, which have their own path written into them.
FOLDERS = ("node_modules", "target")
COPY_TIMEOUT_SECONDS = 600
_COPY = ("/bin/cp", "-cRp") if sys.platform == "darwin" else ("cp", "-a", "--reflink=always")


@dataclass(frozen=True)
class Warmth:
    store: Path
    """One for each version of the set-up, beside those of earlier versions."""
    env: Mapping[str, str]

    def keep_from(self, clone: Path) -> None:
        if not self.store.exists():
            for outdated in self.store.parent.glob("[!.]*"):
                shutil.rmtree(outdated, ignore_errors=True)
        for name in FOLDERS:
            self._copy(clone / name, self.store / name)

    def give_to(self, clone: Path) -> None:
        for name in FOLDERS:
            self._copy(self.store / name, clone / name)

    def _copy(self, source: Path, target: Path) -> None:
        """All or nothing. Without it the set-up only takes longer."""
        if source.is_symlink() or not source.is_dir() or target.exists():
            return
        self.store.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix=".", dir=self.store.parent, ignore_cleanup_errors=True
        ) as scratch:
            draft = Path(scratch, source.name)
            copy = Command((*_COPY, str(source), str(draft)), Path(scratch), self.env)
            if not spawn.run(copy, COPY_TIMEOUT_SECONDS, tail_bytes=1000).code:
                with suppress(OSError):  # Another seat was quicker.
                    draft.rename(target)
