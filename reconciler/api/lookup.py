"""From what an operator typed to the object that they mean."""

import getpass

from schemas.errors import closest, refusal
from schemas.kinds import KINDS, find_kind
from schemas.objects import Object
from schemas.seat import Seat
from state import objects
from state.records import Reader

MAX_NAMES_COMPARED = 5000


def kind_of(word: str) -> type[Object]:
    if kind := find_kind(word):
        return kind
    plurals = [kind.plural for kind in KINDS.values()]
    meant = closest(word, plurals)
    fix = f'did you mean "{meant}"?' if meant else f"use one of {', '.join(plurals)}"
    raise refusal(f'"{word}" is not a kind', fix)


def split(ref: str) -> tuple[type[Object], str]:
    word, _, name = ref.partition("/")
    if not name:
        raise refusal(
            f'"{ref}" does not name an object', "write KIND/NAME, such as work/fix-rounding"
        )
    return kind_of(word), name


def existing(db: Reader, ref: str) -> Object:
    kind, name = split(ref)
    if found := db.get(kind, name):
        return found
    meant = closest(name, objects.recent_names(db, kind, MAX_NAMES_COMPARED))
    fix = f'did you mean "{meant}"?' if meant else f"see `yard get {kind.plural}`"
    raise refusal(f"{kind.__name__.lower()}/{name} does not exist", fix)


def seat(db: Reader, ref: str) -> Seat:
    """By `seat/NAME` or a bare name."""
    if not isinstance(found := existing(db, ref if "/" in ref else f"seat/{ref}"), Seat):
        raise refusal(f"{found.ref} is not a Seat", "see `yard get seats`")
    return found


def operator() -> str:
    """Who the audit log says is acting. Only the daemon's own user can read the token."""
    try:
        return f"person/{getpass.getuser()}"
    except (KeyError, OSError):
        return "person"
