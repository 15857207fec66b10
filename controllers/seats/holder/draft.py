"""Whether a person's half-typed message may be in the agent's input box."""

import re

KEY_SECONDS = 2.0
DRAFT_SECONDS = 600.0

_INPUT = re.compile(
    rb"""
      (?P<paste_starts> \x1b\[200~ ) | (?P<paste_ends> \x1b\[201~ )
    | (?P<printable> \x1b\r | \\\r | [^\x00-\x1f\x7f] )  # Alt or a backslash makes Enter a new line
    | (?P<clears> [\r\x03\x15] )                         # Enter, Ctrl-C, Ctrl-U
    | \x1b \[ [ -?]* [@-~] | \x1b O? [ -~]               # a named key
    """,
    re.VERBOSE,
)


class Draft:
    def __init__(self) -> None:
        self.typing_until = float("-inf")
        self._exists = False
        self._pasting = False
        self._previous_byte = b""

    def note(self, keys: bytes, now: float) -> None:
        # A backslash and its Enter arrive separately.
        carried = b"\\" if self._previous_byte == b"\\" else b""
        self._previous_byte = keys[-1:]
        self._exists &= now < self.typing_until
        for match in _INPUT.finditer(carried + keys):
            match match.lastgroup:
                case "paste_starts" | "paste_ends":
                    self._pasting = match.lastgroup == "paste_starts"
                case "printable":
                    self._exists = True
                case "clears" if not self._pasting:
                    self._exists = False
        self.typing_until = now + (DRAFT_SECONDS if self._exists else KEY_SECONDS)
