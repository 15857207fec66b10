"""Every spec kind. A new kind is a model and a line here."""

from schemas.account import Account
from schemas.crew import Crew
from schemas.host import Host
from schemas.objects import Object
from schemas.policy import Policy
from schemas.repo import Repo
from schemas.seat import Seat
from schemas.source import Source
from schemas.work import Work

# A kind comes after the kinds that it refers to.
KINDS: dict[str, type[Object]] = {
    kind.__name__: kind for kind in (Host, Policy, Account, Repo, Crew, Seat, Work, Source)
}


def find_kind(word: str) -> type[Object] | None:
    """The kind that an operator means, in any case, singular or plural."""
    for name, kind in KINDS.items():
        if word.lower() in (name.lower(), f"{name.lower()}s", kind.plural):
            return kind
    return None
