"""The operator's API: `POST /v1/<method>` with a JSON request, answered by a JSON reply.

The messages are TypedDicts so that the command line can use them without importing pydantic, which
validates them in the daemon.
"""

from typing import Any, Generic, Literal, NamedTuple, NotRequired, TypeVar

from typing_extensions import TypedDict

Request = TypeVar("Request")
Reply = TypeVar("Reply")
Json = dict[str, Any]


class Method(Generic[Request, Reply]):
    def __init__(self, name: str, request: type[Request], reply: type[Reply], writes: bool = False):
        self.name = name
        self.request = request
        self.reply = reply
        self.writes = writes

    def __call__(self, request: Request) -> "Call[Reply]":
        return Call(self, request)


class Call(NamedTuple, Generic[Reply]):
    method: Method[Any, Reply]
    request: object


class Nothing(TypedDict):
    pass


class Named(TypedDict):
    ref: str
    """`kind/name`, with the kind in any case, singular or plural."""


class SendRequest(Named):
    text: str


class Sent(Named):
    id: str


class SlotRequest(TypedDict):
    id: str
    """Chosen by the caller. Asking again under the same one renews the slot."""
    keep: bool


class Slot(TypedDict):
    held: bool


class Held(TypedDict):
    """A request that the daemon keeps open until the reply is `final`."""

    holdSeconds: NotRequired[float]


class SpecFile(TypedDict):
    name: str
    """What to call it in messages."""
    folder: str
    """What its relative paths are relative to."""
    path: NotRequired[str]
    text: str
    faults: NotRequired[list[tuple[str, str, str, int]]]
    """Why it could not be read, to be reported along with the other files' problems."""


class ApplyRequest(TypedDict):
    files: list[SpecFile]
    owner: NotRequired[str | None]
    """Names a set of specs, so that pruning it leaves other sets alone."""
    host: NotRequired[str | None]
    """Read the specs as this host would."""
    prune: NotRequired[bool]
    takeOver: NotRequired[bool]
    expect: NotRequired[str | None]
    """The digest that a diff gave."""


class DiffRequest(ApplyRequest):
    source: NotRequired[str | None]
    """Plan as this Source would, were these files its next commit."""


class FieldChange(TypedDict):
    path: str
    before: Any
    after: Any


Action = Literal["created", "configured", "unchanged", "deleted"]


class Outcome(TypedDict):
    ref: str
    action: Action
    fields: list[FieldChange]
    notes: list[str]


class Applied(TypedDict):
    items: list[Outcome]
    digest: str
    awaited: list[str]
    """The objects that have yet to converge, or to go."""
    files: list[str]
    """Every file that was read, including those that specs refer to."""


class Trouble(TypedDict):
    ref: str
    reason: str
    message: str


class Consequence(TypedDict):
    ref: str
    text: str
    loosens: bool


class Diff(Applied):
    consequences: list[Consequence]
    drift: list[Trouble]
    """How the host differs from what is already stored. The controllers see to it, not apply."""


class DeleteRequest(TypedDict):
    refs: list[str]
    files: list[SpecFile]
    force: NotRequired[bool]


class AddWorkRequest(TypedDict):
    name: str | None
    spec: Json


class ListRequest(TypedDict):
    kind: str
    names: list[str]
    selector: NotRequired[str | None]


class WatchRequest(ListRequest, Held):
    since: int | None
    """A sequence number from an earlier reply. None starts with everything there is."""


class Happening(TypedDict):
    type: Literal["ADDED", "MODIFIED", "DELETED"]
    seq: int
    object: Json
    row: dict[str, str]
    selected: bool
    """False is news only to a watcher that has seen the object before."""


class Happenings(TypedDict):
    items: list[Happening]
    seq: int
    final: bool


class Objects(TypedDict):
    items: list[Json]


class Table(TypedDict):
    rows: list[dict[str, str]]


class Event(TypedDict):
    seq: int
    at: str
    actor: str
    action: str
    subject: str
    detail: str


class EventsRequest(Held):
    about: str | None
    after: int | None
    limit: int
    specsOnly: NotRequired[bool]


class Events(TypedDict):
    items: list[Event]
    final: bool


class Question(TypedDict):
    ref: str
    id: str
    kind: str
    question: str
    about: str


class Questions(TypedDict):
    items: list[Question]


class Review(Question):
    """All that a person needs to decide."""

    concerns: list[str]
    evidence: str
    diff: str
    rule: Any
    """The part of a Policy that would make the question unnecessary, if there is one."""
    policy: str | None


class Answer(TypedDict):
    ref: str
    id: str
    approved: bool


class Description(TypedDict):
    object: Json
    waitingFor: str | None
    review: Review | None
    events: list[Event]


class WaitRequest(Named, Held):
    condition: str | None
    """None waits for the object to be gone."""
    status: str
    seen: str
    """The last reply's message. Another one ends the hold, so that the caller can show it."""


class Waited(TypedDict):
    met: bool
    hopeless: bool
    message: str
    final: bool


class Logs(TypedDict):
    text: str


class Screen(TypedDict):
    ref: str
    lines: list[str]
    title: str
    running: bool
    """False for the last screen of an agent that has ended."""
    attached: bool
    typing: bool


class Status(TypedDict):
    pid: int | None
    home: str
    host: str
    work: dict[str, int]
    seats: list[dict[str, str]]
    questions: list[Question]
    troubles: list[Trouble]


class LoginCommand(TypedDict):
    ref: str
    argv: list[str]
    env: dict[str, str]


class Why(TypedDict):
    ref: str
    evidence: list[str]
    decision: str
    waitingFor: str | None
    retryAt: str | None
    command: str | None
    """What a person can run to move it on."""


class SuspendRequest(Named):
    suspend: bool
    reason: str


class Ticket(Named):
    number: int


class SyncedRequest(Ticket, Held):
    pass


class AuditCheck(TypedDict):
    rows: int
    head: str
    """The hash of the last row that is sound."""
    fault: str | None


class AuditQuery(TypedDict):
    actor: NotRequired[str | None]
    """A glob, as are `action` and `subject`."""
    action: NotRequired[str | None]
    subject: NotRequired[str | None]
    since: NotRequired[str | None]
    """A time in UTC, written as a row's `at` is."""
    after: NotRequired[int]
    limit: int


class AuditEntries(TypedDict):
    items: list[Json]


# Half of what Linux allows an environment variable, which is how a secret may travel.
MAX_SECRET_BYTES = 64 * 2**10


class SecretName(TypedDict):
    name: str


class SetSecretRequest(SecretName):
    value: str


class SecretTimes(SecretName):
    createdAt: str
    setAt: str


class Secrets(TypedDict):
    items: list[SecretTimes]


class PreviewRequest(TypedDict):
    text: str


class Preview(TypedDict):
    text: str | None
    """None when nothing would leave, for the reason in `obstacle`."""
    obstacle: str | None
    credentials: int
    terms: int


STATUS = Method("status", Nothing, Status)
VALIDATE = Method("validate", ApplyRequest, Applied)
PLAN = Method("plan", ApplyRequest, Applied)
DIFF = Method("diff", DiffRequest, Diff)
APPLY = Method("apply", ApplyRequest, Applied, writes=True)
DELETE = Method("delete", DeleteRequest, Applied, writes=True)
ADD_WORK = Method("work/add", AddWorkRequest, Applied, writes=True)
LIST = Method("list", ListRequest, Objects)
TABLE = Method("table", ListRequest, Table)
WATCH = Method("watch", WatchRequest, Happenings)
WHY = Method("why", Named, Why)
SUSPEND = Method("suspend", SuspendRequest, Named, writes=True)
SYNC = Method("sync", Named, Ticket, writes=True)
SYNCED = Method("synced", SyncedRequest, Waited)
DESCRIBE = Method("describe", Named, Description)
WAIT = Method("wait", WaitRequest, Waited)
EVENTS = Method("events", EventsRequest, Events)
LOGS = Method("logs", Named, Logs)
SCREEN = Method("screen", Named, Screen)
QUESTIONS = Method("questions", Nothing, Questions)
REVIEW = Method("review", Named, Review)
ANSWER = Method("answer", Answer, Nothing, writes=True)
LOGIN = Method("account/login", Named, LoginCommand, writes=True)
RECHECK = Method("account/recheck", Named, Nothing, writes=True)
SEND = Method("send", SendRequest, Sent, writes=True)
HEAVY = Method("heavy", SlotRequest, Slot, writes=True)
STOP_SEATS = Method("seats/stop", Nothing, Nothing)
VERIFY_AUDIT = Method("audit/verify", Nothing, AuditCheck)
SEARCH_AUDIT = Method("audit/search", AuditQuery, AuditEntries)
SET_SECRET = Method("secret/set", SetSecretRequest, Nothing, writes=True)
LIST_SECRETS = Method("secret/list", Nothing, Secrets)
DELETE_SECRET = Method("secret/delete", SecretName, Nothing, writes=True)
PREVIEW_EGRESS = Method("egress/preview", PreviewRequest, Preview)
