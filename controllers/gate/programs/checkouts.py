"""Follows which branch is checked out as a script goes on."""

from dataclasses import dataclass

from controllers.gate.calls import Scope
from controllers.gate.text import UNKNOWN, collapsed, is_known, is_within


@dataclass
class Checkout:
    """The branches that one working tree may be on; none if nothing is known about it."""

    current: frozenset[str]
    previous: frozenset[str] = frozenset({UNKNOWN})
    seen: frozenset[str] = frozenset()

    def named(self, ref: str) -> list[str]:
        """The branches that a ref may mean."""
        if ref.upper() in ("HEAD", "@"):
            return sorted(self.current)
        if ref in ("-", "@{-1}"):
            return sorted(self.previous)
        return [UNKNOWN if "@{" in ref else ref]

    def switch(self, ref: str, *, may_be_path: bool = False) -> None:
        """`git checkout x` may restore a file instead, unless x is known to be a branch."""
        branches = frozenset(self.named(ref))
        self.seen |= self.current
        stays = may_be_path and not branches <= self.seen
        self.previous, self.current = self.current, branches | self.current if stays else branches


class Checkouts:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.workspace = scope.workspace
        self._by_folder = {scope.workspace: Checkout(frozenset({scope.branch}))}

    def at(self, folder: str) -> Checkout:
        if is_known(folder):
            folder = collapsed(self._scope.resolve(folder))
        enclosing = [known for known in self._by_folder if is_within(folder, known)]
        return self._by_folder[max(enclosing, key=len)] if enclosing else self.add(folder)

    def add(self, folder: str, *branches: str) -> Checkout:
        checkout = self._by_folder[collapsed(folder)] = Checkout(frozenset(branches))
        return checkout
