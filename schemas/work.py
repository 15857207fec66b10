"""Work: one task, from prompt to landed commit."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, ValidationInfo, model_validator

from schemas.base import Model, Name
from schemas.objects import Object, Reference, Status
from schemas.origin import Prose, ProseFile, inline_file
from schemas.seat import Role

Stage = Literal["implement", "fix", "qa", "review", "security", "design", "coordinate"]
ROLE_OF_STAGE: dict[Stage, Role] = {
    "implement": "implementer",
    "fix": "implementer",
    "qa": "qa",
    "review": "reviewer",
    "security": "security",
    "design": "designer",
    "coordinate": "coordinator",
}


class State(StrEnum):
    PENDING = "Pending"
    CLAIMED = "Claimed"
    RUNNING = "Running"
    BLOCKED = "Blocked"
    DONE = "Done"
    FAILED = "Failed"
    HANDED_OFF = "HandedOff"
    DENIED = "Denied"
    CANCELLED = "Cancelled"


LIVE_STATES = (State.PENDING, State.CLAIMED, State.RUNNING, State.BLOCKED)


class WorkSpec(Model):
    """The task, and who may take it."""

    model_config = ConfigDict(
        json_schema_extra={"anyOf": [{"required": ["prompt"]}, {"required": ["promptFile"]}]}
    )

    repo: Name
    """The Repo to change."""
    prompt: Prose = ""
    """What to do. Give this or `promptFile`."""
    prompt_file: ProseFile | None = None
    """A file to read `prompt` from, relative to this one."""
    crew: Name | None = None
    """Only this Crew's seats may take it. Default: any seat that has the Repo."""
    pod: Name | None = None
    """Only seats in this pod may take it."""
    seat: Name | None = None
    """Only this Seat may take it, whatever its role."""
    stage: Stage = "implement"
    """Picks the role of the seat that takes it."""
    size: Literal["small", "medium", "large", "unknown"] = "medium"
    """How big you expect the change to be. The agent is told."""
    priority: Annotated[int, Field(ge=-1000, le=1000)] = 0
    """Higher goes first; among equals, the older."""
    attempts: Annotated[int, Field(ge=1, le=100)] = 3
    """How many times the checks may refuse it before a person is asked."""

    @model_validator(mode="before")
    @classmethod
    def _inline_prompt(cls, fields: object, info: ValidationInfo) -> object:
        return inline_file(fields, "prompt", info.context)

    @model_validator(mode="after")
    def _has_prompt_and_one_address(self) -> Self:
        if not self.prompt.strip():
            raise ValueError("needs a `prompt` or a `promptFile` that is not empty")
        if self.seat and (self.crew or self.pod):
            raise ValueError("names a `seat`, so it cannot also name a `crew` or `pod`")
        return self


class WorkStatus(Status):
    """What yard has observed. It is ignored when applied."""

    state: State = State.PENDING
    reason: str = "Queued"
    message: str = ""
    seat: str | None = None
    """The seat that has it, or last had it."""
    attempts: int = 0
    """Turns that were judged."""
    extra_attempts: int = 0
    """Granted by a person, or given back for an ejection."""
    interruptions: int = 0
    outages: int = 0
    ejections: int = 0
    head: str | None = None
    """The latest saved commit, which the mirror keeps."""
    base: str | None = None
    """The last commit of the base that `head` takes in."""
    challenged: bool = False
    """The agent has been told that its changes to the tests will not make it pass."""
    last_failure: str = ""
    report: str = ""
    """The end of what the agent last said."""
    isolation: str | None = None
    """The sandbox that it was verified in, or `none`."""
    answers: tuple[str, ...] = ()
    """What a person has decided about its requests, until its agent has been told."""
    landed_commit: str | None = None


class Work(Object):
    """A task for a seat. Its name is its identity: a finished item never runs again."""

    plural: ClassVar[str] = "work"
    condition_types: ClassVar[tuple[str, ...]] = ("Verified", "Landed", *Object.condition_types)

    kind: Literal["Work"] = "Work"
    """What the document declares."""
    spec: WorkSpec
    status: WorkStatus = WorkStatus()

    @property
    def finished(self) -> bool:
        return self.status.state not in LIVE_STATES

    @property
    def attempts_allowed(self) -> int:
        return self.spec.attempts + self.status.extra_attempts

    @property
    def has_attempts_left(self) -> bool:
        return self.status.attempts < self.attempts_allowed

    @property
    def branch(self) -> str:
        return f"yard/{self.name}"

    def saved_ref(self, seat: str) -> str:
        """Where the mirror keeps a seat's commits for this item, until they have landed."""
        return f"refs/yard/work/{self.name}/{seat}-{self.metadata.uid[:8]}"

    @property
    def title(self) -> str:
        line = self.spec.prompt.strip().splitlines()[0]
        return line if len(line) <= 72 else f"{line[:71]}…"

    def references(self) -> Iterator[Reference]:
        yield Reference(("spec", "repo"), "Repo", self.spec.repo)
        if self.spec.crew:
            yield Reference(("spec", "crew"), "Crew", self.spec.crew)
        if self.spec.seat:
            yield Reference(("spec", "seat"), "Seat", self.spec.seat)

    def columns(self) -> dict[str, str]:
        return {
            "state": self.status.state,
            "repo": self.spec.repo,
            "seat": self.status.seat or "",
            "attempts": f"{self.status.attempts}/{self.attempts_allowed}",
        }
