"""What commands and running processes cost."""

import resource
import subprocess
import sys
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    output: str


def of_command(*argv, env, cwd, stdin=""):
    """The command must succeed: a quick failure is not a fast run."""
    cpu_before, started = _reaped_cpu_seconds(), time.perf_counter()
    # No timeout: with one, Python polls for the exit, and its sleeps would count as wall time.
    done = subprocess.run(argv, env=env, cwd=cwd, input=stdin, capture_output=True, text=True)
    wall_seconds = time.perf_counter() - started
    assert done.returncode == 0, f"{argv} exited {done.returncode}: {done.stderr}"
    return Cost(_reaped_cpu_seconds() - cpu_before, wall_seconds, done.stdout)


def cpu_seconds(*processes):
    """All that these processes have used so far, with the children that they have reaped."""
    return sum(_own_cpu_seconds(it) + sum(it.cpu_times()[2:4]) for it in processes)


def _own_cpu_seconds(process):
    if sys.platform != "linux":
        return sum(process.cpu_times()[:2])
    # /proc counts in 10 ms ticks. This is the clock of clock_getcpuclockid(3), in nanoseconds.
    return time.clock_gettime(~process.pid << 3 | 2)


def _reaped_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
