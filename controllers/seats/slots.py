"""Running a command in a heavy slot. Seats run this too, so it imports only the stdlib."""

import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

NICENESS = 10
RENEW_SECONDS = 20
ASK_AGAIN_SECONDS = 0.5
_PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def run_in_slot(argv: Sequence[str], hold: Callable[[str, bool], bool]) -> int:
    """`hold(id, keep)` takes, renews or releases a slot, and says whether it is held."""
    id = secrets.token_hex(4)
    if not hold(id, True):
        print("yard: waiting for a heavy slot", file=sys.stderr)
        while not hold(id, True):
            time.sleep(ASK_AGAIN_SECONDS)

    def tell(keep: bool) -> None:
        # A daemon that restarts is no reason to lose a build, and a slot expires by itself.
        with suppress(Exception):
            hold(id, keep)

    try:
        return _run(argv, renew=lambda: tell(keep=True))
    finally:
        tell(keep=False)


def _run(argv: Sequence[str], renew: Callable[[], None]) -> int:
    os.nice(NICENESS)
    try:
        # Outside the terminal's foreground group, a read from it would stop the job.
        stdin = subprocess.DEVNULL if os.isatty(0) else None
        job = subprocess.Popen(argv, stdin=stdin, process_group=0)
    except OSError as error:
        print(f"yard: cannot run {argv[0]}: {error.strerror}", file=sys.stderr)
        return 127

    with suppress(OSError):  # The job has ended already.
        # However this process ends, the pipe closes, and the job does not run on with no slot.
        watcher = ("/bin/sh", "-c", "trap '' INT TERM HUP QUIT; read _; kill -KILL 0")
        pipe, _ = os.pipe()
        subprocess.Popen(watcher, stdin=pipe, process_group=job.pid)

    def pass_on(number: int, _: object = None) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(job.pid, number)

    def tick(*_: object) -> None:
        renew()

    for number in _PASSED_ON:
        signal.signal(number, pass_on)
    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, RENEW_SECONDS, RENEW_SECONDS)
    code = job.wait()
    signal.setitimer(signal.ITIMER_REAL, 0)
    # What it left running would go on using the machine with no slot.
    pass_on(signal.SIGKILL)
    return code if code >= 0 else 128 - code
