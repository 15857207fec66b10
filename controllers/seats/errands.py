"""The daemon's answer to a seat's own `yard` command."""

from typing import Annotated, Literal

from pydantic import Field, RootModel

from controllers.context import Context
from controllers.host import checks
from controllers.seats.admission import Refused
from controllers.seats.hooks import launch_of
from schemas.base import Model
from schemas.errors import Refusal
from state import heavy, messages


class _Send(Model):
    errand: Literal["send"]
    to: str
    text: str


class _Heavy(Model):
    errand: Literal["heavy"]
    id: Annotated[str, Field(pattern=r"^\w{1,32}$")]
    keep: bool


class _Errand(RootModel[_Send | _Heavy]):
    pass


def run(context: Context, token: str, payload: bytes) -> str:
    seat = launch_of(context, token).seat
    match _Errand.model_validate_json(payload).root:
        case _Send(to=to, text=text):
            try:
                id = context.store.write(messages.send_from_seat, seat, to, text)
            except Refusal as refused:
                raise Refused(str(refused)) from None
            return f"Message {id} will reach {to} when it is between turns."
        case _Heavy(id=id, keep=keep):
            return "held" if hold_heavy_slot(context, f"seat/{seat} {id}", keep) else ""


def hold_heavy_slot(context: Context, holder: str, keep: bool) -> bool:
    context.awake.catch_up()
    running_checks = len(context.jobs.running(checks.JOB_PREFIX))
    return context.store.write(heavy.hold, holder, keep, running_checks)
