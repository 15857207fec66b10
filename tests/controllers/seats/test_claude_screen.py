from datetime import datetime

import pytest

from controllers.seats.drivers import claude_screen
from controllers.seats.drivers.claude_screen import GLYPH
from controllers.seats.holder.client import Terminal

YES, NO, WAIT = "Yes, I trust this folder", "No, exit", "Stop and wait for limit to reset"


def at(moment):
    return datetime.fromisoformat(f"{moment}+00:00").timestamp()


def showing(*lines):
    return Terminal("1", 1, None, "", lines, True, 9)


@pytest.mark.parametrize(
    ("lines", "key"),
    [
        ((f" {GLYPH} {NO}", f"   {YES}"), "down"),
        ((f"   {YES}", f" {GLYPH} {NO}"), "up"),
        ((f" {GLYPH} {YES}", f"   {NO}"), "enter"),
        ((f"{GLYPH} go", f"  {GLYPH} 1. {WAIT}", "    2. Upgrade your plan"), "enter"),
        ((f"  {GLYPH} 1. Upgrade your plan", f"    2. {WAIT}"), "down"),
        ((f" {GLYPH} Yes, share my code", "   No"), None),
        ((f"  {GLYPH} 1. {WAIT}", "─" * 20, f"{GLYPH} "), None),
    ],
)
def test_a_dialog_is_answered_by_its_labels_or_not_at_all(lines, key):
    assert claude_screen.key_for(showing(*lines)) == key


@pytest.mark.parametrize(
    ("text", "reset"),
    [
        ("resets 2:05pm (UTC)", "2027-12-31T14:06"),
        ("resets 3am (UTC)", "2028-01-01T03:01"),
        ("resets 11:58am (UTC)", "2027-12-31T11:59"),
        ("resets 9am (America/New_York)", "2027-12-31T14:01"),
        ("resets Jan 3 at 9am (UTC)", "2028-01-03T09:01"),
        ("resets 9am (Nowhere/Else)", None),
        ("resets 19pm (UTC)", None),
    ],
)
def test_a_reset_is_the_next_such_time(text, reset):
    assert claude_screen.reset_in(text, at("2027-12-31T12:00")) == (reset and at(reset))
