"""Judging `yard wait`, and saying what an unmet wait is waiting for."""

from reconciler.api import lookup
from schemas.api import WaitRequest
from schemas.crew import Crew
from schemas.errors import closest, refusal
from schemas.objects import Condition, Object
from schemas.seat import Seat
from schemas.work import ROLE_OF_STAGE, State, Work
from state import objects
from state.records import Reader


def judge(db: Reader, request: WaitRequest) -> tuple[bool, bool, str]:
    """Whether it is met, whether it never will be without a person, and how things stand."""
    kind, name = lookup.split(request["ref"])
    it = db.get(kind, name)
    if request["condition"] is None:
        return not it, False, _standing(db, it, None) if it else "deleted"
    wanted = _condition_type(kind, request["condition"])
    if not it and kind is Seat and any(s.name == name for c in db.all(Crew) for s in c.seats()):
        return False, False, "its crew has yet to make it"
    it = it or lookup.existing(db, request["ref"])
    condition = it.condition(wanted)
    if condition and condition.observed_generation != it.metadata.generation:
        judged = condition.observed_generation
        return (
            False,
            False,
            f"its spec is generation {it.metadata.generation}; its status, {judged}",
        )
    if (condition.status if condition else "False").lower() == request["status"].lower():
        return True, False, f"{wanted} is {request['status']}"
    over = (
        isinstance(it, Work)
        and it.finished
        and it.status.observed_generation == it.metadata.generation
    )
    return False, over or it.holds("Stalled"), _standing(db, it, condition)


def for_a_seat(db: Reader, item: Work) -> str | None:
    """Why a pending item has not been taken. Worked out only when someone asks."""
    if item.status.state != State.PENDING:
        return None
    spec = item.spec
    for reference in item.references():
        if not objects.find(db, reference.ref):
            return f"{reference.ref} does not exist"
    role = ROLE_OF_STAGE[spec.stage]

    def may_take(seat: Seat) -> bool:
        addressed = spec.crew in (None, seat.crew) and spec.pod in (None, seat.spec.pod)
        fits = seat.name == spec.seat if spec.seat else addressed and seat.spec.role == role
        return fits and spec.repo in seat.spec.repos

    if not (seats := list(filter(may_take, db.all(Seat)))):
        return f"no {role} seat that it is addressed to works on repo/{spec.repo}"
    if any(seat.holds("Ready") for seat in seats):
        return "waiting for a seat to be free"
    return f"{seats[0].ref}: {said(seats[0].condition('Ready'))}"


def _condition_type(kind: type[Object], word: str) -> str:
    for known in kind.condition_types:
        if known.lower() == word.lower():
            return known
    meant = closest(word, kind.condition_types)
    fix = f'did you mean "{meant}"?' if meant else f"use one of {', '.join(kind.condition_types)}"
    raise refusal(f'a {kind.__name__} has no condition "{word}"', fix)


def _standing(db: Reader, it: Object, wanted: Condition | None) -> str:
    if isinstance(it, Work) and not it.deleting and (waiting := for_a_seat(db, it)):
        return f"Pending: {waiting}"
    telling = wanted if wanted and wanted.message else None
    return said(
        it.condition("Degraded") or it.condition("Stalled") or telling or it.condition("Ready")
    )


def said(condition: Condition | None) -> str:
    if not condition:
        return "not looked at yet"
    return f"{condition.reason}: {condition.message}" if condition.message else condition.reason
