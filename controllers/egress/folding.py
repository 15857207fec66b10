"""Finding terms in text, however they are cased, accented, spaced or disguised."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

# Letters that Unicode does not take apart, and fillers that it counts as letters.
_UNDECOMPOSED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ŧ": "t", "\u0131": "i", "æ": "ae", "œ": "oe"}
    | dict.fromkeys("\u115f\u1160\u02bc", "")
)


def fold(text: str) -> str:
    """Only its letters and digits, in their plainest form."""
    return "".join(map(_fold_character, text))


def without_terms(text: str, terms: Iterable[str]) -> list[str]:
    """The parts of the text before, between and after the places where a folded term stands."""
    parts, resume = [], 0
    for start, end in sorted(_spans(text, terms)):
        if start >= resume:
            parts.append(text[resume:start])
        resume = max(resume, end)
    return [*parts, text[resume:]]


def _spans(text: str, terms: Iterable[str]) -> Iterator[tuple[int, int]]:
    folded = fold(text)
    origins = [at for at, character in enumerate(text) for _ in _fold_character(character)]
    for term in terms:
        found = -1
        while (found := folded.find(term, found + 1)) >= 0:
            end = origins[found + len(term) - 1] + 1
            while end < len(text) and unicodedata.combining(text[end]):
                end += 1
            yield origins[found], end


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str:
    # Twice, because each of the two steps can uncover work for the other.
    for _ in range(2):
        character = unicodedata.normalize("NFKD", character).casefold()
    return "".join(filter(str.isalnum, character.translate(_UNDECOMPOSED)))
