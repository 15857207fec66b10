"""What a seat's terminal shows now."""

from controllers.context import Context
from controllers.seats.desk import Desk
from reconciler.api import lookup
from schemas.api import Named, Screen
from schemas.errors import refusal
from state.redact import redact


def screen(context: Context, request: Named) -> Screen:
    with context.store.read() as db:
        seat = lookup.seat(db, request["ref"])
    desk = Desk(context.home, seat.name)
    holder, terminal = desk.holder(context.cells.tokens).observe()
    if holder == "absent" and desk.last_screen.exists():
        lines = desk.last_screen.read_text().split("\n")
        return Screen(
            ref=seat.ref, lines=lines, title="", running=False, attached=False, typing=False
        )
    if not terminal:
        cause = "a holder that does not answer" if holder == "unknown" else "no running agent"
        raise refusal(f"{seat.ref} has {cause}", f"see `yard why {seat.ref}`")
    return Screen(
        ref=seat.ref,
        lines=redact("\n".join(terminal.lines)).split("\n"),
        title=redact(terminal.title),
        running=terminal.exit_code is None,
        attached=terminal.attached,
        typing=terminal.typing,
    )
