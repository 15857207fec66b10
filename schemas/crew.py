"""Crew: seats with one purpose."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from schemas.base import MAX_NAME_LENGTH, Name
from schemas.objects import Metadata, Object, Reference, Status
from schemas.seat import Occupant, Remit, Seat, SeatSpec


class SeatGroup(Occupant):
    """Identical seats, named `<crew>-<name>-1` and up."""

    name: Name
    """The middle part of each seat's name."""
    replicas: Annotated[int, Field(ge=0, le=200)] = 1
    """How many seats."""


class CrewSpec(Remit):
    """The seats, and what they may work on."""

    seats: tuple[SeatGroup, ...]
    """Each entry yields one or more Seat objects."""


class CrewStatus(Status):
    """What yard has observed. It is ignored when applied."""

    seats: tuple[str, ...] = ()
    ready_seats: int = 0


class Crew(Object):
    """A group of seats that share repositories and a policy."""

    plural: ClassVar[str] = "crews"

    kind: Literal["Crew"] = "Crew"
    """What the document declares."""
    spec: CrewSpec
    status: CrewStatus = CrewStatus()

    @model_validator(mode="after")
    def _seats_can_be_named(self) -> Self:
        for name, count in Counter(group.name for group in self.spec.seats).items():
            if count > 1:
                raise ValueError(f'has two seats named "{name}"')
        for group in self.spec.seats:
            if len(longest := f"{self.name}-{group.name}-{group.replicas}") > MAX_NAME_LENGTH:
                raise ValueError(f'would make "{longest}", over {MAX_NAME_LENGTH} characters')
        return self

    def seats(self) -> Iterator[Seat]:
        for group in self.spec.seats:
            occupant = {field: getattr(group, field) for field in Occupant.model_fields}
            spec = SeatSpec(repos=self.spec.repos, policy=self.spec.policy, **occupant)
            for number in range(1, group.replicas + 1):
                name = f"{self.name}-{group.name}-{number}"
                metadata = Metadata(name=name, labels=self.metadata.labels, owner=self.ref)
                yield Seat(metadata=metadata, spec=spec)

    def references(self) -> Iterator[Reference]:
        yield from self.spec.remit_references()
        for index, group in enumerate(self.spec.seats):
            yield from group.references(("spec", "seats", index))

    def columns(self) -> dict[str, str]:
        wanted = sum(group.replicas for group in self.spec.seats)
        return {"seats": f"{self.status.ready_seats}/{wanted}", "repos": ",".join(self.spec.repos)}
