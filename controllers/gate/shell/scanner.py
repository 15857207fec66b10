"""Scans one word: its quotes, escapes and expansions."""

import re
from abc import ABC, abstractmethod
from itertools import groupby

from controllers.gate.shell.effort import Effort
from controllers.gate.shell.syntax import (
    Array,
    Computed,
    Edited,
    Elements,
    Node,
    Parameter,
    Part,
    Substitution,
    Text,
    UnreadableError,
    Word,
)
from controllers.gate.text import UNKNOWN

_STEPS_PER_MATCH = 0.1

_BARE = re.compile(r"""[^ \t\n|&;()<>'"\\$`]+""")
_QUOTED = re.compile(r"""[^"\\$`]+""")
_BRACKETED = re.compile(r"""[^(){}'"\\$`]+|[(){}]""")
_SINGLE_QUOTED = re.compile(r"'([^']*)'")
_ANSI_C_QUOTED = re.compile(r"\$'((?:[^'\\]++|\\.)*+)'", re.DOTALL)
_BACKTICKED = re.compile(r"`((?:[^`\\]++|\\.)*+)`", re.DOTALL)
_PARAMETER = re.compile(r"\$([A-Za-z_]\w*|[0-9@*#?$!-])", re.ASCII)
_BRACED_PARAMETER = re.compile(r"(\w+|[@*#?$!])(?:(?=\})|:?[-?=])", re.ASCII)
_EDITED_PARAMETER = re.compile(r"(\w+)(%%?|##?|//?)", re.ASCII)
_ELEMENTS = re.compile(r"(\w+)\[@\]\}", re.ASCII)
_ARRAY_START = re.compile(r"\w+\+?=")
_ARRAY_GAP = re.compile(r"(?:[ \t\n]|\\\n|#[^\n]*)*+")
_ANSI_C_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|(x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8})|(.))", re.DOTALL
)
_ANSI_C_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


class Scanner(ABC):
    def __init__(self, text: str, effort: Effort) -> None:
        self.text = text
        self.at = 0
        self.effort = effort

    @abstractmethod
    def script(self, *, until_parenthesis: bool = False) -> Node:
        """Scans commands, since a word may hold a whole script."""

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
            self.effort.spend(_STEPS_PER_MATCH)
        return found

    def skip(self, prefix: str) -> bool:
        if found := self.text.startswith(prefix, self.at):
            self.at += len(prefix)
        return found

    def ahead(self) -> str:
        return self.text[self.at : self.at + 1]

    def word(self) -> Word:
        """The word that starts here, which is empty at a blank or an operator."""
        parts: list[Part] = []
        while True:
            if bare := self.take(_BARE):
                parts.append(Text(bare[0], quoted=False))
                if _ARRAY_START.fullmatch(bare[0]) and self.skip("("):
                    parts.append(self._array())
            elif self.skip("<(") or self.skip(">("):
                parts.append(Computed((self._substitution(quoted=True),), "/dev/fd/63"))
            elif self.ahead() in " \t\n|&;()<>":
                return _joined(parts)
            else:
                parts.extend(self._quoting_or_expansion())

    def arithmetic(self) -> Computed | None:
        """`((…))`, whose value is some number; None where that opens two subshells."""
        start = self.at
        if self.skip("(("):
            inputs = self._bracketed("(", ")")
            if self.skip(")"):
                return Computed(inputs, "0")
            self.effort.spend(characters=self.at - start)
            self.at = start
        return None

    def interpolated(self, closer: str) -> Word:
        """Text within double quotes or, when the closer is empty, a heredoc's body."""
        parts: list[Part] = [Text("", quoted=True)]
        while (char := self.ahead()) != closer:
            if plain := self.take(_QUOTED):
                parts.append(Text(plain[0], quoted=True))
            elif char in ("$", "`"):
                parts.append(self._expansion(quoted=True))
            elif not char:
                raise UnreadableError("a quote is never closed")
            elif not self.skip("\\\n"):
                self.at += 1
                if char == "\\" and self.ahead() in ("$", "`", "\\", closer):
                    char = self.ahead()
                    self.at += len(char)
                parts.append(Text(char, quoted=True))
        self.at += len(closer)
        return _joined(parts)

    def _quoting_or_expansion(self) -> Word:
        if self.skip("\\\n"):
            return ()
        if self.skip("\\"):
            escaped = self.ahead()
            self.at += len(escaped)
            return (Text(escaped or "\\", quoted=True),)
        if self.skip('"') or self.skip('$"'):
            return self.interpolated('"')
        if single := self.take(_SINGLE_QUOTED):
            return (Text(single[1], quoted=True),)
        if ansi_c := self.take(_ANSI_C_QUOTED):
            return (Text(_ANSI_C_ESCAPE.sub(_unescaped, ansi_c[1]), quoted=True),)
        return (self._expansion(quoted=False),)

    def _expansion(self, *, quoted: bool) -> Part:
        if parameter := self.take(_PARAMETER):
            return Parameter(parameter[1], quoted)
        if backticked := self.take(_BACKTICKED):
            body = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", backticked[1])
            with self.effort.deeper():
                return Substitution(type(self)(body, self.effort).script(), quoted)
        if not self.skip("$"):
            raise UnreadableError("a quote or bracket is never closed")
        if self.text.startswith("\\\n", self.at):
            raise UnreadableError("a line continuation splits an expansion")
        if arithmetic := self.arithmetic():
            return arithmetic
        if self.skip("("):
            return self._substitution(quoted=quoted)
        if self.skip("{"):
            if elements := self.take(_ELEMENTS):
                return Elements(elements[1], quoted)
            if edited := self.take(_EDITED_PARAMETER):
                operand = self._bracketed("{", "}", quoted=quoted)
                return Edited(edited[1], edited[2], operand, quoted)
            name = self.take(_BRACED_PARAMETER)
            rest = self._bracketed("{", "}", quoted=quoted)
            return Parameter(name[1], quoted, rest) if name else Computed(rest, UNKNOWN)
        return Text("$", quoted=True)

    def _substitution(self, *, quoted: bool) -> Substitution:
        with self.effort.deeper():
            return Substitution(self.script(until_parenthesis=True), quoted)

    def _bracketed(self, opener: str, closer: str, *, quoted: bool = False) -> Word:
        parts: list[Part] = []
        open_count = 1
        with self.effort.deeper():
            while True:
                if plain := self.take(_BRACKETED):
                    open_count += (plain[0] == opener) - (plain[0] == closer)
                    if not open_count:
                        return tuple(parts)
                    parts.append(Text(plain[0], quoted))
                elif quoted and self.skip("'"):
                    # Within double quotes it protects nothing: "${x:-'$(this)'}" runs.
                    parts.append(Text("'", quoted))
                else:
                    parts.extend(self._quoting_or_expansion())

    def _array(self) -> Array:
        elements: list[Word] = []
        with self.effort.deeper():
            while self.take(_ARRAY_GAP) and (element := self.word()):
                elements.append(element)
        if not self.skip(")"):
            raise UnreadableError("an array is never closed")
        return Array(tuple(elements))


def _joined(parts: list[Part]) -> Word:
    """Merges neighbouring text, so that a line continuation leaves no trace."""
    if len(parts) == 1:
        return (parts[0],)
    joined: list[Part] = []
    for quoted, run in groupby(parts, lambda part: part.quoted if isinstance(part, Text) else None):
        if quoted is None:
            joined.extend(run)
        else:
            joined.append(Text("".join(p.text for p in run if isinstance(p, Text)), quoted))
    return tuple(joined)


def _unescaped(escape: re.Match[str]) -> str:
    octal, hexadecimal, letter = escape.groups()
    if letter:
        return UNKNOWN if letter == "c" else _ANSI_C_LETTERS.get(letter, escape[0])
    code = int(octal, 8) % 256 if octal else int(hexadecimal[1:], 16)
    # Beyond ASCII, \x and octal escapes are bytes of an encoding that the locale chooses.
    limit = 0x80 if octal or hexadecimal[0] == "x" else 0xD800
    return chr(code) if code < limit else UNKNOWN
