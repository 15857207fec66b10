"""Host: this machine's settings."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from schemas.base import Duration, Model
from schemas.egress import Egress, Notify
from schemas.objects import Object, Status

LOCAL = "local"
EGRESS = "Egress"


class Capacity(Model):
    """How much this machine takes on."""

    seats: Annotated[int, Field(ge=0)] | None = None
    """The most seats that run at once, whatever the load. Default: computed from the machine."""
    heavy: Annotated[int, Field(ge=1, le=256)] | None = None
    """Slots for `yard heavy` and checks. Default: half the cores, and at least 2."""


class Housekeeping(Model):
    """What yard does for seats by itself. Only time that the machine is awake counts."""

    sleep_after: Duration = "10m"
    """How long a seat is idle before its agent is stopped. Work or a message wakes it."""
    core_sleep_after: Duration = "30m"
    """The same for core seats."""
    stuck_after: Duration = "35m"
    """How long a turn goes without a tool call before an alarm is raised."""
    context_percent: Annotated[int, Field(ge=1, le=100)] = 60
    """How full a context gets before an implementer starts fresh, and others are compacted."""
    fresh_for_each_item: bool = True
    """An implementer starts a new conversation once its item is finished."""
    launch_tries: Annotated[int, Field(ge=1)] = 10
    """How many launches may fail in a row before the seat is stopped."""


class HostSpec(Model):
    """Settings that belong to the machine rather than to a crew."""

    capacity: Capacity = Capacity()
    """How much this machine takes on."""
    housekeeping: Housekeeping = Housekeeping()
    """What yard does for seats by itself."""
    egress: Egress = Egress()
    """What must not leave this machine in yard's own text."""
    notify: Notify = Notify()
    """Where to say that something waits for a person."""


class HostStatus(Status):
    """What yard has observed. It is ignored when applied."""

    target: int | None = None
    """How many seats may run now."""


class Host(Object):
    """This machine's settings. There is one, named `local`."""

    plural: ClassVar[str] = "hosts"
    condition_types: ClassVar[tuple[str, ...]] = (*Object.condition_types, EGRESS)

    kind: Literal["Host"] = "Host"
    """What the document declares."""
    spec: HostSpec = HostSpec()
    status: HostStatus = HostStatus()

    @model_validator(mode="after")
    def _is_local(self) -> Self:
        if self.name != LOCAL:
            raise ValueError(f'must be named "{LOCAL}"')
        return self

    def columns(self) -> dict[str, str]:
        return {"seats": "" if self.status.target is None else str(self.status.target)}
