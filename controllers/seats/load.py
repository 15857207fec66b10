"""Sampling the machine, without starting a process."""

import ctypes
import os
import shutil
import sys
from functools import cache
from pathlib import Path

import psutil

from controllers.seats.room import THERMAL_FACTORS, Sample


class Sampler:
    def __init__(self, disk: Path) -> None:
        self._disk = disk
        self._cpu = psutil.cpu_times()

    def take(self, seats: int) -> Sample:
        before, self._cpu = self._cpu, psutil.cpu_times()
        elapsed, idle = sum(self._cpu) - sum(before), self._cpu.idle - before.idle
        memory = psutil.virtual_memory()
        return Sample(
            seats=seats,
            cores=os.cpu_count() or 1,
            memory=memory.total,
            memory_free=memory.available,
            disk_free=shutil.disk_usage(self._disk).free,
            # Over less than a second, it would only show yard's own start.
            cpu_percent=100 * (1 - idle / elapsed) if elapsed >= 1 else 0,
            heat=min(_heat(), len(THERMAL_FACTORS) - 1),
        )


if sys.platform == "darwin":

    def _heat() -> int:
        """The system's own level: nominal, moderate, heavy, and worse."""
        system, token = _thermal_pressure()
        level = ctypes.c_uint64()
        system.notify_get_state(token, ctypes.byref(level))
        return level.value

    @cache
    def _thermal_pressure() -> tuple[ctypes.CDLL, ctypes.c_int]:
        system, token = ctypes.CDLL("/usr/lib/libSystem.B.dylib"), ctypes.c_int()
        system.notify_register_check(b"com.apple.system.thermalpressurelevel", ctypes.byref(token))
        return system, token

else:

    def _heat() -> int:
        """Within 10 °C of any sensor's critical point is level 1, and within 5 is level 2."""
        sensors = (it for chip in psutil.sensors_temperatures().values() for it in chip)
        margin = min((it.critical - it.current for it in sensors if it.critical), default=100)
        return (margin <= 10) + (margin <= 5) + (margin <= 0)
