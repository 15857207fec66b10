"""Each object has one owner: the command line, a Source or a Crew. No other may change it."""

from dataclasses import dataclass

from schemas.objects import Metadata, Object
from schemas.source import Source
from state import holds
from state.objects import IMPLICIT
from state.records import Reader

CLI = "cli"


@dataclass(frozen=True)
class Claimant:
    owner: str = CLI
    takes_over: bool = False
    only_looking: bool = False
    """Another owner's object is then compared like any other, as when reviewing a change to it."""

    @classmethod
    def command_line(cls, set_name: str | None = None, takes_over: bool = False) -> "Claimant":
        return cls(f"{CLI}/{set_name}" if set_name else CLI, takes_over)

    @property
    def is_source(self) -> bool:
        return self.owner.startswith("source/")


@dataclass
class Foreign(Exception):
    cause: str
    fix: str


def settle(
    db: Reader, stored: Object | None, wanted: Object, claimant: Claimant, differs: bool
) -> Metadata:
    """The metadata that an applied object gets. Raises Foreign if it is not the claimant's."""
    mine = wanted.metadata.but(owner=claimant.owner)
    if not stored:
        return mine
    theirs = wanted.metadata.but(owner=stored.metadata.owner, files=stored.metadata.files)
    kind = stored.metadata.owner.partition("/")[0]
    # Text from stdin, such as what `get -o yaml` printed, says nothing about where a spec lives.
    if not (differs or mine.files or claimant.takes_over):
        return theirs
    if stored.metadata.owner in (claimant.owner, IMPLICIT) or stored.ref == claimant.owner:
        return mine
    # Two Sources that both took over would take turns for ever.
    if claimant.takes_over and (kind == CLI or (kind == "source" and not claimant.is_source)):
        return mine
    if not claimant.is_source and (not differs or _is_suspended(db, stored.metadata.owner)):
        return theirs
    raise _foreign(stored, claimant)


def against_deleting(db: Reader, stored: Object) -> Foreign | None:
    owner = stored.metadata.owner
    # A Source that declares itself could otherwise never be deleted: it does not prune itself.
    from_git = owner.startswith("source/") and owner != stored.ref and not stored.deleting
    return _foreign(stored, Claimant()) if from_git and not _is_suspended(db, owner) else None


def comes_back(stored: Object) -> tuple[str, ...]:
    owner = stored.metadata.owner
    if owner.startswith("crew/") and not stored.deleting:
        return (f"{owner} will make it anew",)
    return ()


def _is_suspended(db: Reader, owner: str) -> bool:
    source = db.get(Source, owner.removeprefix("source/")) if owner.startswith("source/") else None
    return source is not None and (source.spec.suspend or bool(holds.on(db, source.ref)))


def _foreign(stored: Object, claimant: Claimant) -> Foreign:
    owner, (file, *_) = stored.metadata.owner, (*stored.metadata.files, "")
    cause = f"belongs to {owner}" + (f", which has it from {file}" if file else "")
    match owner.partition("/")[0], claimant.is_source:
        case "crew", _:
            fix = f"change {owner} instead"
        case "source", False:
            fix = f"change {file} in git, or run `yard suspend {owner}` to edit it here for now"
        case "source", True:
            fix = "declare it in one Source only"
        case _, True:
            fix = f"set `takeOver: true` in {claimant.owner}, or `yard delete {stored.ref}`"
        case _:
            fix = "pass --take-over to make it yours"
    return Foreign(cause, fix)
