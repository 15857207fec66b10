"""Reading Codex's screen: what it is doing, and the dialogs that it opens with."""

import re

from controllers.seats.drivers.menus import has_input_box, key_towards, unrecognised
from controllers.seats.drivers.protocol import Key
from controllers.seats.holder.client import Terminal
from controllers.seats.seen import Activity

GLYPH = "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"
_SPINNER = re.compile("[\N{BRAILLE PATTERN BLANK}-\N{BRAILLE PATTERN DOTS-12345678}]")
_RIGHT_CHOICES = ("Open restricted", "Use existing model")


def activity(terminal: Terminal) -> Activity:
    if _SPINNER.match(terminal.title):
        return "busy"
    if has_input_box(terminal, GLYPH):
        # The box is drawn while it still loads, but the title only afterwards.
        return "idle" if terminal.title and terminal.bracketed_paste else "starting"
    return unrecognised(terminal)


def key_for(terminal: Terminal) -> Key | None:
    return key_towards(_RIGHT_CHOICES, terminal, GLYPH)
