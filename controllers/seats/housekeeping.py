"""When a seat is idle, stuck or out of context, and what is done about it."""

import re
import time
from collections import deque
from collections.abc import Hashable
from dataclasses import replace
from threading import Lock
from typing import Literal

from controllers.seats import brief, launching
from controllers.seats.drivers import VENDORS
from controllers.seats.plan import REDRAW_SECONDS
from controllers.seats.seen import Seen
from controllers.seats.situation import Situation
from schemas import durations
from schemas.records import Launch, Turn
from schemas.work import Work
from state import alarms, audit, launches, limits
from state.home import write_private
from state.records import Txn
from state.redact import redact

SAME_CALLS = 8
RESTARTS_AT_ONCE = 3
RESTART_SECONDS = 5
# These are on record by their path alone, so different edits of one file look the same.
_FILE_CALL = re.compile(r"[^:]*: (read|write) ")


class Housekeeper:
    """It times things on the monotonic clock, so a sleep or a new daemon hastens nothing."""

    def __init__(self) -> None:
        self._since: dict[str, tuple[Hashable, float]] = {}
        self._restarts = deque([-float("inf")] * RESTARTS_AT_ONCE, RESTARTS_AT_ONCE)
        self._lock = Lock()

    def assess(self, at: Situation) -> Seen:
        seen, rules = at.seen, at.housekeeping
        if not (seen.agent == "present" and seen.launch and at.terminal):
            self._since.pop(at.seat.name, None)
            return seen
        if seen.turn and seen.turn.phase == "working":
            patience = durations.seconds(rules.stuck_after)
            again = min(seen.look_again_seconds, patience / 2)
            return replace(seen, stuck=self._stuck(at, seen.turn), look_again_seconds=again)
        if not seen.converses:
            return seen
        patience = durations.seconds(
            rules.core_sleep_after if at.seat.spec.is_core else rules.sleep_after
        )
        is_idle = seen.activity == "idle" and not (
            seen.turn or seen.message or at.terminal.attached
        )
        idle_seconds = self._unchanged(at, seen.launch if is_idle else object())
        return replace(seen, sleep_in=patience - idle_seconds, spent=_spent(at, seen.launch))

    def may_restart(self) -> bool:
        """A change of spec rolls through the seats, so that most are always there to take work."""
        with self._lock:
            if is_free := time.monotonic() - self._restarts[0] >= RESTART_SECONDS:
                self._restarts.append(time.monotonic())
        return is_free

    def _stuck(self, at: Situation, turn: Turn) -> str:
        with at.context.store.read() as db:
            calls = audit.latest_calls(db, turn.holder, SAME_CALLS)
        details = {detail for _, detail in calls}
        if len(calls) == SAME_CALLS and len(details) == 1 and not _FILE_CALL.match(calls[0][1]):
            return f"it has made the same call {SAME_CALLS} times in a row"
        seconds = self._unchanged(at, (turn.id, *calls[:1]))
        if not at.seen.converses:
            seconds = min(seconds, at.seen.quiet_seconds)
        patience = at.housekeeping.stuck_after
        return (
            f"it has done nothing for {patience}" if seconds >= durations.seconds(patience) else ""
        )

    def _unchanged(self, at: Situation, state: Hashable) -> float:
        """For how many seconds the seat has been in this state."""
        last, since = self._since.get(at.seat.name, (None, 0.0))
        if last != state:
            self._since[at.seat.name] = state, (since := time.monotonic())
        return time.monotonic() - since


def answer_dialog(at: Situation) -> None:
    assert at.seen.launch and at.key
    at.holder.press(at.seen.launch.id, at.key)
    time.sleep(REDRAW_SECONDS)


def hold_for_limit(at: Situation) -> None:
    assert at.seen.limit_shown
    at.context.store.write(limits.hit, at.seat.name, at.seen.limit_shown)


def update_alarm(at: Situation) -> None:
    if at.seen.stuck and at.seen.turn:
        at.context.store.write(alarms.sound, at.seat, at.seen.turn, at.seen.stuck)
    else:
        at.context.store.write(alarms.clear, at.seat)


def sleep(at: Situation) -> None:
    """Nothing is stopped until what the clone holds is in the mirror."""
    assert at.terminal and at.seen.launch
    at.clone.tidy()
    write_private(at.clone.desk.last_screen, redact("\n".join(at.terminal.lines)))
    launching.stop(at, "it was idle, and sleeps until it is wanted", asleep=True)
    at.holder.quit()


def recycle(at: Situation) -> None:
    assert at.seen.launch
    item, files = _last_item(at, at.seen.launch), []
    if item and not item.finished and item.status.base and item.status.head:
        files = at.context.mirror(item.spec.repo).changed(item.status.base, item.status.head)
    why = "its item is finished" if not item or item.finished else "its context is filling up"
    recovery = brief.recovery(item, files) if item else ""
    launching.stop(at, f"recycled: {why}", transcript=None, work=None, recovery=recovery)


def compact(at: Situation) -> None:
    launch = at.seen.launch
    assert launch
    at.context.store.write(_note_compaction, launch)
    at.holder.paste(launch.id, VENDORS[launch.agent].compact_command)
    time.sleep(REDRAW_SECONDS)
    at.holder.press(launch.id, "enter")
    time.sleep(REDRAW_SECONDS)


def _note_compaction(txn: Txn, launch: Launch) -> None:
    launches.note(txn, launch, compacted=True, chatting=True)
    audit.record(txn, "yard", "seat.compacted", f"seat/{launch.seat}")


def _spent(at: Situation, launch: Launch) -> Literal["recycle", "compact"] | None:
    turn = at.seen.turn
    if launch.transcript is None or launch.compacted or (turn and turn.phase != "due"):
        return None
    is_implementer = at.seat.spec.role == "implementer"
    if is_implementer and at.housekeeping.fresh_for_each_item and _is_done(at, launch):
        return "recycle"
    used = VENDORS[launch.agent].context_used(at.conversation) or 0
    if used * 100 < at.housekeeping.context_percent:
        return None
    return "recycle" if is_implementer else "compact"


def _is_done(at: Situation, launch: Launch) -> bool:
    """An item that only waits to land is as good as finished, once something else is due."""
    if not (item := _last_item(at, launch)):
        return launch.work is not None
    has_another = at.seen.turn.work != item.name if at.seen.turn else bool(at.seen.message)
    return item.finished or (has_another and item.holds("Verified"))


def _last_item(at: Situation, launch: Launch) -> Work | None:
    with at.context.store.read() as db:
        return db.get(Work, launch.work or "")
