"""The evidence about one seat, as the planner takes it."""

from dataclasses import dataclass
from typing import Literal

from schemas.objects import Report
from schemas.process import Evidence
from schemas.records import Launch, Lease, Message, Turn

Activity = Literal["starting", "idle", "busy", "dialog"]


@dataclass(frozen=True)
class Trouble:
    """Earlier failures in the repository at hand."""

    cause: str
    failures: int
    wait_seconds: float
    tripped: bool = False
    """So many launches have failed that no more are tried."""


@dataclass(frozen=True)
class Seen:
    converses: bool
    proves_at_start: bool = True
    holder: Evidence = "present"
    agent: Evidence = "absent"
    activity: Activity = "starting"
    quiet_seconds: float = 0
    screen: str = ""
    known_dialog: bool = False
    typing: bool = False
    """A person is attached, and has typed something that they have not sent."""
    limit_shown: float | None = None
    """When the usage limit that has stopped the turn resets."""
    limited_until: float | None = None
    launch: Launch | None = None
    outdated: bool = False
    """The running agent was launched from a plan other than today's."""
    retiring: bool = False
    hold: Report | None = None
    """Why the seat must not run."""
    lacking: Report | None = None
    """What it needs before it can start anything."""
    trouble: Trouble | None = None
    clone_ready: bool = True
    turn: Turn | None = None
    claim: Lease | None = None
    on_offer: bool = True
    """The turn's item is still one that this seat may claim."""
    tip: str | None = None
    fetching: bool = False
    work_waiting: bool = False
    message: Message | None = None
    """The oldest that waits for it."""
    spent: Literal["recycle", "compact"] | None = None
    """What is to be done about its conversation before the next prompt."""
    sleep_in: float | None = None
    """How much longer it must be idle to be put to sleep. None if it never is."""
    stuck: str = ""
    """Why its turn seems to be getting nowhere."""
    look_again_seconds: float = 150
    alarmed: bool = False

    @property
    def asleep(self) -> bool:
        return self.converses and self.launch is not None and self.launch.asleep
