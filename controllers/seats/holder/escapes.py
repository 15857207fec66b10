"""Reduce terminal output to text and the escape sequences that draw it.

Both emulators then agree. pyte prints parts of the sequences that it does not know, and libghostty
would store images and links without being asked.
"""

import codecs
import re
from collections.abc import Callable

# These would give the screen another width or side margins, or emoji another width than a viewer's.
_REFUSED_MODES = "3|40|69|2027"
_KNOWN = rf"""
    (?: [78cDEHM] | \( [0B]
    | \[ [0-9;]{{0,64}} [@A-HJ-MPSTXadefghlmrsu]
    | \[ [0-9]{{0,3}} b  # repeat, so bounded
    | \[ \? (?! (?:[0-9]*;)* 0* (?:{_REFUSED_MODES}) [;hl] ) [0-9;]{{1,64}} [hl]
    )
"""
_STRING_CHARACTER = r"[^\x07\x18\x1a\x1b]"
_UNKNOWN = re.compile(
    rf"""
    \x1b (?!{_KNOWN})
    (?: [\]PX^_] {_STRING_CHARACTER}*       # OSC, DCS, SOS, PM or APC, up to its terminator
    | \[ [ -?]* [@-~]?                      # CSI
    | [ -/]* [0-~]?                         # any other escape, the terminator ST among them
    )
    """,
    re.VERBOSE,
)
_UNFINISHED = re.compile(rf"\x1b(?:[\]PX^_]{_STRING_CHARACTER}*+|\[[ -?]*+|[ -/]*+)\Z")
_TITLE = re.compile(rf"\x1b\][02];({_STRING_CHARACTER}{{0,256}})")
_CONTROLS_THAT_MOVE_NOTHING = re.compile(r"[\x00-\x07\x0e-\x1a\x1c-\x1f\x7f-\x9f]")
# Longer than any sequence that is kept, so cutting an endless one here changes nothing.
_MAX_UNFINISHED = 512

KEPT_SEQUENCE = re.compile(rf"(\x1b{_KNOWN})", re.VERBOSE)


class EscapeFilter:
    def __init__(self, on_title: Callable[[str], None]) -> None:
        self._on_title = on_title
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._unfinished = ""

    def keep(self, output: bytes) -> str:
        """A character or sequence that `output` leaves unfinished waits for the next call."""
        text, self._unfinished = self._unfinished + self._decoder.decode(output), ""
        if unfinished := _UNFINISHED.match(text, text.rfind("\x1b")):
            text, self._unfinished = text[: unfinished.start()], unfinished[0][:_MAX_UNFINISHED]
        for title in _TITLE.findall(text):
            self._on_title(_CONTROLS_THAT_MOVE_NOTHING.sub("", title))
        return _CONTROLS_THAT_MOVE_NOTHING.sub("", _UNKNOWN.sub("", text))
