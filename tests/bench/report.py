"""The rows that benchmarks yield, and the table that they make."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.bench.sampling import Absent

HEADINGS = ("Measure", "yard", "Peer", "Ratio", "Target", "Result")


def milliseconds(seconds):
    return f"{seconds * 1e3:.1f} ms"


def megabytes(size):
    return f"{size / 1e6:.1f} MB"


def percent(share):
    return f"{share:.3%}"


@dataclass(frozen=True)
class Row:
    """Lower is better. A target is either `times_better` than the peer, or `at_most` a figure."""

    measure: str
    unit: Callable[[float], str]
    yard: float | Absent
    peer: float | Absent | None = None
    peer_name: str = ""
    times_better: int | None = None
    at_most: float | None = None

    def cells(self):
        peer = "" if self.peer is None else f"{self.peer_name}: {self._shown(self.peer)}"
        ratio = f"{self.yard / self.peer:.3f}" if _measured(self.yard, self.peer) else ""
        return self.measure, self._shown(self.yard), peer, ratio, *self._target_and_result()

    def _shown(self, figure):
        return figure.reason if isinstance(figure, Absent) else self.unit(figure)

    def _target_and_result(self):
        if self.times_better:
            limit = self.peer / self.times_better if _measured(self.peer) else None
            return f"≤ 1/{self.times_better} of the peer", self._judged_against(limit)
        if self.at_most:
            return f"≤ {self.unit(self.at_most)}", self._judged_against(self.at_most)
        return "", ""

    def _judged_against(self, limit):
        if not _measured(self.yard, limit):
            return "not judged"
        return "met" if self.yard <= limit else "**missed**"


def table(rows):
    lines = [HEADINGS, ["---"] * len(HEADINGS), *(row.cells() for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def hardware():
    return (
        f"{_processor()}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 1e9:.0f} GB; "
        f"{platform.system()} {platform.release()}; Python {platform.python_version()}; "
        f"load average {os.getloadavg()[0]:.1f} at the end."
    )


def _measured(*figures):
    return all(isinstance(figure, int | float) for figure in figures)


def _processor():
    if sys.platform == "darwin":
        return subprocess.getoutput("sysctl -n machdep.cpu.brand_string")
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()
