"""What a seat needs from an agent's driver. Only drivers know any CLI's flags, hooks or screen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from controllers.gate import ToolCall
from controllers.host.sandbox.allowance import Allowance
from controllers.seats.holder.client import Terminal
from controllers.seats.seen import Activity
from schemas.account import Account, AccountSpec
from schemas.records import Result
from schemas.seat import SeatSpec
from state.home import Home

Key = Literal["enter", "up", "down", "escape"]


@dataclass(frozen=True)
class SignIn:
    """An account, and the config directory of yard's own that its CLI keeps the login in."""

    spec: AccountSpec
    folder: Path

    @classmethod
    def of(cls, home: Home, account: Account) -> "SignIn":
        # Resolved, because on macOS the Keychain item is named after this path.
        return cls(account.spec, home.account(account.name).resolve())


@dataclass(frozen=True)
class Task:
    work: str
    prompt: str
    brief: str


@dataclass(frozen=True)
class LaunchRequest:
    seat: SeatSpec
    sign_in: SignIn | None
    clone: Path
    folder: Path
    """For the plan's files, which the seat can only read."""
    cli_folder: Path
    """For the CLI's own settings and transcripts, which no other seat can see."""
    env: Mapping[str, str]
    hook: str
    """A shell command that relays a hook event to the daemon."""
    guidance: str
    shell_timeout_seconds: float
    sandboxed: bool = True
    """yard's sandbox is around the CLI. If not, the CLI's own should be on."""
    secret_versions: tuple[str | None, ...] = ()
    session: str = ""
    resume: bool = False
    task: Task | None = None


@dataclass(frozen=True)
class Conversation:
    """Everything here is in files that the seat can write: read them with `read_untrusted`."""

    cli_folder: Path
    session: str
    transcript: str | None


@dataclass(frozen=True)
class LaunchPlan:
    argv: tuple[str, ...]
    env: Mapping[str, str]
    files: Mapping[str, str]
    key_variable: str | None = None
    """Filled with the account's API key at the last moment, so that no record holds it."""
    needs: Allowance = field(default_factory=Allowance)
    """What the CLI needs of the sandbox, beyond what every seat has."""


@dataclass(frozen=True)
class Started:
    pass


@dataclass(frozen=True)
class Prompted:
    text: str
    transcript: str


@dataclass(frozen=True)
class WantsTool:
    call: ToolCall
    cwd: str | None


@dataclass(frozen=True)
class Stopped:
    said: str
    result: Result | None = None
    """Set when the turn's end was not the agent's choice."""
    resets_at: float | None = None
    """Set when it was a usage limit."""


@dataclass(frozen=True)
class HookEvent:
    session: str
    happened: Started | Prompted | WantsTool | Stopped | None


class Driver(Protocol):
    @property
    def converses(self) -> bool:
        """It stays up and takes prompts. Otherwise it is launched once for each attempt."""

    def plan(self, request: LaunchRequest) -> LaunchPlan:
        """Pure."""

    def prepare(self, request: LaunchRequest, env: Mapping[str, str]) -> None:
        """Do what must be done outside the plan's own files, just before a launch."""

    def activity(self, terminal: Terminal) -> Activity: ...

    def hear(self, payload: bytes) -> HookEvent:
        """Raises ValueError if the payload is not understood."""

    def consent(self, reason: str) -> str:
        """What the hook prints to let a tool call go ahead."""


class Vendor(Driver, Protocol):
    """A driver for a CLI that converses, and has accounts."""

    @property
    def proves_at_start(self) -> bool:
        """A hook calls as soon as it is up. Otherwise the first comes with the first prompt, and
        the CLI names the conversation itself, unless it is resuming one.
        """

    @property
    def tested_version(self) -> str: ...

    @property
    def compact_command(self) -> str:
        """What to type to have it compact its conversation."""

    def key_for(self, terminal: Terminal) -> Key | None:
        """For a dialog that is known by its labels, the next key towards the right choice."""

    def limit(self, terminal: Terminal, conversation: Conversation, now: float) -> float | None:
        """When the usage limit that has stopped the latest turn resets, if one has."""

    def context_used(self, conversation: Conversation) -> float | None:
        """The share of its context window that is full, from 0 to 1."""

    def can_resume(self, conversation: Conversation) -> bool:
        """False if its record is gone. Raises Transient while another process is writing it."""

    def version(self, sign_in: SignIn) -> LaunchPlan:
        """A command whose output has the CLI's version in it."""

    def pasteable(self, text: str) -> str:
        """The text, with whatever the CLI's input box would act on defused."""

    def login(self, sign_in: SignIn) -> LaunchPlan:
        """The vendor's own sign-in flow. Like `probe`, it reads no seat's settings."""

    def probe(self, sign_in: SignIn) -> LaunchPlan:
        """A command that exits 0 when the account is signed in."""
