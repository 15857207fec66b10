"""Putting a command under an Allowance, with whichever sandbox this system has."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from controllers.host.sandbox import bubblewrap, toolchains
from controllers.host.sandbox.allowance import Allowance
from schemas.controller import Transient

NAME = "seatbelt" if sys.platform == "darwin" else "bubblewrap"
TURN_OFF = "or, to run without one, set `sandbox: {enabled: false}` in the Policy"

_HERE = Path(__file__).parent
# The interpreter itself and not its virtualenv, which these scripts have no use for.
PYTHON = (os.path.realpath(sys.executable), "-I", "-S")
PYTHON_FILES = (*toolchains.of_command(PYTHON[:1], ""), Path(sys.base_prefix, "lib"), _HERE / "doorway.py")


class Unavailable(Transient):
    pass


@dataclass(frozen=True)
class Contact:
    """How the proxy reaches the daemon, and says whose it is."""

    sockets: Path
    daemon: Path
    token: str
    upstream: Mapping[str, str]
    log: Path | None = None


@dataclass(frozen=True)
class Enclosure:
    allowance: Allowance
    contact: Contact


def confine(
    enclosure: Enclosure, argv: Sequence[str], cwd: Path, env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    allowance, contact = enclosure.allowance, enclosure.contact
    if sys.platform != "darwin" and not bubblewrap.program():
        raise Unavailable(f"the sandbox needs bubblewrap: install that package, {TURN_OFF}")
    # The loader obeys these before any sandbox is in place, and they may name a seat's files.
    loader = {name: value for name, value in env.items() if name.startswith(("LD_", "DYLD_"))}
    outside = {name: value for name, value in env.items() if name not in loader}
    argv = ["/usr/bin/env", *(f"{name}={value}" for name, value in loader.items()), *argv]
    if not (network := allowance.network):
        return _wrap(allowance, cwd, argv), outside
    meeting_place = contact.sockets / f"n{secrets.token_hex(6)}" / "s"
    if sys.platform != "darwin":
        ports = " ".join(map(str, sorted(set(network.loopback_ports))))
        argv = [*PYTHON, str(_HERE / "doorway.py"), str(meeting_place), ports, *argv]
        allowance = replace(allowance, sockets=(*allowance.sockets, meeting_place))
    orders = {
        "daemon": str(contact.daemon),
        "token": contact.token,
        "always": network.always,
        "log": contact.log and str(contact.log),
        "upstream": dict(contact.upstream),
    }
    launcher = [*PYTHON, str(_HERE / "launcher.py"), str(meeting_place)]
    confined = _wrap(allowance.plus("read", *PYTHON_FILES), cwd, argv)
    return [*launcher, *confined], outside | {"YARD_PROXY": json.dumps(orders)}


def _wrap(allowance: Allowance, cwd: Path, argv: Sequence[str]) -> list[str]:
    return bubblewrap.wrap(allowance, cwd, argv)
