"""The objects as they would be after a change, and whether they would fit together."""

from collections.abc import Collection, Iterator
from functools import cached_property

from reconciler.specs.load import Declared, Specs
from schemas.account import Account
from schemas.crew import Crew
from schemas.errors import Problem, closest
from schemas.kinds import KINDS
from schemas.objects import Object, Reference
from schemas.seat import Seat
from schemas.work import Work
from state import queue
from state.objects import Obj
from state.records import Reader


class World:
    def __init__(self, db: Reader, specs: Specs, removed: Collection[str] = ()) -> None:
        self._db = db
        self._specs = specs
        self._removed = removed
        self._stored: dict[str, Object | None] = {}
        self._advised: dict[str, str] = {}

    def get(self, kind: type[Obj], name: str) -> Obj | None:
        ref = f"{kind.__name__.lower()}/{name}"
        if declared := self._specs.declared.get(ref):
            found: Object | None = declared.object
        else:
            if ref not in self._stored:
                self._stored[ref] = self._db.get(kind, name)
            found = self._stored[ref]
        return found if isinstance(found, kind) and self._stays(found) else None

    def all(self, kind: type[Obj]) -> list[Obj]:
        declared = (it.object for it in self._specs.declared.values())
        stored = (it for it in self._db.all(kind) if it.ref not in self._specs.declared)
        return [it for it in (*stored, *declared) if isinstance(it, kind) and self._stays(it)]

    @cached_property
    def seats(self) -> dict[str, list[Seat]]:
        """By name. More than one under a name is a clash."""
        direct = [seat for seat in self.all(Seat) if not seat.crew]
        by_name: dict[str, list[Seat]] = {}
        for seat in (*direct, *(seat for crew in self.all(Crew) for seat in crew.seats())):
            by_name.setdefault(seat.name, []).append(seat)
        return by_name

    def problems(self, changed: Collection[Declared]) -> Iterator[Problem]:
        for declared in changed:
            yield from self._missing(declared)
            yield from self._misfits(declared)
        if self._removed:
            yield from self._orphans()

    def _stays(self, it: Object) -> bool:
        return not it.deleting and it.ref not in self._removed

    def _has(self, reference: Reference) -> bool:
        if reference.ref in self._specs.broken:
            return True
        if reference.kind == "Seat":
            broken_crews = (ref[5:] for ref in self._specs.broken if ref.startswith("crew/"))
            return reference.name in self.seats or reference.name.startswith(tuple(broken_crews))
        return self.get(KINDS[reference.kind], reference.name) is not None

    def _missing(self, declared: Declared) -> Iterator[Problem]:
        for reference in declared.object.references():
            if not self._has(reference):
                cause = f'names {reference.kind} "{reference.name}", which is not declared'
                yield declared.problem(reference.path, cause, self._advice(reference))

    def _advice(self, reference: Reference) -> str:
        if reference.ref not in self._advised:
            kind = KINDS[reference.kind]
            names = self.seats if kind is Seat else [it.name for it in self.all(kind)]
            fix = f'declare "{reference.name}"'
            if meant := closest(reference.name, names):
                found = self._specs.declared.get(f"{reference.kind.lower()}/{meant}")
                place = f" ({found.document.file}:{found.document.line})" if found else ""
                fix = f'use "{meant}"{place}, or {fix}'
            self._advised[reference.ref] = fix
        return self._advised[reference.ref]

    def _misfits(self, declared: Declared) -> Iterator[Problem]:
        match it := declared.object:
            case Crew() | Seat():
                seats = list(it.seats()) if isinstance(it, Crew) else [it]
                yield from self._seat_misfits(declared, seats)
            case Work():
                seat = self.seats.get(it.spec.seat, [None])[0] if it.spec.seat else None
                taker = seat or self.get(Crew, it.spec.crew or "")
                if (
                    taker
                    and it.spec.repo not in taker.spec.repos
                    and self._has(next(it.references()))
                ):
                    cause = f'is in "{it.spec.repo}", which {taker.ref} does not work on'
                    yield declared.problem(
                        ("spec", "repo"), cause, f"add it to the repos of {taker.ref}"
                    )

    def _seat_misfits(self, declared: Declared, seats: list[Seat]) -> Iterator[Problem]:
        for seat in seats:
            account = self.get(Account, seat.spec.account_name or "")
            if len(claimants := self.seats[seat.name]) > 1:
                makers = " and ".join(other.metadata.owner or other.ref for other in claimants)
                yield declared.problem((), f"clashes: {makers} both make {seat.ref}", "rename one")
                return
            if account and account.spec.agent != seat.spec.agent:
                cause = (
                    f"runs {seat.spec.agent} on {account.ref}, which is for {account.spec.agent}"
                )
                yield declared.problem(("spec",), cause, "name an account of that agent")
                return

    def _orphans(self) -> Iterator[Problem]:
        """Work may outlive its crew or seat, and then waits. Nothing else may be left dangling."""
        direct = (seat for seat in self.all(Seat) if not seat.crew)
        work = (item for item in queue.unfinished(self._db) if self._stays(item))
        users: dict[str, list[str]] = {}
        for user in (*self.all(Crew), *direct, *work):
            for reference in user.references():
                if reference.ref in self._removed and reference.kind not in ("Crew", "Seat"):
                    users.setdefault(reference.ref, []).append(user.ref)
        for ref, names in users.items():
            more = f" and {len(names) - 5} more" if len(names) > 5 else ""
            cause = f"{ref} is still used by {', '.join(names[:5])}{more}"
            yield Problem(cause, "delete them with it, or point them elsewhere")
