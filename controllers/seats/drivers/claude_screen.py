"""Reading Claude Code's screen and its messages: what it is doing, its menus and its limits."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from controllers.seats.drivers.menus import has_input_box, key_towards, unrecognised
from controllers.seats.drivers.protocol import Key
from controllers.seats.holder.client import Terminal
from controllers.seats.seen import Activity

GLYPH = "\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}"
UNKNOWN_RESET_SECONDS = 1800
_WAIT = "Stop and wait for limit to reset"
_RIGHT_CHOICES = (_WAIT, "Yes, I trust this folder")
_RESET = re.compile(
    r"resets (?:(?P<day>[A-Z][a-z]{2} \d+),? (?:at )?)?"
    r"(?P<hour>\d+)(?::(?P<minute>\d\d))?(?P<half>[ap]m) \((?P<zone>[\w/+-]+)\)"
)


def activity(terminal: Terminal) -> Activity:
    if terminal.title.startswith(("◐", "◑")):
        return "busy"
    if has_input_box(terminal, GLYPH):
        return "idle" if terminal.bracketed_paste else "starting"
    return unrecognised(terminal)


def key_for(terminal: Terminal) -> Key | None:
    return key_towards(_RIGHT_CHOICES, terminal, GLYPH)


def limit(terminal: Terminal, now: float) -> float | None:
    """Only while its menu is open, since the message stays on the screen after the reset."""
    text = "\n".join(terminal.lines)
    if _WAIT not in text or has_input_box(terminal, GLYPH):
        return None
    return reset_in(text, now) or now + UNKNOWN_RESET_SECONDS


def reset_in(text: str, now: float) -> float | None:
    """The end of the minute that the last `resets 2:05pm (UTC)` in the text names."""
    if not (found := next(reversed([*_RESET.finditer(text)]), None)):
        return None
    try:
        zone: tzinfo = UTC if found["zone"] == "UTC" else ZoneInfo(found["zone"])
        today = datetime.fromtimestamp(now, zone)
        day = found["day"] or f"{today:%b %d}"
        clock = f"{found['hour']}:{found['minute'] or 0}{found['half']}"
        text = f"{today.year} {day} {clock}"
        reset = datetime.strptime(text, "%Y %b %d %I:%M%p").replace(tzinfo=zone)
    except (ValueError, ZoneInfoNotFoundError):
        return None
    reset += timedelta(minutes=1)
    # One that has only just passed is not tomorrow's.
    if reset < today - timedelta(hours=1):
        reset = reset.replace(year=today.year + 1) if found["day"] else reset + timedelta(days=1)
    return reset.timestamp()
