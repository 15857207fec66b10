"""What agents' TUIs have in common: an input box under a rule, and menus with a marked choice."""

import re
from collections.abc import Container
from itertools import pairwise

from controllers.seats.drivers.protocol import Key
from controllers.seats.holder.client import Terminal
from controllers.seats.seen import Activity


def has_input_box(terminal: Terminal, glyph: str) -> bool:
    """The glyph just under a rule. Elsewhere it marks a past prompt or a menu's choice."""
    pairs = pairwise(terminal.lines)
    return any(above.startswith("───") and line.startswith(glyph) for above, line in pairs)


def key_towards(labels: Container[str], terminal: Terminal, glyph: str) -> Key | None:
    # An agent can print a menu's words, but a real menu takes the input box's place.
    if has_input_box(terminal, glyph):
        return None
    choice = re.compile(rf"\s*(?P<chosen>{glyph})?\s*(\d+\.\s*)?(?P<label>.*?)\s*")
    rows = [found for line in terminal.lines if (found := choice.fullmatch(line))]
    wanted = [n for n, row in enumerate(rows) if row["label"] in labels]
    chosen = [n for n, row in enumerate(rows) if row["chosen"]]
    if not (wanted and chosen) or abs(distance := wanted[-1] - chosen[-1]) > 3:
        return None
    return "enter" if distance == 0 else "down" if distance > 0 else "up"


def unrecognised(terminal: Terminal) -> Activity:
    """A screen with no input box waits for an answer once it has stopped changing."""
    return "dialog" if terminal.quiet_seconds > 3 and any(terminal.lines) else "starting"
