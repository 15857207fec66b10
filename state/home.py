"""Where everything lives under $YARD_HOME. Light to import: every command needs it."""

import os
import stat
import zlib
from pathlib import Path
from typing import NamedTuple

from schemas.errors import refusal

# macOS allows 104 bytes for a socket's path; this leaves room for the file's own name.
MAX_SOCKET_FOLDER_BYTES = 70
# The group's x bit is left out: it is how an ACL that lets a sandbox's user through shows.
_OPEN_TO_OTHERS = 0o067


class Home(NamedTuple):
    root: Path

    @classmethod
    def from_environment(cls) -> "Home":
        root = os.environ.get("YARD_HOME")
        if not root:
            import platformdirs

            root = platformdirs.user_state_dir("yard")
        return cls(Path(root).expanduser().resolve())

    def create(self) -> None:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            if self.root.stat().st_mode & _OPEN_TO_OTHERS:
                self.root.chmod(0o700)
            self.sockets.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            cause = f"cannot use {self.root} as $YARD_HOME: {error.strerror}"
            raise refusal(cause, "set YARD_HOME to a folder of your own") from error
        found = self.sockets.lstat()
        if (
            found.st_uid != os.getuid()
            or found.st_mode & _OPEN_TO_OTHERS
            or not stat.S_ISDIR(found.st_mode)
        ):
            raise refusal(f"{self.sockets} is not a private folder of yours", "remove it")

    @property
    def database(self) -> Path:
        return self.root / "yard.db"

    @property
    def audit_log(self) -> Path:
        return self.root / "audit.jsonl"

    @property
    def audit_anchor(self) -> Path:
        return self.root / "audit.anchor"

    @property
    def lock(self) -> Path:
        return self.root / "daemon.lock"

    @property
    def endpoint(self) -> Path:
        return self.root / "daemon.json"

    @property
    def log(self) -> Path:
        return self.root / "daemon.log"

    @property
    def key(self) -> Path:
        return self.root / "host.key"

    @property
    def sockets(self) -> Path:
        inside = self.root / "run"
        if len(bytes(inside)) <= MAX_SOCKET_FOLDER_BYTES:
            return inside
        # Not $TMPDIR: the next daemon must find the holders, whatever shell starts it.
        return Path(f"/tmp/yard-{os.getuid()}-{zlib.crc32(bytes(self.root)):08x}")

    @property
    def seat_socket(self) -> Path:
        """In a folder of its own, which is all of `sockets` that a sandbox sees."""
        return self.sockets / "hooks" / "seats.sock"

    @property
    def checkouts(self) -> Path:
        return self.root / "checkouts"

    @property
    def parked(self) -> Path:
        return self.root / "parked"

    def warm(self, repo: str) -> Path:
        return self.root / "warm" / repo

    def mirror(self, repo: str) -> Path:
        return self.root / "mirrors" / f"{repo}.git"

    def source_mirror(self, source: str) -> Path:
        return self.root / "sources" / f"{source}.git"

    @property
    def programs(self) -> Path:
        return self.root / "programs"

    @property
    def name_file(self) -> Path:
        return self.root / "host.name"

    def host_name(self) -> str:
        """What `metadata.hosts` is matched against. Once saved it stays, though macOS renames a
        laptop to suit each network that it joins.
        """
        if self.name_file.exists():
            return self.name_file.read_text().strip()
        return os.uname().nodename.partition(".")[0].lower()

    def check_cache(self, repo: str) -> Path:
        return self.root / "caches" / repo

    def account(self, name: str) -> Path:
        return self.root / "accounts" / name

    def seat(self, name: str) -> Path:
        return self.root / "seats" / name


def private(path: str, flags: int) -> int:
    """An opener for `open` that makes a new file readable by its owner alone."""
    return os.open(path, flags, 0o600)


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, readable by its owner alone."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    with open(draft, "x", encoding="utf-8", opener=private) as file:
        file.write(text)
    draft.replace(path)
