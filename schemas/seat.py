"""Seat: a durable position that one agent at a time fills."""

import re
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, model_validator

from schemas.account import ModelAgent
from schemas.backoff import Backoff
from schemas.base import Filled, Model, Name, Scalar
from schemas.objects import FieldPath, Object, Reference, Status
from schemas.origin import Command, Prose, ProseFile, inline_file
from schemas.secret import Environment

Agent = Literal[ModelAgent, "command"]
Role = Literal["implementer", "qa", "reviewer", "security", "designer", "coordinator"]
_BYPASS = re.compile(r"--(allow-)?dangerously-[\w-]+(=.*)?|--yolo|(.*=)?bypassPermissions")


class McpServer(Model):
    """A program that the CLI starts, in the sandbox, and speaks MCP to over stdio."""

    command: Annotated[Command, Field(min_length=1)]
    """The program and its arguments."""
    env: dict[str, Scalar] = {}
    """More variables for it."""


class Skill(Model):
    """Instructions that the agent reads when they apply."""

    description: Filled
    """When to use it."""
    text: Prose = ""
    """The instructions. Give this or `textFile`."""
    text_file: ProseFile | None = None
    """A file to read `text` from, relative to this one."""

    @model_validator(mode="before")
    @classmethod
    def _inline_text(cls, fields: object, info: ValidationInfo) -> object:
        return inline_file(fields, "text", info.context)


class Occupant(Model):
    """The agent in a seat: the fields that a Seat and a Crew's entry share."""

    agent: Agent
    """The CLI to run, or `command` for a program of your own."""
    account: Name | None = None
    """An Account. Default: the one named after the agent."""
    command: Command = ()
    """For `command`: the program and its arguments. A relative path is looked for beside this
    file, then in the clone."""
    model: Annotated[str, Field(pattern=r"^\w\S*$")] | None = None
    """The model to ask the CLI for. Default: the CLI's own choice."""
    role: Role = "implementer"
    """The seat takes work whose stage calls for this role."""
    core: bool = False
    """Core seats are the first to run when the host is full. Coordinators always are."""
    pod: Name | None = None
    """A group of seats that Work can address as one."""
    guidance: Prose = ""
    """Standing instructions for the agent."""
    guidance_file: ProseFile | None = None
    """A file to read `guidance` from, relative to this one."""
    skills: dict[Name, Skill] = {}
    """By name. The agent gets these and no others."""
    mcp_servers: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9]*$")], McpServer] = {}
    """By name. The agent gets these and no others; a Policy must allow their tools."""
    env: Environment = {}
    """More variables for the agent. A value may be `{secret: NAME}`."""

    @model_validator(mode="before")
    @classmethod
    def _inline_guidance(cls, fields: object, info: ValidationInfo) -> object:
        return inline_file(fields, "guidance", info.context)

    @model_validator(mode="after")
    def _fits_agent(self) -> Self:
        if self.agent == "command" and not self.command:
            raise ValueError("needs `command`, the program to run")
        if self.agent == "command" and (self.account or self.model):
            raise ValueError("runs a command, which takes no `account` or `model`")
        if self.agent != "command" and self.command:
            raise ValueError(f"runs {self.agent}, which takes no `command`")
        if flag := next((word for word in self.command if _BYPASS.fullmatch(word)), None):
            raise ValueError(f"has {flag} in `command`; use the CLI's own `agent`, which is gated")
        return self

    @property
    def is_core(self) -> bool:
        return self.core or self.role == "coordinator"

    @property
    def account_name(self) -> str | None:
        return None if self.agent == "command" else self.account or self.agent

    def references(self, at: FieldPath) -> Iterator[Reference]:
        if self.account not in (None, self.agent):
            yield Reference((*at, "account"), "Account", str(self.account))


class Remit(Model):
    """What seats may work on, and under which rules."""

    repos: Annotated[tuple[Name, ...], Field(min_length=1)]
    """The Repos to take work for."""
    policy: Name | None = None
    """A Policy. Default: the built-in rules."""

    def remit_references(self) -> Iterator[Reference]:
        for index, repo in enumerate(self.repos):
            yield Reference(("spec", "repos", index), "Repo", repo)
        if self.policy:
            yield Reference(("spec", "policy"), "Policy", self.policy)


class SeatSpec(Occupant, Remit):
    """The agent, and what it may work on."""


class SeatStatus(Status):
    """What yard has observed. It is ignored when applied."""

    work: str | None = None
    available: bool = False
    """It can take work, now or after its current item, so its own items wait for it."""
    conversation: str = ""
    """Whether the latest launch resumed its conversation, and if not, why."""
    backoffs: dict[str, Backoff] = {}
    """By Repo, so that one repository's broken set-up does not keep the seat from the others."""
    failed_launches: dict[str, int] = {}
    """By Repo, how many of the latest failures in a row were launches."""


class Seat(Object):
    """A position for one agent, with clones of its own. A Crew makes these for you."""

    plural: ClassVar[str] = "seats"

    kind: Literal["Seat"] = "Seat"
    """What the document declares."""
    spec: SeatSpec
    status: SeatStatus = SeatStatus()

    @property
    def crew(self) -> str | None:
        kind, _, name = self.metadata.owner.partition("/")
        return name if kind == "crew" else None

    def references(self) -> Iterator[Reference]:
        yield from self.spec.remit_references()
        yield from self.spec.references(("spec",))

    def columns(self) -> dict[str, str]:
        return {"agent": self.spec.agent, "crew": self.crew or "", "work": self.status.work or ""}
