"""Keeps the Seat objects that each Crew calls for."""

from controllers.base import KindController
from schemas.crew import Crew
from schemas.objects import Report
from schemas.seat import Seat
from state import objects
from state.records import Reader, Txn


class Crews(KindController[Crew]):
    name = "crews"
    watches = Crew

    def tick(self, crew: Crew) -> None:
        with self.store.read() as db:
            present = _present(db, crew)
        to_save, to_delete = differences(crew, present)
        if to_save or to_delete:
            self.store.write(_staff, crew)
        elif crew.deleting and not present:
            self.store.write(objects.remove, crew)
        else:
            ready = sum(seat.holds("Ready") for seat in present.values())
            report = _report(crew, present)
            objects.report(self.store, crew, report, seats=tuple(present), ready_seats=ready)


def differences(crew: Crew, present: dict[str, Seat]) -> tuple[list[Seat], list[Seat]]:
    """The seats to save, and those to delete. One that is on its way out is left to go first."""
    wanted = {} if crew.deleting else {seat.name: seat for seat in crew.seats()}

    def is_stale(seat: Seat) -> bool:
        have = present.get(seat.name)
        same = have and (have.spec, have.metadata.labels) == (seat.spec, seat.metadata.labels)
        return not (same or (have and have.deleting))

    surplus = [seat for name, seat in present.items() if name not in wanted and not seat.deleting]
    return list(filter(is_stale, wanted.values())), [s for s in surplus if s.crew == crew.name]


def _present(db: Reader, crew: Crew) -> dict[str, Seat]:
    names = dict.fromkeys((*(seat.name for seat in crew.seats()), *crew.status.seats))
    seats = (seat for name in names if (seat := db.get(Seat, name)))
    return {seat.name: seat for seat in seats if seat.crew == crew.name or seat.deleting}


def _staff(txn: Txn, seen: Crew) -> None:
    if not (crew := txn.get(Crew, seen.name)):
        return
    to_save, to_delete = differences(crew, _present(txn, crew))
    for seat in to_save:
        objects.save(txn, seat, crew.ref)
    for seat in to_delete:
        objects.start_deleting(txn, seat, crew.ref)
    txn.put(crew.with_status(seats=tuple(_present(txn, crew))))


def _report(crew: Crew, present: dict[str, Seat]) -> Report:
    if crew.deleting:
        return objects.terminating([seat.ref for seat in present.values()])
    for seat in present.values():
        if seat.deleting or not seat.holds("Ready"):
            ready = seat.condition("Ready")
            why = f": {ready.message or ready.reason}" if ready and ready.status != "True" else ""
            return Report("Reconciling", "SeatsNotReady", f"{seat.ref}{why}")
    return Report("Ready", "SeatsReady")
