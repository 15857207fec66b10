"""What applying some specs would change. `diff` shows this plan; apply and Sources carry it out."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from reconciler.specs import fields, ownership, policy_tests
from reconciler.specs.load import Declared, Specs
from reconciler.specs.ownership import Claimant
from reconciler.specs.world import World
from schemas.api import Action, Outcome
from schemas.errors import Problem, Refusal
from schemas.objects import Object
from schemas.work import State, Work
from state import objects, work
from state.records import Reader, Txn

NOTHING_APPLIED = "Nothing was applied."
KEEP_ANNOTATION = "yard/prune"


@dataclass(frozen=True)
class Edit:
    action: Action
    before: Object | None
    after: Object | None
    notes: tuple[str, ...] = ()

    @property
    def object(self) -> Object:
        it = self.after or self.before
        assert it
        return it

    def outcome(self, with_fields: bool) -> Outcome:
        shown = with_fields and self.action != "unchanged"
        changes = fields.differences(self.before, self.after) if shown else []
        return Outcome(
            ref=self.object.ref, action=self.action, fields=changes, notes=list(self.notes)
        )


@dataclass(frozen=True)
class Plan:
    edits: list[Edit]
    world: World
    files: set[str] = field(default_factory=set)
    owned: list[Object] = field(default_factory=list)
    """What its owner had before, if it prunes."""

    @property
    def digest(self) -> str:
        """Names both sides: the specs that were read, and the stored objects that they meet."""
        digest = hashlib.sha256()
        for edit in sorted(self.edits, key=lambda edit: edit.object.ref):
            sides = [it and (it.declared(), it.metadata.owner) for it in (edit.before, edit.after)]
            stored = edit.before and edit.before.revision
            digest.update(json.dumps([edit.object.ref, stored, sides], sort_keys=True).encode())
        return digest.hexdigest()[:16]

    @property
    def mass_deletion(self) -> str | None:
        """A wrong path or a bad merge looks like this. Clearing out finished work does not."""
        deleted = sum(
            edit.action == "deleted" and not _is_history(edit.object) for edit in self.edits
        )
        owned = sum(not _is_history(it) for it in self.owned)
        # With nothing declared, as when a host's name is misspelt, even a small set is too many.
        limit = max(2, owned / 2) if any(edit.after for edit in self.edits) else 0
        return f"deletes {deleted} of {owned} objects" if deleted > limit else None


def plan_apply(db: Reader, specs: Specs, claimant: Claimant, prune: bool = False) -> Plan:
    """Raises Refusal, with every problem of the whole set."""
    edits, problems, changed = [], list(specs.problems), []
    for declared in specs.declared.values():
        before = db.get(type(declared.object), declared.object.name)
        differs = not before or before.declared() != declared.object.declared()
        metadata, notes = declared.object.metadata, declared.notes
        try:
            metadata = ownership.settle(db, before, declared.object, claimant, differs)
        except ownership.Foreign as foreign:
            if not claimant.only_looking:
                problems.append(declared.problem((), foreign.cause, foreign.fix))
            notes = (*notes, f"{foreign.cause}, so applying it from here is refused")
        if differs and _is_history(before or objects.remembered(db, declared.object)):
            notes = (*notes, "has finished, and will not run again")
        elif differs:
            changed.append(declared)
        problems += _obstacles(declared, before)
        problems += policy_tests.failures(declared)
        others = before is not None and before.metadata.owner not in (
            claimant.owner,
            objects.IMPLICIT,
        )
        taken = others and metadata.owner == claimant.owner and claimant.takes_over
        action: Action = (
            "unchanged" if not (differs or taken) else "configured" if before else "created"
        )
        edits.append(Edit(action, before, declared.object.but(metadata=metadata), notes))
    owned = objects.owned_by(db, claimant.owner) if prune else []
    # A file that could not be read would make its objects look removed.
    pruned = [] if specs.problems else [it for it in owned if _is_pruned(it, specs, claimant)]
    world = World(db, specs, {it.ref for it in pruned})
    problems += world.problems(changed)
    if not (specs.declared or specs.elsewhere or problems):
        problems.append(Problem("the files declare no objects", "check the path"))
    if problems:
        raise Refusal(problems, NOTHING_APPLIED)
    files = {file for it in specs.declared.values() for file in it.object.metadata.files}
    return Plan([*edits, *(Edit("deleted", it, None) for it in pruned)], world, files, owned)


def plan_delete(db: Reader, doomed: list[Object]) -> Plan:
    world = World(db, Specs(), {it.ref for it in doomed if not it.deleting})
    problems = list(world.problems(()))
    for it in doomed:
        if foreign := ownership.against_deleting(db, it):
            problems.append(Problem(f"{it.ref} {foreign.cause}", foreign.fix))
    if problems:
        raise Refusal(problems, "Nothing was deleted.")
    return Plan([Edit("deleted", it, None, ownership.comes_back(it)) for it in doomed], world)


def carry_out(txn: Txn, plan: Plan, actor: str, detail: str = "") -> None:
    for edit in plan.edits:
        if not edit.after:
            objects.start_deleting(txn, edit.object, actor, detail)
        elif edit.before and edit.action == "unchanged":
            owner, files = edit.after.metadata.owner, edit.after.metadata.files
            objects.rehome(txn, edit.before, owner, files, actor)
        else:
            new = work.queued(edit.after, txn.now) if isinstance(edit.after, Work) else edit.after
            objects.save(txn, new, actor, detail)


def _is_history(it: Object | None) -> bool:
    return isinstance(it, Work) and it.finished


def _is_pruned(it: Object, specs: Specs, claimant: Claimant) -> bool:
    kept = it.metadata.annotations.get(KEEP_ANNOTATION, "").lower() in ("disabled", "false")
    return not (kept or it.deleting or it.ref in specs.declared or it.ref == claimant.owner)


def _obstacles(declared: Declared, before: Object | None) -> Iterator[Problem]:
    wanted = declared.object
    if before and before.deleting:
        fix = f"wait for that with `yard wait {before.ref} --for=delete`"
        yield declared.problem((), "is being deleted", fix)
    elif isinstance(before, Work) and isinstance(wanted, Work) and not before.finished:
        started = before.status.state != State.PENDING or before.status.head
        if started and before.spec.repo != wanted.spec.repo:
            cause = f'has been started in "{before.spec.repo}", and cannot move'
            yield declared.problem(("spec", "repo"), cause, "give the new item a new name")
