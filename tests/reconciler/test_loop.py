import threading
import time
from collections import Counter

import pytest

from reconciler import loop
from reconciler.loop import Loop
from schemas.controller import Again
from schemas.policy import Policy
from schemas.records import Hold
from state.records import Txn
from tests.support.stored import apply, get
from tests.support.yard import eventually, spec

HOLD = Hold(subject="x", by="test", reason="Testing", message="")


class Scripted:
    name = "scripted"
    watches = Policy

    def __init__(self, store, tick):
        self.store, self.tick, self.ticks = store, tick, Counter()

    def keys(self):
        with self.store.read() as db:
            return db.keys(Policy)

    def reconcile(self, key):
        self.ticks[key] += 1
        return self.tick(key)


@pytest.fixture
def run(store):
    loops = []

    def start(tick, **options):
        apply(store, spec("Policy", "a"), spec("Policy", "b"))
        controller = Scripted(store, tick)
        loops.append(Loop(store, [controller], **options))
        loops[-1].start()
        return controller.ticks

    yield start
    for started in loops:
        started.stop()


def test_a_key_is_woken_by_what_it_read_and_by_nothing_else(store, run):
    ticks = run(lambda key: get(store, Hold, HOLD.key) and None if key == "a" else None)
    eventually(lambda: len(ticks) == 2)
    store.write(Txn.put, HOLD)
    eventually(lambda: ticks["a"] == 2)
    assert ticks["b"] == 1


def test_a_change_during_a_tick_is_not_lost(store, run):
    def tick(key):
        if key == "a" and not get(store, Hold, HOLD.key):
            store.write(Txn.put, HOLD)

    ticks = run(tick)
    assert eventually(lambda: ticks["a"] == 2)


def test_a_hung_key_delays_no_other_and_never_ticks_twice_at_once(store, run):
    go = threading.Event()
    ticks = run(lambda key: go.wait() and None if key == "a" else Again(0.001))
    eventually(lambda: ticks["a"])
    apply(store, spec("Policy", "a", deny=["x"]))
    seen = ticks["b"]

    eventually(lambda: ticks["b"] > seen + 20)

    assert ticks["a"] == 1
    go.set()
    eventually(lambda: ticks["a"] == 2)


def test_a_failure_is_a_condition_until_a_retry_succeeds(store, run):
    mended = threading.Event()

    def tick(key):
        if key == "a" and not mended.is_set():
            raise OSError("disk on fire")

    ticks = run(tick)
    degraded = eventually(lambda: get(store, Policy, "a").condition("Degraded"))
    assert (degraded.reason, degraded.message) == ("ScriptedFailing", "disk on fire")
    mended.set()
    eventually(lambda: not get(store, Policy, "a").condition("Degraded"))
    assert ticks["b"] == 1


def test_a_lost_event_costs_only_time(run):
    ticks = run(lambda key: None, resync_seconds=0.02)
    assert eventually(lambda: ticks["a"] > 3)


def test_a_key_that_keeps_waking_itself_is_slowed(store, run, monkeypatch):
    monkeypatch.setattr(loop, "RESTLESS_SECONDS", 3600)

    def tick(key):
        if key == "a":
            get(store, Hold, HOLD.key)
            store.write(Txn.put, HOLD.but(message=str(time.monotonic())))

    ticks = run(tick)
    eventually(lambda: ticks["a"] > loop.MAX_STREAK)
    time.sleep(0.2)
    assert ticks["a"] == loop.MAX_STREAK + 1
