"""The methods that show what is stored."""

import os

from controllers.context import Context
from reconciler.api import decisions, listing, lookup, waiting
from schemas.api import (
    Description,
    Event,
    Events,
    EventsRequest,
    Named,
    Nothing,
    Status,
    Trouble,
    Waited,
    WaitRequest,
)
from schemas.objects import Object
from schemas.records import Decision
from schemas.seat import Seat
from schemas.work import State, Work
from state import audit, objects, queue
from state.records import Reader

DESCRIBED_EVENTS = 20
MAX_EVENTS = 10_000
MAX_TROUBLES = 20


def status(context: Context, request: Nothing) -> Status:
    with context.store.read() as db:
        questions = db.all(Decision, order="born")
        asked = {decision.about or decision.subject for decision in questions}
        stuck = [
            item
            for state in (State.RUNNING, State.BLOCKED)
            for item in queue.in_state(db, state, 10 * MAX_TROUBLES)
            if item.ref not in asked
        ]
        troubles = filter(None, map(_trouble, (*objects.troubled(db, MAX_TROUBLES), *stuck)))
        return Status(
            pid=os.getpid(),
            home=str(context.home.root),
            host=context.home.host_name(),
            work=queue.counts(db),
            seats=[listing.row(seat, context.now()) for seat in db.all(Seat)],
            questions=[decisions.question(decision) for decision in questions],
            troubles=list(troubles)[:MAX_TROUBLES],
        )


def describe(context: Context, request: Named) -> Description:
    with context.store.read() as db:
        it = lookup.existing(db, request["ref"])
        decision = next(iter(decisions.pending(db, it.ref)), None)
        return Description(
            object=it.model_dump(mode="json", exclude_none=True),
            waitingFor=waiting.for_a_seat(db, it) if isinstance(it, Work) else None,
            review=decisions.review_of(context, db, decision) if decision else None,
            events=_events(db, it.ref, None, DESCRIBED_EVENTS),
        )


def wait(context: Context, request: WaitRequest) -> Waited:
    with context.store.read() as db:
        met, hopeless, message = waiting.judge(db, request)
    final = met or hopeless or message != request["seen"]
    return Waited(met=met, hopeless=hopeless, message=message, final=final)


def events(context: Context, request: EventsRequest) -> Events:
    about = None
    if request["about"]:
        kind, name = lookup.split(request["about"])
        about = f"{kind.__name__.lower()}/{name}"
    with context.store.read() as db:
        limit = max(1, min(request["limit"], MAX_EVENTS))
        items = _events(db, about, request["after"], limit, request.get("specsOnly", False))
        if about and not items and request["after"] is None:
            lookup.existing(db, about)
    return Events(items=items, final=bool(items))


def _events(
    db: Reader, about: str | None, after: int | None, limit: int, specs_only: bool = False
) -> list[Event]:
    return [
        Event(
            seq=r.seq, at=r.at, actor=r.actor, action=r.action, subject=r.subject, detail=r.detail
        )
        for r in audit.rows(db, about, after, limit, specs_only)
    ]


def _trouble(it: Object) -> Trouble | None:
    """What is only on its way, such as a seat that is starting, has no message and is left out."""
    shown = it.condition("Degraded") or it.condition("Landed" if isinstance(it, Work) else "Ready")
    if isinstance(it, Work) and it.status.reason == "NoChecks":
        shown = it.condition("Ready")
    if not shown or not shown.message or shown.reason in ("Building", "InLine", "SeatsNotReady"):
        return None
    return Trouble(ref=it.ref, reason=shown.reason, message=shown.message)
