"""Before the first launch: proof that the sandbox starts, lets work happen and keeps things out."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from controllers.host.sandbox import confinement, denials, other_user
from controllers.host.sandbox.allowance import Allowance, Network
from controllers.host.sandbox.confinement import TURN_OFF, Contact, Enclosure, Unavailable

_SCRIPT = 'echo ok > inside && ! cat ../canary 2>/dev/null && git --version && bash -c "cat inside"'
_FIX = (
    "start yard outside any other sandbox, since profiles do not nest"
    if sys.platform == "darwin"
    else "allow unprivileged user namespaces (on Ubuntu, by an AppArmor profile for /usr/bin/bwrap"
    " that grants `userns`; in a container, with a seccomp profile that permits them)"
)
LOG_LAG_SECONDS = 4
_passed: set[str | None] = set()


def has_passed(user: str | None) -> bool:
    return user in _passed


def problem(base: Allowance, contact: Contact, search_path: str) -> str | None:
    """What is wrong and how to mend it."""
    if base.user and (missing := other_user.problem(base.user)):
        return missing
    with tempfile.TemporaryDirectory(prefix="yard-self-test-") as scratch:
        inside, canary = Path(scratch).resolve() / "inside", Path(scratch).resolve() / "canary"
        inside.mkdir()
        canary.write_text("The sandbox let a file outside it be read.")
        allowance = Allowance(base.paths, network=Network(), user=base.user)
        allowance = allowance.plus("hidden", inside.parent).plus("write", inside)
        try:
            argv, env = confinement.confine(
                Enclosure(allowance, contact),
                ["sh", "-c", _SCRIPT],
                inside,
                {"PATH": search_path, "HOME": str(inside)},
            )
            done = subprocess.run(
                argv,
                cwd=inside,
                env=env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=60,
            )
        except (Unavailable, OSError, subprocess.TimeoutExpired) as error:
            return str(error)
    if not done.returncode:
        _passed.add(base.user)
        return None
    said = " ".join((done.stderr or done.stdout).split())[:500]
    return "\n".join(
        (f"the sandbox failed its self-test: {said}", *(diagnosis() or [f"fix: {_FIX}"]), TURN_OFF)
    )


def diagnosis() -> list[str]:
    """What Seatbelt has lately denied, each with the line of a Policy that would allow it."""
    if sys.platform != "darwin":
        return []
    time.sleep(LOG_LAG_SECONDS)
    return denials.advice(denials.recent(LOG_LAG_SECONDS + 30), Path.home())
