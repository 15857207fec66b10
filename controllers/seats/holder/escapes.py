"""Cut terminal output into text and whole escape sequences, keeping those that change the text.

pyte prints parts of the sequences it does not know, or raises, so it is only given known ones.
"""

import codecs
import re
from collections.abc import Iterator

_PIECE = re.compile(
    r"""
      (?P<text> [^\x1b]+ )
    | (?P<unfinished> \x1b (?: [\]PX^_] [^\x07\x18\x1a\x1b]*+ | \[ [ -?]*+ | [ -/]*+ ) \Z )
    | \x1b [\]PX^_] [^\x07\x18\x1a\x1b]*    # OSC, DCS, SOS, PM or APC, up to its terminator
    | \x1b \[ [ -?]* [@-~]?                 # CSI
    | \x1b [ -/]* [0-~]?                    # any other escape, the terminator ST among them
    """,
    re.VERBOSE,
)
_KNOWN = re.compile(
    r"""
      \x1b [78cDEHM]
    | \x1b \[ [0-9;]{0,32} [@A-HJ-MPSTXadefghlrsu]
    | \x1b \[ \? [0-9;]{1,64} [hl]
    """,
    re.VERBOSE,
)
_TITLE = re.compile(r"\x1b\][02];(.{0,256})")
_CONTROLS_THAT_MOVE_NOTHING = re.compile(r"[\x00-\x07\x0e-\x1f\x7f-\x9f]")
# Longer than any sequence that is kept, so cutting an endless one here changes nothing.
_MAX_UNFINISHED = 512


class EscapeFilter:
    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._unfinished = ""

    def pieces(self, output: bytes) -> Iterator[str]:
        """A character or sequence that `output` leaves unfinished waits for the next call."""
        text, self._unfinished = self._unfinished + self._decoder.decode(output), ""
        for match in _PIECE.finditer(text):
            piece = match[0]
            if match["text"]:
                yield _CONTROLS_THAT_MOVE_NOTHING.sub("", piece)
            elif match["unfinished"]:
                self._unfinished = piece[:_MAX_UNFINISHED]
            elif _KNOWN.fullmatch(piece):
                yield piece
            elif title := _TITLE.match(piece):
                yield f"\x1b]2;{_CONTROLS_THAT_MOVE_NOTHING.sub('', title[1])}\x07"
