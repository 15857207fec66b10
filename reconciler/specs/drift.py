"""Where the host differs from specs that are already stored."""

from collections.abc import Iterator

from controllers.context import Context
from controllers.seats.desk import Desk
from reconciler.specs.plan import Plan
from schemas.api import Trouble
from schemas.crew import Crew
from schemas.objects import Object
from schemas.seat import Seat
from schemas.work import Work
from state.records import Reader


def of(context: Context, db: Reader, plan: Plan) -> list[Trouble]:
    kept = (edit.before for edit in plan.edits if edit.before and edit.after)
    return [trouble for it in kept for trouble in _of(context, db, it)]


def _of(context: Context, db: Reader, it: Object) -> Iterator[Trouble]:
    if isinstance(it, Crew):
        for wanted in it.seats():
            if seat := db.get(Seat, wanted.name):
                yield from _of(context, db, seat)
            else:
                yield Trouble(ref=wanted.ref, reason="Missing", message="declared, but not made")
        return
    unfinished = isinstance(it, Work) and not it.finished
    shown = it.condition("Degraded") or it.condition("Stalled" if unfinished else "Ready")
    if shown and (shown.type, shown.status) != ("Ready", "True"):
        if unfinished or not isinstance(it, Work):
            yield Trouble(ref=it.ref, reason=shown.reason, message=shown.message)
    elif isinstance(it, Seat) and not _is_running(context, it):
        # With the daemon down its status may be old, so this is asked of the holder itself.
        yield Trouble(ref=it.ref, reason="NotRunning", message="declared, but not running")


def _is_running(context: Context, seat: Seat) -> bool:
    if not context.home.key.exists():
        return False
    holder = Desk(context.home, seat.name).holder(context.cells.tokens)
    evidence, terminal = holder.observe()
    has_agent = seat.spec.agent == "command" or (
        terminal is not None and terminal.exit_code is None
    )
    return evidence == "unknown" or (evidence == "present" and has_agent)
