"""What controllers keep in the store beside the specs. This is where they meet."""

from typing import Literal

from pydantic import JsonValue

from schemas.base import Model, Record, Time
from schemas.policy import PolicySpec
from schemas.process import ProcessId


class Lease(Record):
    """The right to one resource. The row outlives its holder, so the fence only ever grows."""

    resource: str
    fence: int = 0
    holder: str | None = None
    granted_at: Time = 0
    expires_at: Time = 0

    @property
    def key(self) -> str:
        return self.resource


class Hold(Record):
    """A reason, from any controller, why an object and the seats that need it must not run."""

    subject: str
    by: str
    reason: str
    message: str

    @property
    def key(self) -> str:
        return f"{self.subject} {self.by}"


class Decision(Record):
    """Something that waits for a person."""

    subject: str
    """The object in question, or for a request, `approval/<id>`."""
    id: str
    kind: Literal["land", "retry", "prune", "command", "host", "stuck"]
    question: str
    detail: str = ""
    asked_at: Time
    about: str = ""
    """The object that a request was made for."""
    scope: str = ""
    what: str = ""
    """With `scope`, or else `subject`, the Grant that an answer becomes."""
    policy: str | None = None
    rule: JsonValue = None
    """The part of a Policy that would make the question unnecessary."""

    @property
    def key(self) -> str:
        return self.subject


class Grant(Record):
    """Authority: a person's yes or no to exactly one thing. Writing one takes the seal."""

    scope: str
    what: str
    allowed: bool
    by: str
    expires_at: Time | None = None

    @property
    def key(self) -> str:
        return f"{self.scope} {self.what}"


class Job(Record):
    """A slow task. One that a restart interrupts is ended and forgotten, so that it runs anew."""

    id: str
    pool: str
    inputs: str = ""
    state: Literal["queued", "running", "passed", "failed", "crashed"] = "running"
    output: str = ""
    started_at: Time
    process: ProcessId | None = None

    @property
    def key(self) -> str:
        return self.id

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")


class Refresh(Record):
    """Someone wants a Repo's branch as the remote has it now. Gone once it has been fetched."""

    repo: str
    id: str
    asked_at: Time

    @property
    def key(self) -> str:
        return self.repo


class Launch(Record):
    """The latest start of a seat's agent. Whether it is alive is never stored."""

    seat: str
    id: str
    agent: str
    repo: str
    plan_hash: str
    started_at: Time
    session: str
    """Empty until a CLI that names its own conversations has done so."""
    origin: str = ""
    """Whether the conversation was resumed, and if not, why."""
    policy: PolicySpec = PolicySpec()
    """The Policy that it is pinned to. The stricter of this and the current one decides."""
    policy_hash: str = ""
    transcript: str | None = None
    """Where the CLI keeps the conversation, once it has had a prompt."""
    proved: bool = False
    """A hook has called from this launch, so the gate is known to be in its path."""
    settled: bool = False
    """Its end has been seen and accounted for."""
    process: ProcessId | None = None
    work: str | None = None
    """The last item that its conversation was about."""
    chatting: bool = False
    """It has had a prompt that is no item's, and has not been heard to finish with it."""
    compacted: bool = False
    """It has been told to compact its conversation since its last prompt."""
    asleep: bool = False
    recovery: str = ""
    """What the next conversation is told of one that was given up."""

    @property
    def key(self) -> str:
        return self.seat


class Message(Record):
    """Text on its way to a seat's agent. It is deleted in the write that acknowledges it."""

    seat: str
    id: str
    sender: str
    text: str
    launch: str | None = None
    """The launch that it has been typed into."""
    since: Time = 0
    presses: int = 0

    @property
    def key(self) -> str:
        return f"{self.seat} {self.id}"


class Alarm(Record):
    """A seat is stuck, and that has been told."""

    seat: str

    @property
    def key(self) -> str:
        return self.seat


class Room(Record):
    """What the host has room for now."""

    admitted: tuple[str, ...]
    why: str = ""
    """Why the other seats are held back."""
    heavy_slots: int

    @property
    def key(self) -> str:
        return "local"


class Limit(Record):
    """A usage limit that one seat has run into."""

    account: str
    seat: str
    resets_at: Time

    @property
    def key(self) -> str:
        return f"{self.account} {self.seat}"


CLAIM_SECONDS = 900.0
Result = Literal["ok", "fail", "none", "interrupted", "outage", "limit"]
Note = Literal["brief", "failure", "reminder", "resume"]


class Turn(Record):
    """A seat's current item, and how far the latest prompt about it has come."""

    seat: str
    id: str
    work: str
    repo: str
    phase: Literal["due", "sent", "working", "ended", "judging"] = "due"
    note: Note = "brief"
    since: Time
    base: str | None = None
    """The commit of the base that the clone was brought up to. None until that is done."""
    conflicts: tuple[str, ...] = ()
    fence: int | None = None
    """The claim. None until the seat acknowledges the offer."""
    presses: int = 0
    result: Result = "none"
    report: str = ""

    @property
    def key(self) -> str:
        return self.seat

    @property
    def holder(self) -> str:
        return f"seat/{self.seat}"

    def followed_by(self, note: Note, id: str, now: float) -> "Turn":
        """The next prompt about the same item, under the same claim."""
        return self.but(id=id, note=note, phase="due", since=now, presses=0, conflicts=())


class Change(Record):
    """A head commit on its way to the base. Verdicts and approvals die with a new head."""

    work: str
    repo: str
    head: str
    submitted_at: Time
    policy: str | None = None
    """Its author's Policy, which its checks run under."""
    base: str | None = None
    """Where it left the branch. Set once verification has admitted it to the train."""
    concerns: tuple[str, ...] = ()
    """Why a person must see it, whatever the Repo's approval setting."""
    pushed_as: str | None = None
    """A push of this commit was ordered, and the remote has not been seen since."""

    @property
    def key(self) -> str:
        return self.work


class Effect(Record):
    """An outbox row: an action on the outside world, committed with the change that asks for it."""

    handler: str
    subject: str
    payload: JsonValue
    ordered_at: Time

    @property
    def key(self) -> str:
        return f"{self.handler} {self.subject}"


class Tombstone(Record):
    """What a deleted object was. It keeps a finished item's name from being used again."""

    ref: str
    last: str

    @property
    def key(self) -> str:
        return self.ref


class AuditRow(Model):
    seq: int
    at: str
    actor: str
    action: str
    subject: str
    detail: str
    data: str
    """JSON for programs to read, or nothing."""
    hash: str
