"""What to do next for a seat, given the evidence. Pure."""

from dataclasses import dataclass
from enum import Enum, auto

from controllers.seats.seen import Seen
from schemas.base import rfc3339
from schemas.objects import Report
from schemas.records import CLAIM_SECONDS, Message, Turn

PROOF_SECONDS = 60
ACKNOWLEDGE_SECONDS = 30
ENTER_AGAIN_SECONDS = 2
MAX_PRESSES = 3
LOST_STOP_SECONDS = 5
UNGATED_SECONDS = 10
REDRAW_SECONDS = 0.3
FRESH_BASE_SECONDS = 3
FAILURES_BEFORE_GIVING_UP = 3
NO_SANDBOX = "NoSandbox"
NO_SECRET = "NoSecret"


class Verb(Enum):
    WAIT = auto()
    START_HOLDER = auto()
    PREPARE_CLONE = auto()
    OFFER = auto()
    CHECK_OUT = auto()
    LAUNCH = auto()
    DELIVER = auto()
    PRESS_ENTER = auto()
    ANSWER = auto()
    HOLD_FOR_LIMIT = auto()
    DELIVER_MESSAGE = auto()
    RESTART = auto()
    RECYCLE = auto()
    COMPACT = auto()
    SLEEP = auto()
    ALARM = auto()
    RENEW = auto()
    INTERRUPT = auto()
    HAND_IN = auto()
    ABANDON = auto()
    STOP = auto()
    STOP_AS_FAILED = auto()
    SETTLE = auto()
    RETIRE = auto()


@dataclass(frozen=True)
class Step:
    verb: Verb
    report: Report
    again_seconds: float | None = None


def plan(seen: Seen, now: float) -> Step:
    turn = seen.turn
    if "unknown" in (seen.holder, seen.agent):
        if turn and turn.fence is None:
            return _do(Verb.ABANDON, "NoEvidence")
        # Acting blind could kill a working agent, or put two in one clone.
        report = Report("Reconciling", "NoEvidence", "its holder does not answer", certain=False)
        return Step(Verb.WAIT, report, again_seconds=2)
    if seen.agent == "present" and seen.holder == "absent":
        return _do(Verb.STOP, "HolderGone", "its holder died")
    if seen.limit_shown:
        return _do(Verb.HOLD_FOR_LIMIT, "UsageLimit")
    if seen.agent == "absent" and seen.launch and not seen.launch.settled:
        return _do(Verb.SETTLE, "AgentExited")
    if _answerable(seen):
        # A key that is pressed before the last one shows could choose the wrong line.
        verb = Verb.ANSWER if seen.quiet_seconds >= REDRAW_SECONDS else Verb.WAIT
        return Step(verb, Report("Reconciling", "Answering"), _soon(seen.quiet_seconds))
    if bool(seen.stuck) != seen.alarmed:
        return _do(Verb.ALARM, "Stuck", seen.stuck)
    if turn and turn.fence is not None:
        return _with_claim(seen, turn, now)
    if turn:
        return _with_offer(seen, turn, now)
    return _without_work(seen, now)


def _answerable(seen: Seen) -> bool:
    return seen.known_dialog and not (seen.typing or seen.retiring or seen.hold)


def _without_work(seen: Seen, now: float) -> Step:
    if seen.retiring:
        return _stop_then(seen, _do(Verb.RETIRE, "Terminating", "saving its clones"))
    if seen.hold and seen.converses and (seen.activity == "busy" or seen.typing):
        return Step(Verb.WAIT, seen.hold, LOST_STOP_SECONDS)
    if seen.hold:
        return _stop_then(seen, Step(Verb.WAIT, seen.hold))
    if seen.limited_until:
        return _limited(seen.limited_until, now)
    if seen.message:
        return _get_ready(seen, now) or _with_message(seen, seen.message, now)
    if seen.work_waiting and not seen.lacking and (seen.asleep or _can_take_prompt(seen)):
        return _do(Verb.OFFER, "Offering")
    if seen.asleep and not (seen.lacking or (seen.trouble and seen.trouble.wait_seconds)):
        return Step(Verb.WAIT, Report("Ready", "Asleep"))
    if step := _get_ready(seen, now):
        return step
    if seen.sleep_in is not None and seen.sleep_in <= 0:
        return _do(Verb.SLEEP, "FallingAsleep")
    again_seconds = LOST_STOP_SECONDS if seen.activity == "busy" else seen.sleep_in
    return Step(Verb.WAIT, Report("Ready", "Idle"), again_seconds)


def _with_message(seen: Seen, message: Message, now: float) -> Step:
    report = Report("Ready", "PersonTyping" if seen.typing else "Messaging")
    if seen.launch and message.launch == seen.launch.id:
        return _acknowledgement(seen, message, now, Verb.DELIVER_MESSAGE, report)
    if _can_take_prompt(seen):
        return _do(Verb.DELIVER_MESSAGE, "Messaging")
    return Step(Verb.WAIT, report, ENTER_AGAIN_SECONDS / 2)


def _acknowledgement(
    seen: Seen, sent: Turn | Message, now: float, press: Verb, report: Report
) -> Step:
    waited = now - sent.since
    if waited > ACKNOWLEDGE_SECONDS and not seen.typing:
        # A restart also clears the input box, so nothing is glued to the next prompt.
        return _do(Verb.STOP_AS_FAILED, "PromptLost", "it did not acknowledge a prompt")
    if waited > UNGATED_SECONDS and seen.activity == "busy" and not _proved(seen):
        return _do(Verb.STOP_AS_FAILED, "NoProof", "it took a prompt, and no hook called")
    due = waited > ENTER_AGAIN_SECONDS * sent.presses and sent.presses < MAX_PRESSES
    if due and seen.activity == "idle" and not seen.typing:
        return _do(press, "Prompting")
    return Step(Verb.WAIT, report, ENTER_AGAIN_SECONDS / 2)


def _with_offer(seen: Seen, turn: Turn, now: float) -> Step:
    failing = seen.trouble and seen.trouble.wait_seconds
    if (
        seen.retiring
        or seen.hold
        or seen.lacking
        or failing
        or seen.limited_until
        or not seen.on_offer
    ):
        return _do(Verb.ABANDON, "OfferWithdrawn")
    return _prompt(seen, turn, now)


def _with_claim(seen: Seen, turn: Turn, now: float) -> Step:
    if not seen.claim:
        abandon = _do(Verb.ABANDON, "ClaimLost", "its claim had ended")
        return _stop_then(seen, abandon) if turn.phase in ("sent", "working") else abandon
    if seen.claim.expires_at - now < CLAIM_SECONDS * 2 / 3:
        return _do(Verb.RENEW, "Renewing")
    if turn.phase == "ended":
        return _do(Verb.HAND_IN, "Saving")
    if seen.retiring:
        return _stop_then(seen, _do(Verb.ABANDON, "Terminating", f"{turn.holder} was deleted"))
    if turn.phase == "judging":
        return Step(Verb.WAIT, Report("Ready", "Verifying", turn.work), CLAIM_SECONDS / 6)
    if turn.phase == "working":
        return _working(seen, turn, now)
    if seen.hold:
        return _do(Verb.ABANDON, seen.hold.reason, seen.hold.message)
    if seen.limited_until and turn.phase == "due":
        return _limited(seen.limited_until, now)
    if (
        seen.trouble
        and seen.trouble.failures >= FAILURES_BEFORE_GIVING_UP
        and seen.trouble.wait_seconds
    ):
        return _do(Verb.ABANDON, "Failing", seen.trouble.cause)
    return _prompt(seen, turn, now)


def _working(seen: Seen, turn: Turn, now: float) -> Step:
    if seen.agent == "absent":
        return _do(Verb.INTERRUPT, "AgentGone", "its agent was stopped")
    if seen.activity == "dialog":
        return Step(Verb.WAIT, _dialog(seen), LOST_STOP_SECONDS)
    if seen.activity == "idle" and min(seen.quiet_seconds, now - turn.since) >= LOST_STOP_SECONDS:
        return _do(Verb.INTERRUPT, "StopLost", "its turn ended without yard hearing of it")
    again_seconds = LOST_STOP_SECONDS if seen.activity == "idle" else seen.look_again_seconds
    if seen.stuck:
        return Step(Verb.WAIT, Report("Reconciling", "Stuck", seen.stuck), again_seconds)
    return Step(Verb.WAIT, Report("Ready", "Working", turn.work), again_seconds)


def _prompt(seen: Seen, turn: Turn, now: float) -> Step:
    """Bring a prompt to the agent, and see that it is acknowledged."""
    waited = now - turn.since
    if turn.phase == "sent":
        report = Report("Ready", "Working", turn.work)
        return _acknowledgement(seen, turn, now, Verb.PRESS_ENTER, report)
    if seen.clone_ready and turn.fence is None:
        # The clone is made ready while the remote is asked, and again only if it has moved.
        if turn.base != seen.tip:
            return _do(Verb.CHECK_OUT, "CheckingOut")
        if seen.fetching and 0 <= waited < FRESH_BASE_SECONDS:
            return Step(Verb.WAIT, Report("Ready", "Idle"), FRESH_BASE_SECONDS - waited)
    if step := _get_ready(seen, now):
        return step
    if not seen.converses:
        return _do(Verb.LAUNCH, "Launching")
    if seen.typing:
        return Step(Verb.WAIT, Report("Ready", "PersonTyping", turn.work), LOST_STOP_SECONDS)
    if seen.activity == "idle":
        return _do(Verb.DELIVER, "Prompting")
    return Step(Verb.WAIT, Report("Ready", "Working", turn.work), _soon(waited))


def _get_ready(seen: Seen, now: float) -> Step | None:
    """The next step towards an agent that could take a prompt. None once there is one."""
    if seen.lacking:
        # Nothing in the store changes when a package is installed or a keyring unlocked.
        return Step(
            Verb.WAIT, seen.lacking, 15 if seen.lacking.reason in (NO_SANDBOX, NO_SECRET) else None
        )
    if seen.trouble and seen.trouble.tripped:
        fix = "it is not launched again until its spec changes or `yard resume` is run on it"
        return Step(Verb.WAIT, Report("Stalled", "KeepsFailing", f"{seen.trouble.cause}\n{fix}"))
    if seen.trouble and seen.trouble.wait_seconds:
        report = Report("Reconciling", "Failing", seen.trouble.cause)
        return Step(Verb.WAIT, report, seen.trouble.wait_seconds)
    if seen.holder == "absent":
        return _do(Verb.START_HOLDER, "Starting")
    if not seen.clone_ready:
        message = seen.trouble.cause if seen.trouble else ""
        return _stop_then(seen, _do(Verb.PREPARE_CLONE, "PreparingClone", message))
    if not seen.converses:
        # What is running is an earlier spec's agent, which had no turn to finish.
        return _do(Verb.STOP, "SpecChanged") if seen.agent == "present" else None
    if seen.agent == "absent" or not seen.launch:
        return _do(Verb.LAUNCH, "Launching")
    if seen.outdated and seen.activity != "busy" and not seen.typing:
        return _do(Verb.RESTART, "SpecChanged", "its launch plan changed")
    if seen.spent and seen.activity == "idle" and not seen.typing:
        return _do(Verb.RECYCLE if seen.spent == "recycle" else Verb.COMPACT, "FreeingContext")
    age = now - seen.launch.started_at
    if seen.activity == "dialog":
        return Step(Verb.WAIT, _dialog(seen), LOST_STOP_SECONDS)
    is_up = _proved(seen) or not (seen.proves_at_start or seen.activity == "starting")
    if not is_up and age > PROOF_SECONDS:
        return _do(Verb.STOP_AS_FAILED, "NoProof", "no hook called from its launch")
    if not is_up or seen.activity == "starting":
        return Step(Verb.WAIT, Report("Reconciling", "Starting"), _soon(age))
    return None


def _can_take_prompt(seen: Seen) -> bool:
    """An item is not reserved for a seat that may never manage to start."""
    if not seen.converses:
        return seen.holder == "present" and seen.clone_ready
    trusted = _proved(seen) or not seen.proves_at_start
    return seen.agent == "present" and trusted and seen.activity == "idle" and not seen.typing


def _proved(seen: Seen) -> bool:
    return seen.launch is not None and seen.launch.proved


def _limited(until: float, now: float) -> Step:
    report = Report(
        "Reconciling", "UsageLimit", f"unless `yard resume` is run, it waits until {rfc3339(until)}"
    )
    # The timer stands still while the host sleeps, and a claim has to be renewed.
    return Step(Verb.WAIT, report, min(until - now, CLAIM_SECONDS / 6))


def _stop_then(seen: Seen, step: Step) -> Step:
    return Step(Verb.STOP, step.report) if seen.agent == "present" else step


def _do(verb: Verb, reason: str, message: str = "") -> Step:
    return Step(verb, Report("Reconciling", reason, message))


def _dialog(seen: Seen) -> Report:
    return Report("Reconciling", "Dialog", f"its screen waits for an answer:\n{seen.screen}")


def _soon(waited_seconds: float) -> float:
    """A screen sends no event when it is ready: look often at first, and then less."""
    return min(5.0, max(0.02, waited_seconds / 10))
