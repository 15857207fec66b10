import pytest

from schemas.work import State
from state.matrix import Command, IllegalMove, after

TABLE = """
          CLAIM    START    COMPLETE FAIL    BLOCK    UNBLOCK  HAND_OFF   DENY    CANCEL
Pending   Claimed  -        -        -       Blocked  -        HandedOff  Denied  Cancelled
Claimed   -        Running  Done     Failed  Blocked  -        HandedOff  Denied  Cancelled
Running   -        -        Done     Failed  Blocked  -        HandedOff  -       Cancelled
Blocked   Claimed  -        -        -       Blocked  Pending  HandedOff  Denied  Cancelled
Done      -        -        -        -       -        -        -          -       -
Failed    -        -        -        -       -        -        -          -       -
HandedOff -        -        -        -       -        -        -          -       -
Denied    -        -        -        -       -        -        -          -       -
Cancelled -        -        -        -       -        -        -          -       -
"""
HEADER, *ROWS = (line.split() for line in TABLE.strip().splitlines())
EXPECTED = {row[0]: dict(zip(HEADER, row[1:], strict=True)) for row in ROWS}


@pytest.mark.parametrize("command", Command)
@pytest.mark.parametrize("state", State)
def test_every_state_against_every_command(state, command):
    expected = EXPECTED[state][command.name]
    if expected == "-":
        with pytest.raises(IllegalMove):
            after(state, command)
    else:
        assert after(state, command) == expected
