"""Host: this machine's settings."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from schemas.base import Model
from schemas.egress import Egress, Notify
from schemas.objects import Object, Status

LOCAL = "local"
EGRESS = "Egress"


class Capacity(Model):
    """How much this machine takes on."""

    seats: Annotated[int, Field(ge=0)] | None = None
    """The most seats that run at once. Default: all of them."""


class HostSpec(Model):
    """Settings that belong to the machine rather than to a crew."""

    capacity: Capacity = Capacity()
    """How much this machine takes on."""
    egress: Egress = Egress()
    """What must not leave this machine in yard's own text."""
    notify: Notify = Notify()
    """Where to say that something waits for a person."""


class HostStatus(Status):
    """What yard has observed. It is ignored when applied."""

    admitted: tuple[str, ...] = ()
    """The seats that fit, when there is a limit."""


class Host(Object):
    """This machine's settings. There is one, named `local`."""

    plural: ClassVar[str] = "hosts"
    condition_types: ClassVar[tuple[str, ...]] = (*Object.condition_types, EGRESS)

    kind: Literal["Host"] = "Host"
    """What the document declares."""
    spec: HostSpec = HostSpec()
    status: HostStatus = HostStatus()

    def admits(self, seat: str) -> bool:
        return self.spec.capacity.seats is None or seat in self.status.admitted

    @model_validator(mode="after")
    def _is_local(self) -> Self:
        if self.name != LOCAL:
            raise ValueError(f'must be named "{LOCAL}"')
        return self

    def columns(self) -> dict[str, str]:
        seats = self.spec.capacity.seats
        return {"seats": "all" if seats is None else str(seats)}
