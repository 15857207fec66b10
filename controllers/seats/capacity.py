"""Decides which seats the host has room for."""

from collections.abc import Sequence

from controllers.base import KindController
from schemas.host import Host
from schemas.objects import Report
from schemas.seat import Seat
from state import objects


class Capacity(KindController[Host]):
    name = "capacity"
    watches = Host

    def tick(self, host: Host) -> None:
        if host.deleting:
            self.store.write(objects.remove, host)
            return
        admitted: tuple[str, ...] = ()
        if (limit := host.spec.capacity.seats) is not None:
            with self.store.read() as db:
                admitted = admit(db.all(Seat, order="born"), limit)
        objects.report(self.store, host, Report("Ready", "InEffect"), admitted=admitted)


def admit(seats: Sequence[Seat], limit: int) -> tuple[str, ...]:
    """Whoever is in the middle of an item keeps its place; then core seats; then the oldest."""

    def rank(seat: Seat) -> tuple[bool, bool]:
        return not seat.status.work, not (seat.spec.core or seat.spec.role == "coordinator")

    ranked = sorted((seat for seat in seats if not seat.deleting), key=rank)
    return tuple(sorted(seat.name for seat in ranked[:limit]))
