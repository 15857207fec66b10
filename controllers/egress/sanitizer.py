"""Text that may leave the host, and the one function that makes it."""

import hashlib
import unicodedata
from typing import NoReturn, Self, final
from weakref import WeakKeyDictionary

from controllers.egress import deny_list
from controllers.egress.folding import without_terms
from schemas.egress import Tally
from schemas.host import Host
from state.redact import REDACTED, redact


@final
class Sanitized:
    """It holds nothing itself, so one that is forged or altered has no text to give."""

    __slots__ = ("__weakref__",)

    def __new__(cls, *_: object) -> Self:
        raise TypeError("only sanitize() makes a Sanitized")

    def __init_subclass__(cls) -> NoReturn:
        raise TypeError("Sanitized cannot be subclassed")


_issued: WeakKeyDictionary[Sanitized, tuple[str, Tally]] = WeakKeyDictionary()


def sanitize(text: str, host: Host | None) -> Sanitized:
    """Replace credentials and the host's denied terms. Raises deny_list.Closed."""
    terms = deny_list.terms(host)
    stretches = _without_credentials(text).split(REDACTED)
    parts = [part for stretch in stretches for part in without_terms(stretch, terms)]
    clean = REDACTED.join(parts)
    tally = Tally(
        sha256=hashlib.sha256(clean.encode()).hexdigest(),
        characters=len(clean),
        credentials=len(stretches) - 1,
        terms=len(parts) - len(stretches),
    )
    sanitized = object.__new__(Sanitized)
    _issued[sanitized] = clean, tally
    return sanitized


def unwrap(sanitized: Sanitized) -> tuple[str, Tally]:
    """The text and its tally. This is where a transport finds out that it was given a fake."""
    if type(sanitized) is not Sanitized or sanitized not in _issued:
        raise TypeError("only what sanitize() returned may leave the host")
    return _issued[sanitized]


def _without_credentials(text: str) -> str:
    text = redact(text)
    visible = "".join(c for c in text if unicodedata.category(c) != "Cf")
    undisguised = unicodedata.normalize("NFKC", visible)
    # Other text keeps its joiners and its typography.
    return clean if (clean := redact(undisguised)) != undisguised else text
