"""Reading Codex's screen: what it is doing, and the one dialog that it opens with."""

import re
from itertools import pairwise

from controllers.seats.drivers.protocol import Key
from controllers.seats.holder.client import Terminal
from controllers.seats.plan import Activity

GLYPH = "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"
_SPINNER = re.compile("[\N{BRAILLE PATTERN BLANK}-\N{BRAILLE PATTERN DOTS-12345678}]")
_OPEN_RESTRICTED = f"{GLYPH} 1. Open restricted"


def activity(terminal: Terminal) -> Activity:
    if _SPINNER.match(terminal.title):
        return "busy"
    if _has_input_box(terminal):
        # The box is drawn while it still loads, but the title only afterwards.
        return "idle" if terminal.title and terminal.bracketed_paste else "starting"
    return "dialog" if terminal.quiet_seconds > 3 and any(terminal.lines) else "starting"


def key_for(terminal: Terminal) -> Key | None:
    # An agent can print a menu's words, but a real menu takes the input box's place.
    chosen = _OPEN_RESTRICTED in map(str.strip, terminal.lines)
    return "enter" if chosen and not _has_input_box(terminal) else None


def _has_input_box(terminal: Terminal) -> bool:
    """The glyph just under a rule. Elsewhere it marks a past prompt or a menu's choice."""
    pairs = pairwise(terminal.lines)
    return any(above.startswith("───") and line.startswith(GLYPH) for above, line in pairs)
