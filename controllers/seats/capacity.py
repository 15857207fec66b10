"""Decides which seats the host has room for, and backs off when it is hot."""

import time
from collections.abc import Iterable
from contextlib import suppress

import psutil

from controllers.context import Context
from controllers.host import checks, process
from controllers.seats.load import Sampler
from controllers.seats.room import Candidate, Climate, admit
from controllers.seats.slots import NICENESS
from schemas.controller import Again
from schemas.host import LOCAL, Host, HostSpec
from schemas.objects import Report
from schemas.records import Launch, Room, Turn
from schemas.seat import Seat
from state import holds, messages, objects, queue
from state.records import Reader, Txn

SAMPLE_SECONDS = 15


class Capacity:
    name = "capacity"
    watches = Host

    def __init__(self, context: Context) -> None:
        self.context = context
        self._sampler = Sampler(context.home.root)
        first = self._sampler.take()
        self._climate = Climate(first).after(first)
        self._sampled_at = time.monotonic()

    def keys(self) -> Iterable[str]:
        return [LOCAL]

    def reconcile(self, key: str) -> Again:
        store, climate = self.context.store, self._current_climate()
        with store.read() as db:
            host, before = db.get(Host, LOCAL), db.get(Room, LOCAL)
            room = _room(db, host.spec if host else HostSpec(), climate, before)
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
        if time.monotonic() - self._sampled_at >= SAMPLE_SECONDS:
            self._climate = self._climate.after(self._sampler.take())
            self._sampled_at = time.monotonic()
            if self._climate.thermal_factor < 1:
                self._renice_checks()
        return self._climate

    def _renice_checks(self) -> None:
        for run in self.context.jobs.running(checks.JOB_PREFIX):
            if run.process and process.evidence(run.process) == "present":
                with suppress(psutil.Error):
                    leader = psutil.Process(run.process.pid)
                    for member in (leader, *leader.children(recursive=True)):
                        member.nice(max(member.nice(), NICENESS))


def _room(db: Reader, spec: HostSpec, climate: Climate, before: Room | None) -> Room:
    seats = [it for it in db.all(Seat, order="born") if not (it.deleting or holds.on_seat(db, it))]
    asleep = set(db.keys(Launch, "body ->> '$.asleep'"))
    running = {seat.name for seat in seats} & (set(before.admitted if before else ()) - asleep)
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
            wanted=is_wanted(db, seat),
            core=seat.spec.is_core,
            running=seat.name in running,
            asleep=seat.name in asleep,
        )
        for seat in seats
    ]
    return Room(admitted=admit(candidates, limit), why=why, heavy_slots=slots)


def is_wanted(db: Reader, seat: Seat) -> bool:
    repos = [repo for repo in seat.spec.repos if repo not in seat.status.backoffs]
    return bool(messages.waiting(db, seat.name) or queue.next_for(db, seat, repos))
