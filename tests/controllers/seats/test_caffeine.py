import os
from types import SimpleNamespace

import psutil

from controllers.context import Context
from controllers.seats.caffeine import Caffeine
from schemas.records import Turn
from state.records import Txn
from tests.support.yard import eventually


def test_a_mac_is_kept_awake_only_with_live_work_and_on_mains(store, tmp_path, monkeypatch):
    program, said = tmp_path / "caffeinate", tmp_path / "said"
    program.write_text(f'#!/bin/sh\necho $$ "$@" > {said}\nexec sleep 60\n')
    program.chmod(0o755)
    battery = SimpleNamespace(power_plugged=True)
    monkeypatch.setattr(psutil, "sensors_battery", lambda: battery)
    caffeine = Caffeine(Context(None, store, None, None, None, None), str(program))

    assert caffeine.reconcile("local") is None
    store.write(Txn.put, Turn(seat="s", id="1", work="w", repo="r", since=0))
    caffeine.reconcile("local")
    pid, *arguments = eventually(lambda: said.exists() and said.read_text().split())
    assert arguments == ["-i", "-w", str(os.getpid())]

    battery.power_plugged = False
    caffeine.reconcile("local")
    assert not psutil.pid_exists(int(pid))
