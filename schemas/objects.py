"""What every spec kind has in common: metadata, conditions and references."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, JsonValue

from schemas.base import Filled, Model, Name, Record, Scalar, Time

FieldPath = tuple[str | int, ...]
LabelKey = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._/-]*$", max_length=128)]
LabelValue = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]*$", max_length=63)]
Health = Literal["Ready", "Reconciling", "Stalled"]


class Metadata(Model):
    name: Name
    """Unique within the kind: lower-case letters and digits, joined by `-`, `_` or `.`."""
    labels: dict[LabelKey, LabelValue] = {}
    """For selecting objects."""
    annotations: dict[LabelKey, Scalar] = {}
    """Free-form notes. `yard/prune: disabled` keeps the object from being pruned."""
    hosts: tuple[Filled, ...] = ()
    """Apply it only on hosts whose name matches one of these patterns. Default: on all."""
    uid: str = ""
    """Set by yard. An object that is deleted and made again gets a new one."""
    generation: int = 0
    """Set by yard. Rises each time the spec changes."""
    owner: str = ""
    """Set by yard. Who manages this object."""
    files: tuple[str, ...] = ()
    """Set by yard. The file that declares it, then the files that it refers to."""
    creation_timestamp: Time = 0
    """Set by yard."""
    deletion_timestamp: Time | None = None
    """Set by yard while the object is being deleted."""


class Condition(Model):
    type: str
    status: Literal["True", "False", "Unknown"]
    reason: str
    message: str = ""
    observed_generation: int
    last_transition_time: Time


class Status(Model):
    """What the controllers have observed. It is ignored when applied."""

    conditions: tuple[Condition, ...] = ()
    observed_generation: int = 0


@dataclass(frozen=True)
class Reference:
    """A field of a spec that names another object."""

    path: FieldPath
    kind: str
    name: str

    @property
    def ref(self) -> str:
        return f"{self.kind.lower()}/{self.name}"


class Object(Record):
    """A spec kind. Operators own `spec`; controllers own `status`."""

    plural: ClassVar[str]
    condition_types: ClassVar[tuple[str, ...]] = ("Ready", "Reconciling", "Stalled", "Degraded")

    api_version: Literal["yard/v1"] = "yard/v1"
    """Always `yard/v1`."""
    kind: str
    metadata: Metadata
    """The object's name and labels."""
    spec: Model
    status: Status = Status()

    @property
    def key(self) -> str:
        return self.metadata.name

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def ref(self) -> str:
        return f"{self.kind.lower()}/{self.name}"

    @property
    def revision(self) -> str:
        """Names this spec of this object."""
        return f"{self.metadata.uid}/{self.metadata.generation}"

    @property
    def deleting(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    def declared(self) -> dict[str, JsonValue]:
        """The part that an operator wrote, with its defaults filled in."""
        part: Any = {"metadata": {"labels", "annotations", "hosts"}, "spec": True}
        return self.model_dump(mode="json", include=part, exclude_none=True)

    def references(self) -> Iterator[Reference]:
        return iter(())

    def columns(self) -> dict[str, str]:
        """What `yard get` shows of this kind, beside its name and readiness."""
        return {}

    def condition(self, type: str) -> Condition | None:
        return next((c for c in self.status.conditions if c.type == type), None)

    def holds(self, type: str) -> bool:
        """Whether the condition is true of the current spec, not of an earlier one."""
        found = self.condition(type)
        current = found is not None and found.observed_generation == self.metadata.generation
        return current and found is not None and found.status == "True"

    def with_status(self, **changes: Any) -> Self:
        return self.but(status=self.status.but(**changes))

    def with_condition(
        self, type: str, truth: bool | None, reason: str, message: str, now: float
    ) -> Self:
        """Repeating a condition keeps its timestamp, so a settled tick changes nothing."""
        status = "Unknown" if truth is None else str(truth)
        before = self.condition(type)
        condition = Condition(
            type=type,
            status=status,
            reason=reason,
            message=message,
            observed_generation=self.metadata.generation,
            last_transition_time=(
                before.last_transition_time if before and before.status == status else now
            ),
        )
        by_type = {c.type: c for c in self.status.conditions} | {type: condition}
        return self.with_status(conditions=tuple(by_type.values()))

    def without_conditions(self, *types: str) -> Self:
        kept = tuple(c for c in self.status.conditions if c.type not in types)
        return self.with_status(conditions=kept)

    def with_report(self, report: "Report", now: float) -> Self:
        """Set Ready and, when it is not true, exactly one of Reconciling and Stalled."""
        why = report.reason, report.message, now
        ready = report.health == "Ready" if report.certain else None
        updated = self.with_condition("Ready", ready, *why)
        updated = updated.without_conditions(*{"Reconciling", "Stalled"} - {report.health})
        if report.health != "Ready":
            updated = updated.with_condition(report.health, True, *why)
        return updated.with_status(observed_generation=self.metadata.generation)


@dataclass(frozen=True)
class Report:
    """A controller's judgement of one object. Stalled means that it needs a person."""

    health: Health
    reason: str
    message: str = ""
    certain: bool = True
