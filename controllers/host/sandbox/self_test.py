"""Before the first launch: proof that the sandbox starts, lets work happen, and keeps things out."""

import subprocess
import tempfile
from pathlib import Path

from controllers.host.sandbox import confinement
from controllers.host.sandbox.allowance import Allowance, Network
from controllers.host.sandbox.confinement import TURN_OFF, Contact, Enclosure, Unavailable

_SCRIPT = 'echo ok > inside && ! cat ../canary 2>/dev/null && git --version && bash -c "cat inside"'
_NAMESPACES = (
    "allow unprivileged user namespaces (on Ubuntu, with an AppArmor profile for /usr/bin/bwrap "
    "that grants `userns`; in a container, with a seccomp profile that permits them)"
)
_passed: set[str | None] = set()


def has_passed(user: str | None) -> bool:
    return user in _passed


def problem(base: Allowance, contact: Contact, search_path: str) -> str | None:
    """What is wrong and how to mend it."""
    with tempfile.TemporaryDirectory(prefix="yard-self-test-") as scratch:
        inside, canary = Path(scratch).resolve() / "inside", Path(scratch).resolve() / "canary"
        inside.mkdir()
        canary.write_text("The sandbox let a file outside it be read.")
        allowance = Allowance(base.paths, network=Network(), user=base.user)
        allowance = allowance.plus("hidden", inside.parent).plus("write", inside)
        try:
            argv, env = confinement.confine(Enclosure(allowance, contact), ["sh", "-c", _SCRIPT], inside, {"PATH": search_path, "HOME": str(inside)})
            done = subprocess.run(argv, cwd=inside, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
        except (Unavailable, OSError, subprocess.TimeoutExpired) as error:
            return str(error)
    if not done.returncode:
        _passed.add(base.user)
        return None
    said = " ".join((done.stderr or done.stdout).split())[:500]
    return f"the sandbox failed its self-test: {said}\nfix: {_NAMESPACES}, {TURN_OFF}"
