"""What Seatbelt refused, from the system log, and the Policy line that would allow it."""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

_LOG = "/usr/bin/log"
_PREDICATE = 'sender == "Sandbox" AND eventMessage CONTAINS "deny("'
_TIMEOUT_SECONDS = 20

_DENIAL = re.compile(r"\(\d+\) deny\(\d+\) ([a-z][a-z*-]*)(?: +(.*\S))?")
_ADDRESS = re.compile(r"(?:remote:)?(?P<host>[^/\s]+):(?P<port>\d+)")
_LOOPBACK = {"localhost", "127.0.0.1", "::1", "[::1]"}
_RESOLVER = "/private/var/run/mDNSResponder"
# System libraries try these in nearly every process, and carry on without them.
_NOISE = re.compile(
    r"mach-lookup com\.apple\.(diagnosticd|analyticsd|tccd|distributed_notifications|lsd\."
    r"|CoreServices\.|coreservices\.|windowserver\.|DiskArbitration\.|pasteboard\.).*"
    r"|network-outbound /private/var/run/syslog"
    r"|file-\S+ .*/(\.CFUserTextEncoding|\.GlobalPreferences[^/]*|xcrun_db[^/]*)"
    r"|(user-preference-read|system-info|iokit-get-properties)\b.*"
)
_UNFIXABLE = "no spec line allows this; if the seat needs it, please report it"


def recent(seconds: float) -> str:
    """The denials of every sandboxed process on this machine, yard's or not."""
    if sys.platform == "darwin":
        period = f"{math.ceil(seconds)}s"
        argv = [_LOG, "show", "--style", "compact", "--last", period, "--predicate", _PREDICATE]
        try:
            shown = subprocess.run(argv, capture_output=True, timeout=_TIMEOUT_SECONDS, check=True)
        except (OSError, subprocess.SubprocessError):
            return ""
        return shown.stdout.decode(errors="replace")
    return ""


def advice(log_text: str, home: Path) -> list[str]:
    lines = []
    for operation, target in dict.fromkeys(_DENIAL.findall(log_text)):
        denied = f"{operation} {target}".rstrip()
        if not _NOISE.fullmatch(denied):
            # A seat chooses the names of its files, and this goes to the operator's terminal.
            shown = denied if denied.isprintable() else ascii(denied)
            lines.append(f"denied {shown}: {_remedy(operation, target, home)}")
    return lines


def _remedy(operation: str, target: str, home: Path) -> str:
    if operation == "network-outbound":
        return _network_remedy(target)
    if not target.startswith("/") or target.startswith("/dev/"):
        return _UNFIXABLE
    path = Path(target)
    spelled = json.dumps(f"~/{path.relative_to(home)}" if home in path.parents else target)
    if operation.startswith("file-read") or operation == "file-map-executable":
        return f"the Policy can allow it with `sandbox: {{readablePaths: [{spelled}]}}`"
    if operation.startswith("file-write"):
        return f"the Policy can allow it with `writablePaths: [{spelled}]`"
    return _UNFIXABLE


def _network_remedy(target: str) -> str:
    by_proxy = "the program must use HTTPS_PROXY, and the Policy needs `sandbox: {hosts: [HOST]}`"
    if target == _RESOLVER:
        return by_proxy
    if not (address := _ADDRESS.fullmatch(target)):
        return _UNFIXABLE
    host, port = address.groups()
    by_port = f"the Policy can allow it with `sandbox: {{loopbackPorts: [{port}]}}`"
    if host in _LOOPBACK:
        return by_port
    # The log usually withholds the host.
    if host == "*":
        return by_proxy if port in ("80", "443") else f"on loopback, {by_port}; else {by_proxy}"
    return by_proxy.replace("HOST", json.dumps(f"{host}:{port}"))
