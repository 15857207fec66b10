"""Where one seat's things are on disk."""

import hashlib
import os
import shutil
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from controllers.host.environment import Quarters
from controllers.host.tokens import Tokens
from controllers.seats.holder.client import Holder
from state.home import Home

BRIEF = "brief.md"
PARKED_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Desk:
    home: Home
    seat: str

    @property
    def root(self) -> Path:
        return self.home.seat(self.seat)

    @property
    def launch_folder(self) -> Path:
        return self.root / "launch"

    @property
    def brief(self) -> Path:
        return self.launch_folder / BRIEF

    @property
    def cli_folder(self) -> Path:
        return self.root / "cli"

    @property
    def last_screen(self) -> Path:
        return self.root / "screen.txt"

    @property
    def bin(self) -> Path:
        return self.launch_folder / "bin"

    def clone(self, repo: str) -> Path:
        return self.root / "clones" / repo

    def cloned_repos(self) -> list[str]:
        return sorted(path.name for path in self.root.glob("clones/*"))

    def setup_stamp(self, repo: str) -> Path:
        return self.root / f"{repo}.ready"

    def quarters(self, repo: str) -> Quarters:
        root = self.root
        return Quarters(root / "home", root / "tmp", root / "cache", root / "venvs" / repo)

    def holder(self, tokens: Tokens) -> Holder:
        # A seat's name is too long for a socket's path.
        short = hashlib.sha256(self.seat.encode()).hexdigest()[:16]
        socket = self.home.sockets / f"{short}.sock"
        return Holder(socket, self.root / "holder.lock", tokens.for_holder(self.seat))

    def lend_keychain(self, operator_home: Path) -> None:
        """On macOS a CLI keeps its login in the Keychain, which it finds through $HOME."""
        if sys.platform == "darwin":
            # The seat can write its home, so no link in it is followed.
            (library := self.root / "home/Library").mkdir(exist_ok=True)
            folder = os.open(library, os.O_DIRECTORY | os.O_NOFOLLOW)
            with suppress(FileExistsError):
                os.symlink(operator_home / "Library/Keychains", "Keychains", dir_fd=folder)
            os.close(folder)

    def park(self, repo: str) -> Path:
        """Set a clone aside, with whatever git ignores in it, and drop those parked long ago."""
        self.home.parked.mkdir(exist_ok=True)
        for old in self.home.parked.iterdir():
            parked_at = old.name.partition("-")[0]
            if parked_at.isdigit() and int(parked_at) < time.time() - PARKED_SECONDS:
                shutil.rmtree(old, ignore_errors=True)
        self.setup_stamp(repo).unlink(missing_ok=True)
        place = self.home.parked / f"{int(time.time())}-{self.seat}-{repo}"
        return self.clone(repo).rename(place)
