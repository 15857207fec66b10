"""Putting a command under an Allowance, with whichever sandbox this system has."""

import json
import os
import secrets
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from controllers.host.sandbox import bubblewrap, other_user, seatbelt
from controllers.host.sandbox.allowance import Access, Allowance
from controllers.host.sandbox.programs import Finder
from schemas.controller import Transient
from state.home import Home

NAME = "seatbelt" if sys.platform == "darwin" else "bubblewrap"
TURN_OFF = "or, to run without one, set `sandbox: {enabled: false}` in the Policy"

_HERE = Path(__file__).parent
# The interpreter itself and not its virtualenv, which these scripts have no use for.
PYTHON = (os.path.realpath(sys.executable), "-I", "-S")
PYTHON_FILES = (
    *Finder("").of_command(PYTHON[:1]),
    Path(sys.base_prefix, "lib"),
    _HERE / "doorway.py",
)

_shared: dict[tuple[str, Path], tuple[int, int]] = {}


class Unavailable(Transient):
    pass


@dataclass(frozen=True)
class Contact:
    """How the proxy reaches the daemon, and says whose it is."""

    home: Home
    token: str
    upstream: Mapping[str, str]
    log: Path | None = None

    def closed_ports(self) -> list[int]:
        """The operator's listener, for a sandbox that shares the host's loopback."""
        with suppress(FileNotFoundError):
            return [json.loads(self.home.endpoint.read_bytes())["port"]]
        return []


@dataclass(frozen=True)
class Enclosure:
    allowance: Allowance
    contact: Contact
    search_path: str = ""
    """The operator's PATH. The one inside may begin with a folder that a seat can write."""

    def needs_of(self, argv: Sequence[str]) -> list[Path]:
        home = self.contact.home
        writable = [path.resolve() for path, access in self.allowance.paths if access == "write"]

        def is_trusted(path: Path) -> bool:
            is_state = path.is_relative_to(home.root) and not path.is_relative_to(home.programs)
            return not (is_state or any(map(path.is_relative_to, writable)))

        return list(Finder(self.search_path, is_trusted).of_command(argv))


def confine(
    enclosure: Enclosure, argv: Sequence[str], cwd: Path, env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    allowance, contact = enclosure.allowance, enclosure.contact
    if sys.platform != "darwin" and not bubblewrap.program():
        raise Unavailable(f"the sandbox needs bubblewrap: install that package, {TURN_OFF}")
    # The loader obeys these before any sandbox is in place, and they may name a seat's files.
    loader = {name: value for name, value in env.items() if name.startswith(("LD_", "DYLD_"))}
    # The operator's proxy settings may hold a login, and only yard's own proxy has use for them.
    outside = {
        n: value for n, value in env.items() if n not in loader and "_proxy" not in n.lower()
    }
    argv = ["/usr/bin/env", *(f"{name}={value}" for name, value in loader.items()), *argv]
    if not (network := allowance.network):
        return _wrap(allowance, contact, cwd, argv), outside
    meeting_place = contact.home.sockets / f"n{secrets.token_hex(6)}" / "s"
    if sys.platform != "darwin":
        ports = " ".join(map(str, sorted(set(network.loopback_ports))))
        argv = [*PYTHON, str(_HERE / "doorway.py"), str(meeting_place), ports, *argv]
        allowance = replace(allowance, sockets=(*allowance.sockets, meeting_place))
    orders = {
        "daemon": str(contact.home.seat_socket),
        "token": contact.token,
        "always": network.always,
        "log": contact.log and str(contact.log),
        "upstream": dict(contact.upstream),
    }
    launcher = [*PYTHON, str(_HERE / "launcher.py"), str(meeting_place)]
    confined = _wrap(allowance.plus("read", *PYTHON_FILES), contact, cwd, argv)
    return [*launcher, *confined], outside | {"YARD_PROXY": json.dumps(orders)}


def _wrap(allowance: Allowance, contact: Contact, cwd: Path, argv: Sequence[str]) -> list[str]:
    if sys.platform == "darwin":
        confined = seatbelt.wrap(allowance, argv, denied_ports=contact.closed_ports())
    else:
        confined = bubblewrap.wrap(allowance, cwd, argv)
    if user := allowance.user:
        # The proxy's meeting place is not there yet, but its neighbour opens the way to it.
        allowance = allowance.plus("read", contact.home.seat_socket.parent)
        new = (entry for entry in allowance.paths if _is_new_to(user, entry))
        other_user.share(replace(allowance, paths=tuple(new)))
    return other_user.wrap(allowance, confined)


def _is_new_to(user: str, entry: tuple[Path, Access]) -> bool:
    """Sharing walks a whole tree, so it is not done again for one that has been."""
    path, access = entry
    if access == "hidden" or not path.exists():
        return True
    found = path.stat()
    mark = found.st_ino, found.st_mtime_ns
    is_new, _shared[user, path] = _shared.get((user, path)) != mark, mark
    return is_new
