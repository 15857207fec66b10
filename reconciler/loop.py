"""Runs the controllers: level-triggered, event-woken, and one key's trouble never another's."""

import heapq
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from schemas.backoff import delay_seconds
from schemas.controller import Again, Controller, Transient
from schemas.objects import Object
from state import objects
from state.records import Topic, concerns, tracking_reads
from state.redact import redact
from state.store import Store

RESYNC_SECONDS = 120.0
MAX_BACKOFF_SECONDS = 30.0
WORKERS = 32
MAX_STREAK = 200
RESTLESS_SECONDS = 0.5
DEGRADED = "Degraded"

log = logging.getLogger(__name__)


@dataclass
class _Key:
    reads: set[Topic] = field(default_factory=set)
    queued: bool = False
    running: bool = False
    missed: set[Topic] = field(default_factory=set)
    """What changed while it ran, any of which its tick may have read too early."""
    due: float | None = None
    failures: int = 0
    streak: int = 0
    """Ticks in a row that led straight to another."""


class Loop:
    def __init__(
        self,
        store: Store,
        controllers: Sequence[Controller],
        resync_seconds: float = RESYNC_SECONDS,
    ) -> None:
        self._timer = _Timer()
        self._lanes = [
            _Lane(controller, store, self._timer, resync_seconds) for controller in controllers
        ]
        for lane in self._lanes:
            store.listen(lane.hear)

    def start(self) -> None:
        self._timer.start()
        for lane in self._lanes:
            lane.resync()

    def stop(self, patience_seconds: float = 5) -> None:
        """Every step is safe to repeat, so a tick that will not finish is not waited for."""
        self._timer.stop()
        deadline = time.monotonic() + patience_seconds
        for lane in self._lanes:
            lane.close()
        while any(lane.busy for lane in self._lanes) and time.monotonic() < deadline:
            time.sleep(0.01)


class _Lane:
    """One controller's keys and workers."""

    def __init__(
        self, controller: Controller, store: Store, timer: "_Timer", resync: float
    ) -> None:
        self._controller = controller
        self._type = controller.watches.__name__
        self._store = store
        self._timer = timer
        self._resync_seconds = resync
        self._pool = ThreadPoolExecutor(WORKERS, controller.name)
        self._lock = threading.Lock()
        self._keys: dict[str, _Key] = {}
        self._running: set[str] = set()
        self._readers: dict[Topic, set[str]] = defaultdict(set)

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def hear(self, changes: set[Topic]) -> None:
        with self._lock:
            for key in self._running:
                self._keys[key].missed |= changes
            for topic in changes | {Topic(topic.type) for topic in changes}:
                if topic.type == self._type and topic.key:
                    self._wake(topic.key)
                for key in self._readers.get(topic, ()):
                    self._wake(key)

    def resync(self) -> None:
        """Tick every live key, in case an event was lost."""
        self._timer.call_at(time.monotonic() + self._resync_seconds, self.resync)
        keys = self._controller.keys()
        with self._lock:
            for key in keys:
                self._wake(key)

    def _wake(self, key: str) -> None:
        state = self._keys.setdefault(key, _Key())
        backing_off = state.due and (state.failures or state.streak > MAX_STREAK)
        if not (state.queued or state.running or backing_off):
            state.queued = True
            with suppress(RuntimeError):  # The pool has been shut down.
                self._pool.submit(self._tick, key, state)

    def _ring(self, key: str, due: float) -> None:
        with self._lock:
            if (state := self._keys.get(key)) and state.due == due:
                state.due = None
                self._wake(key)

    def _tick(self, key: str, state: _Key) -> None:
        with self._lock:
            state.queued, state.running, state.missed = False, True, set()
            self._running.add(key)
        with tracking_reads() as reads:
            again = self._reconcile(key, state)
        own = Topic(self._type, key)
        with self._lock:
            state.running = False
            self._running.discard(key)
            self._subscribe(key, state, reads - {own})
            restless = concerns(reads | {own}, state.missed) or (again and again.seconds <= 0)
            state.due, state.streak = None, state.streak + 1 if restless else 0
            if state.streak > MAX_STREAK:
                # It is waking itself, as a status message that differs each time would make it.
                again = Again(RESTLESS_SECONDS)
            if again and again.seconds > 0:
                due = state.due = time.monotonic() + again.seconds
                self._timer.call_at(due, lambda: self._ring(key, due))
            if restless:
                self._wake(key)
            elif not (state.reads or state.due):
                del self._keys[key]
            state.missed = set()

    def _subscribe(self, key: str, state: _Key, reads: set[Topic]) -> None:
        for topic in state.reads - reads:
            self._readers[topic].discard(key)
            if not self._readers[topic]:
                del self._readers[topic]
        for topic in reads - state.reads:
            self._readers[topic].add(key)
        state.reads = reads

    def _reconcile(self, key: str, state: _Key) -> Again | None:
        try:
            again = self._controller.reconcile(key)
            self._show(key, None)
        except Exception as error:
            state.failures += 1
            is_bug = not isinstance(error, Transient)
            log.error(
                "%s failed on %s: %s",
                self._controller.name,
                key,
                redact(str(error)),
                exc_info=is_bug,
            )
            with suppress(Exception):  # The store may be what failed.
                self._show(key, redact(str(error) or type(error).__name__))
            return Again(delay_seconds(state.failures, key, MAX_BACKOFF_SECONDS))
        state.failures = 0
        return again

    def _show(self, key: str, failure: str | None) -> None:
        """A failure must reach someone who can act, so it becomes a condition."""
        kind, reason = self._controller.watches, f"{self._controller.name.capitalize()}Failing"
        if not issubclass(kind, Object):
            return
        with self._store.read() as db:
            found = (
                db.get(kind, key) if failure or objects.is_marked(db, kind, key, reason) else None
            )
        if found and failure:
            objects.amend(
                self._store,
                found,
                lambda it, now: it.with_condition(DEGRADED, True, reason, failure, now),
            )
        elif found:
            objects.amend(self._store, found, lambda it, _: it.without_conditions(DEGRADED))


class _Timer(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="timer", daemon=True)
        self._changed = threading.Condition()
        self._calls: list[tuple[float, int, Callable[[], None]]] = []
        self._stopped = False

    def call_at(self, due: float, call: Callable[[], None]) -> None:
        with self._changed:
            heapq.heappush(self._calls, (due, id(call), call))
            if self._calls[0][2] is call:
                self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def run(self) -> None:
        while call := self._next():
            try:
                call()
            except Exception:
                log.exception("a timed call failed")

    def _next(self) -> Callable[[], None] | None:
        with self._changed:
            while not self._stopped:
                wait = self._calls[0][0] - time.monotonic() if self._calls else None
                if wait is not None and wait <= 0:
                    return heapq.heappop(self._calls)[2]
                self._changed.wait(wait)
        return None
