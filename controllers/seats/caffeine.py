"""Keeps a Mac from idle sleep while work is live and it is on mains power."""

import os
import subprocess
from collections.abc import Iterable

import psutil

from controllers.context import Context
from schemas.controller import Again
from schemas.host import LOCAL, Host
from schemas.records import Change, Decision, Turn

POWER_SECONDS = 60


class Caffeine:
    name = "caffeine"
    watches = Host

    def __init__(self, context: Context, program: str = "/usr/bin/caffeinate") -> None:
        self._store, self._program = context.store, program
        self._child: subprocess.Popen[bytes] | None = None

    def keys(self) -> Iterable[str]:
        return [LOCAL]

    def reconcile(self, key: str) -> Again | None:
        with self._store.read() as db:
            landing = [it for it in db.keys(Change) if not db.get(Decision, f"work/{it}")]
            is_live = bool(landing or db.keys(Turn))
        battery = psutil.sensors_battery() if is_live else None
        is_wanted = is_live and not (battery and battery.power_plugged is False)
        if self._child and (not is_wanted or self._child.poll() is not None):
            self._child.terminate()
            self._child.wait()
            self._child = None
        if is_wanted and not self._child:
            # With -w it ends with the daemon, however that ends.
            self._child = subprocess.Popen([self._program, "-i", "-w", str(os.getpid())])
        return Again(POWER_SECONDS) if is_live else None
