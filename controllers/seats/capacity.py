"""Decides which seats the host has room for, and backs off when it is hot."""

import time
from collections.abc import Iterable

from controllers.context import Context
from controllers.host import checks
from controllers.seats import heat
from controllers.seats.load import Sampler
from controllers.seats.room import Candidate, Climate, admit
from controllers.seats.troubles import is_wanted
from schemas.controller import Again
from schemas.host import LOCAL, Host, HostSpec
from schemas.objects import Report
from schemas.records import Launch, Room, Turn
from schemas.seat import Seat
from state import holds, objects
from state.records import Reader, Txn

SAMPLE_SECONDS = 15


class Capacity:
    name = "capacity"
    watches = Host

    def __init__(self, context: Context) -> None:
        self.context = context
        self._sampler = Sampler(context.home.root)
        self._climate: Climate | None = None
        self._sampled_at = 0.0

    def keys(self) -> Iterable[str]:
        return [LOCAL]

    def reconcile(self, key: str) -> Again:
        store, climate = self.context.store, self._current_climate()
        with store.read() as db:
            host, before = db.get(Host, LOCAL), db.get(Room, LOCAL)
            room = _room(db, host.spec if host else HostSpec(), climate, self.context.now())
        if room != before:
            store.write(Txn.put, room)
        if host and host.deleting:
            store.write(objects.remove, host)
        elif host:
            fixed = host.spec.capacity.seats
            target = climate.target if fixed is None else fixed
            objects.report(store, host, Report("Ready", "InEffect"), target=target)
        return Again(max(0.1, self._sampled_at + SAMPLE_SECONDS - time.monotonic()))

    def _current_climate(self) -> Climate:
        if self._climate and time.monotonic() - self._sampled_at < SAMPLE_SECONDS:
            return self._climate
        with self.context.store.read() as db:
            running = len(_running(db))
        sample, self._sampled_at = self._sampler.take(running), time.monotonic()
        self._climate = (self._climate or Climate(sample)).after(sample)
        if self._climate.thermal_factor < 1:
            with self.context.store.read() as db:
                agents = [launch.process for launch in db.all(Launch)]
            running_checks = self.context.jobs.running(checks.JOB_PREFIX)
            heat.renice([run.process for run in running_checks], agents)
        return self._climate


def _asleep(db: Reader) -> set[str]:
    return set(db.keys(Launch, "body ->> '$.asleep'"))


def _running(db: Reader) -> set[str]:
    return set(room.admitted) - _asleep(db) if (room := db.get(Room, LOCAL)) else set()


def _room(db: Reader, spec: HostSpec, climate: Climate, now: float) -> Room:
    seats = [it for it in db.all(Seat, order="born") if not (it.deleting or holds.on_seat(db, it))]
    asleep, running = _asleep(db), _running(db) & {seat.name for seat in seats}
    if (limit := spec.capacity.seats) is None:
        limit, why = climate.allowance(len(running))
    else:
        why = f"host/{LOCAL} runs at most {limit} seats"
    slots = climate.heavy_slots(spec.capacity.heavy)
    if len(seats) <= limit:
        return Room(admitted=tuple(sorted(seat.name for seat in seats)), heavy_slots=slots)
    working = set(db.keys(Turn))
    candidates = [
        Candidate(
            seat.name,
            working=seat.name in working,
            wanted=is_wanted(db, seat, now),
            core=seat.spec.is_core,
            running=seat.name in running,
            asleep=seat.name in asleep,
        )
        for seat in seats
    ]
    return Room(admitted=admit(candidates, limit), why=why, heavy_slots=slots)
