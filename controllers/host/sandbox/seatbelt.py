"""An allowance as a Seatbelt profile, for macOS. The fixed part is in seatbelt.sb."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from controllers.host.sandbox.allowance import Access, Allowance, Network

# The launcher replaces these just before it starts the command.
PROXY_PORT = "@PROXY_PORT@"
TTY = "@TTY@"

_BASE = Path(__file__).with_suffix(".sb")
_NETSTAT = ("/usr/sbin/netstat", "-an", "-p", "tcp")
_LISTENER = re.compile(r"^tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\S+\s+LISTEN\b", re.MULTILINE)

# No mDNSResponder: the proxy resolves names, and a lookup could carry data past it.
_TLS = """\
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow mach-lookup
  (global-name "com.apple.SecurityServer") (global-name "com.apple.trustd.agent")
  (global-name "com.apple.ocspd") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))"""

_KEYCHAIN = """\
(allow mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))
(allow ipc-posix-shm (ipc-posix-name "com.apple.AppleDatabaseChanged"))
(allow user-preference-read (preference-domain "com.apple.security"))
(allow file-read* (subpath "/private/var/db/mds"))
(allow file-read-metadata (regex #"^/private/var/folders(/[^/]+(/[^/]+(/C)?)?)?$"))
(allow file-read* file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/C/mds(/|$)"))"""

# The fcntl commands alter a file through a read-only descriptor. The ioctl is TIOCSTI, which
# types into a terminal; it is given by number because older systems do not know the name.
_FINAL_DENIALS = """\
(deny appleevent-send lsopen)
(deny mach-lookup (xpc-service-name-prefix ""))
(deny system-fcntl (fcntl-command 80 110))
(deny file-ioctl (ioctl-command 2147578994))"""


def wrap(
    allowance: Allowance, argv: Sequence[str], *, denied_ports: Sequence[int] = ()
) -> list[str]:
    """`denied_ports` can be neither reached nor bound, whatever the allowance says."""
    parameters = _Parameters()
    rules = [_BASE.read_text()]
    if allowance.keychain:
        rules.append(_KEYCHAIN)
    if allowance.terminal:
        parameters.values["TTY"] = TTY
        rules.append('(allow file-read* file-write* file-ioctl (literal (param "TTY")))')
    rules += _path_rules(allowance, parameters)
    if allowance.network:
        rules += _network_rules(allowance.network, denied_ports)
    rules.append(_FINAL_DENIALS)
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(rules), *parameters.options(), "--", *argv]


class _Parameters:
    """Paths travel beside the profile, so that no character of theirs can be read as a rule."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}

    def refer_to(self, path: Path) -> str:
        if PROXY_PORT in str(path) or TTY in str(path):
            raise ValueError(f"{path} cannot be sandboxed: its name holds {PROXY_PORT} or {TTY}")
        name = f"PATH_{len(self.values)}"
        self.values[name] = str(path)
        return f'(param "{name}")'

    def options(self) -> list[str]:
        return [word for name, value in self.values.items() for word in ("-D", f"{name}={value}")]


def _path_rules(allowance: Allowance, parameters: _Parameters) -> Iterator[str]:
    # Resolved before they are sorted, since a link can lead to any depth.
    real = replace(allowance, paths=tuple((_real(path), it) for path, it in allowance.paths))
    for path, access in real.outermost_first():
        yield from _access_rules(access, f"(subpath {parameters.refer_to(path)})")
    for socket in allowance.sockets:
        target = f"(literal {parameters.refer_to(_real(socket))})"
        yield f"(allow network-outbound (remote unix-socket {target}))"

    entries = dict(allowance.paths)
    visible = [path for path, access in entries.items() if access != "hidden"]
    for step in _steps_to([*visible, *allowance.sockets]):
        yield f"(allow file-read-metadata (literal {parameters.refer_to(step)}))"
    # Rules follow names. Renaming a folder would carry its contents out from under theirs, and
    # a link left in its place would redirect the next launch's.
    for step in _steps_to([*entries, *allowance.sockets]):
        yield f"(deny file-write-unlink (literal {parameters.refer_to(step)}))"


def _access_rules(access: Access, tree: str) -> Iterator[str]:
    reading = "deny" if access == "hidden" else "allow"
    writing = "allow" if access == "write" else "deny"
    yield f"({reading} file-read* file-map-executable {tree})"
    yield f"({writing} file-write* {tree})"
    yield f"({writing} network-bind network-inbound (local unix-socket {tree}))"
    yield f"({writing} network-outbound (remote unix-socket {tree}))"


def _steps_to(paths: Iterable[Path]) -> list[Path]:
    """Every file, folder and link that the kernel looks at on its way to these paths."""
    steps: set[Path] = set()
    unwalked = list(paths)
    while unwalked:
        path = unwalked.pop()
        for step in {_real(it.parent) / it.name for it in (path, *path.parents)} - steps:
            steps.add(step)
            if step.is_symlink():
                unwalked.append(step.parent / step.readlink())
    return sorted(step for step in steps if step.name != "..")


def _real(path: Path) -> Path:
    # Path.resolve raises on a loop of links.
    return Path(os.path.realpath(path))


def _network_rules(network: Network, denied_ports: Sequence[int]) -> Iterator[str]:
    """macOS has one loopback for everybody, and Seatbelt cannot ask who bound a port. So that
    tests can reach their own servers, it is open except where something already listens.
    """
    yield _TLS
    yield '(allow network-bind network-inbound (local ip "localhost:*"))'
    yield '(allow network-outbound (remote ip "localhost:*"))'
    # Denials say `*`, because `localhost` misses IPv4 addresses in their IPv6 form.
    for port in sorted(_listening_ports() - set(network.loopback_ports)):
        yield f'(deny network-outbound (remote ip "*:{port}"))'
    yield f'(allow network-outbound (remote ip "localhost:{PROXY_PORT}"))'
    for port in denied_ports:
        yield f'(deny network-outbound (remote ip "*:{port}"))'
        yield f'(deny network-bind network-inbound (local ip "*:{port}"))'


def _listening_ports() -> set[int]:
    """netstat sees every user's, but can come back empty from macOS 27. psutil sees our own."""
    table = subprocess.run(_NETSTAT, capture_output=True, text=True, timeout=10, check=False)
    ports = {int(port) for port in _LISTENER.findall(table.stdout)}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            sockets = process.net_connections("tcp")
            ports |= {it.laddr.port for it in sockets if it.status == psutil.CONN_LISTEN}
    return ports
