"""Turns words into arguments: braces, tildes, parameters, substitutions and field splitting.

Globs are left as written. A pattern stays within the folder that it names, so it can be judged
like any other path.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice

from controllers.gate.shell.effort import Effort
from controllers.gate.shell.state import State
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
    bare_text,
)
from controllers.gate.text import UNKNOWN, is_glob, is_known

MAX_BRACE_WORDS = 256
MAX_BRACE_PARTS = 200
MAX_VALUE_LENGTH = 16_384
_MAX_EDITED_LENGTH = 256
_STEPS_PER_PART = 0.2

_OPEN, _COMMA, _CLOSE = (Text(char, quoted=False) for char in "{,}")
_NUMBER_RANGE = re.compile(r"(-?\d+)\.\.(-?\d+)(?:\.\.-?\d+)?")
_LETTER_RANGE = re.compile(r"([A-Za-z])\.\.([A-Za-z])(?:\.\.-?\d+)?")
_TILDE = re.compile(r"(\w+=)?~([^/]*)(.*)", re.DOTALL)
_TILDE_VARIABLES = {"": "HOME", "+": "PWD", "-": "OLDPWD"}
_BLANKS = re.compile(r"[ \t\n]+")


@dataclass(frozen=True)
class Expander:
    state: State
    effort: Effort
    substitute: Callable[[Node, State], str]
    """Reads a substitution's commands, and says what they would print."""

    def fields(self, word: Word) -> list[str]:
        plain = bare_text(word)
        if plain and "{" not in plain and "~" not in plain:
            return [plain]
        return [field for variant in _brace_variants(word) for field in self._split(variant)]

    def string(self, word: Word) -> str:
        """The word as one string, as in an assignment."""
        text = "".join(self._value(part) for part in _with_tilde_expanded(word))
        self.effort.spend(len(word) * _STEPS_PER_PART, characters=len(text))
        return text

    def elements(self, name: str) -> tuple[str, ...]:
        elements = self.state.elements(name)
        self.effort.spend(len(elements) * _STEPS_PER_PART, characters=sum(map(len, elements)))
        return elements

    def _split(self, word: Word) -> list[str]:
        fields: list[str | None] = [None]  # None, unlike "", is dropped.
        for part in _with_tilde_expanded(word):
            first, *others = self._pieces(part) or [None]
            self.effort.spend(_STEPS_PER_PART, characters=len(first or ""))
            if first is not None:
                fields[-1] = (fields[-1] or "") + first
            fields += others
        return [field for field in fields if field is not None]

    def _pieces(self, part: Part) -> list[str | None]:
        match part:
            case Parameter("@", quoted=True, fallback=()):
                return list(self.state.arguments)
            case Elements(name, quoted=True):
                return list(self.elements(name))
            case Parameter() | Edited() | Substitution() | Elements() if not part.quoted:
                value = self._value(part)
                if "IFS" in self.state.variables:
                    return [UNKNOWN]
                return [piece or None for piece in _BLANKS.split(value)]
        return [self._value(part)]

    def _value(self, part: Part) -> str:
        match part:
            case Text(text):
                return text
            case Parameter(name, _, fallback):
                otherwise = self.string(fallback) if fallback else ""
                value = self.state.value(name) or otherwise
                # The cap keeps `x=$x$x`, repeated, from filling the memory.
                return value if len(value) <= MAX_VALUE_LENGTH else UNKNOWN
            case Edited(name, operator, operand):
                value, pattern = self.state.value(name), self.string(operand)
                self.effort.spend(characters=len(value) * _MAX_EDITED_LENGTH)
                return _edited(value, operator, pattern)
            case Substitution(body):
                return self.substitute(body, self.state)
            case Computed(inputs, stand_in):
                self.string(inputs)
                return stand_in
            case Array(elements):
                self.string(tuple(part for element in elements for part in element))
                return UNKNOWN
            case Elements(name):
                return " ".join(self.elements(name))


def _edited(value: str, operator: str, pattern: str) -> str:
    if not is_known(value + pattern) or len(value + pattern) > _MAX_EDITED_LENGTH:
        return UNKNOWN
    if operator.startswith("/"):
        old, _, new = pattern.partition("/")
        is_plain = old[:1] not in "#%" and not is_glob(old)
        return value.replace(old, new, 1 if operator == "/" else -1) if is_plain else UNKNOWN
    cuts = [(value[:at], value[at:]) for at in range(len(value) + 1)]
    if operator.startswith("%"):
        cuts = [(tail, head) for head, tail in reversed(cuts)]
    remainders = [rest for removed, rest in cuts if fnmatchcase(removed, pattern)] or [value]
    return remainders[-1 if len(operator) == 2 else 0]


def _with_tilde_expanded(word: Word) -> Word:
    if not (word and (tilde := _TILDE.fullmatch(bare_text(word[:1])))):
        return word
    assignment, user, rest = tilde.groups("")
    name = _TILDE_VARIABLES.get(user)
    folder = Parameter(name, quoted=True) if name else Text(UNKNOWN, quoted=True)
    return (Text(assignment, quoted=True), folder, Text(rest, quoted=True), *word[1:])


def _brace_variants(word: Word) -> list[Word]:
    if not any("{" in bare_text((part,)) for part in word):
        return [word]
    parts: list[Part] = []
    for part in word:
        pieces = re.split(r"([{,}])", bare_text((part,)))
        parts += [Text(piece, quoted=False) for piece in pieces if piece] or [part]
    if len(parts) <= MAX_BRACE_PARTS:
        variants = list(islice(_expand_braces(tuple(parts)), MAX_BRACE_WORDS + 1))
        if len(variants) <= MAX_BRACE_WORDS:
            return variants
    raise UnreadableError("a brace expansion is too large")


def _expand_braces(word: Word) -> Iterator[Word]:
    opened: list[list[int]] = []  # For each open brace: its position, then those of its commas.
    for position, part in enumerate(word):
        if part == _OPEN:
            opened.append([position])
        elif part == _COMMA and opened:
            opened[-1].append(position)
        elif part == _CLOSE and opened:
            cuts = opened.pop()
            items = [word[a + 1 : b] for a, b in zip(cuts, [*cuts[1:], position], strict=True)]
            if alternatives := items if len(items) > 1 else _range(bare_text(items[0])):
                for alternative in alternatives:
                    yield from _expand_braces(word[: cuts[0]] + alternative + word[position + 1 :])
                return
    yield word


def _range(text: str) -> list[Word]:
    items: list[str] = []
    if numbers := _NUMBER_RANGE.fullmatch(text):
        items = list(numbers.groups())  # The ends speak for the numbers between them.
    elif letters := _LETTER_RANGE.fullmatch(text):
        low, high = sorted(map(ord, letters.groups()))
        items = [chr(code) for code in range(low, high + 1)]
    return [(Text(item, quoted=True),) for item in items]
