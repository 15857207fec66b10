"""Before the first launch: proof that the sandbox starts, lets work happen and keeps things out."""

import sys
import tempfile
import threading
import time
from pathlib import Path

from controllers.host import spawn
from controllers.host.sandbox import denials, other_user
from controllers.host.sandbox.allowance import Allowance, Network
from controllers.host.sandbox.confinement import TURN_OFF, Contact, Enclosure, Unavailable
from controllers.host.spawn import Cell

_SCRIPT = 'echo ok > inside && ! cat ../canary 2>/dev/null && git --version && bash -c "cat inside"'
_FIX = (
    "start yard outside any other sandbox, since profiles do not nest"
    if sys.platform == "darwin"
    else "allow unprivileged user namespaces (on Ubuntu, by an AppArmor profile for /usr/bin/bwrap"
    " that grants `userns`; in a container, with a seccomp profile that permits them)"
)
LOG_LAG_SECONDS = 4
TIMEOUT_SECONDS = 60
RETRY_SECONDS = 10
_passed: set[str | None] = set()
_failed: dict[str | None, tuple[float, str]] = {}
_one_at_a_time = threading.Lock()


def problem(base: Allowance, contact: Contact, search_path: str) -> str | None:
    """What is wrong and how to mend it. A pass is remembered, and a failure for a while."""
    if base.user in _passed:
        return None
    with _one_at_a_time:
        until, found = _failed.get(base.user, (0, ""))
        if base.user not in _passed and time.monotonic() >= until:
            if found := _try(base, contact, search_path):
                _failed[base.user] = time.monotonic() + RETRY_SECONDS, found
            else:
                _passed.add(base.user)
        return None if base.user in _passed else found


def _try(base: Allowance, contact: Contact, search_path: str) -> str:
    if base.user and (missing := other_user.problem(base.user)):
        return missing
    with tempfile.TemporaryDirectory(prefix="yard-self-test-") as scratch:
        inside, canary = Path(scratch).resolve() / "inside", Path(scratch).resolve() / "canary"
        inside.mkdir()
        canary.write_text("The sandbox let a file outside it be read.")
        allowance = Allowance(base.paths, network=Network(), user=base.user)
        enclosure = Enclosure(
            allowance.plus("hidden", inside.parent).plus("write", inside), contact
        )
        env = {"PATH": search_path, "HOME": str(inside)}
        try:
            command = Cell(inside, env, enclosure).confine("sh", "-c", _SCRIPT)
            done = spawn.run(command, TIMEOUT_SECONDS, tail_bytes=500)
        except (Unavailable, OSError) as error:
            return str(error)
    if not done.code:
        return ""
    said = f"the sandbox failed its self-test: {' '.join(done.output.split())}"
    return "\n".join((said, *(diagnosis() or [f"fix: {_FIX}"]), TURN_OFF))


def diagnosis() -> list[str]:
    """What Seatbelt has lately denied, each with the line of a Policy that would allow it."""
    if sys.platform != "darwin":
        return []
    time.sleep(LOG_LAG_SECONDS)
    return denials.advice(denials.recent(LOG_LAG_SECONDS + 30), Path.home())
