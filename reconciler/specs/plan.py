"""What applying some specs would change. `diff` shows this plan, and `apply` carries it out."""

from collections.abc import Iterator
from dataclasses import dataclass

from reconciler.specs import fields
from reconciler.specs.load import Declared, Specs
from reconciler.specs.world import World
from schemas.api import Action, Outcome
from schemas.errors import Problem, Refusal
from schemas.objects import Object
from schemas.work import State, Work
from state import objects, work
from state.records import Reader, Txn

CLI = "cli"
NOTHING_APPLIED = "Nothing was applied."


@dataclass(frozen=True)
class Edit:
    before: Object | None
    after: Object | None
    notes: tuple[str, ...] = ()

    @property
    def object(self) -> Object:
        it = self.after or self.before
        assert it
        return it

    @property
    def action(self) -> Action:
        if not (self.before and self.after):
            return "created" if self.after else "deleted"
        return "unchanged" if _same(self.before, self.after) else "configured"

    def outcome(self, with_fields: bool) -> Outcome:
        action = self.action
        shown = with_fields and action != "unchanged"
        changes = fields.differences(self.before, self.after) if shown else []
        return Outcome(ref=self.object.ref, action=action, fields=changes, notes=list(self.notes))


def plan_apply(db: Reader, specs: Specs) -> list[Edit]:
    """Raises Refusal, with every problem of the whole set."""
    edits, problems, changed = [], list(specs.problems), []
    for declared in specs.declared.values():
        wanted = declared.object.but(metadata=declared.object.metadata.but(owner=CLI))
        before = db.get(type(wanted), wanted.name)
        past = before or objects.remembered(db, wanted)
        finished = isinstance(past, Work) and past.finished
        edit = Edit(before, wanted, declared.notes)
        if edit.action != "unchanged" or (before and before.deleting):
            problems += _obstacles(declared, before)
            if finished:
                edit = Edit(before, wanted, (*edit.notes, "has finished, and will not run again"))
            else:
                changed.append(declared)
        edits.append(edit)
    problems += World(db, specs).problems(changed)
    if not (edits or problems):
        problems.append(Problem("the files declare no objects", "check the path given to -f"))
    if problems:
        raise Refusal(problems, NOTHING_APPLIED)
    return edits


def plan_delete(db: Reader, doomed: list[Object]) -> list[Edit]:
    if problems := list(World(db, Specs(), {it.ref for it in doomed}).problems(())):
        raise Refusal(problems, "Nothing was deleted.")
    return [Edit(it, None, _remade(it)) for it in doomed]


def carry_out(txn: Txn, edits: list[Edit], actor: str) -> None:
    for edit in edits:
        if not edit.after:
            objects.start_deleting(txn, edit.object, actor)
        elif edit.action != "unchanged":
            new = work.queued(edit.after, txn.now) if isinstance(edit.after, Work) else edit.after
            objects.save(txn, new, actor)


def _same(one: Object, other: Object) -> bool:
    def declared(it: Object) -> object:
        return it.spec, it.metadata.labels, it.metadata.annotations

    return declared(one) == declared(other)


def _obstacles(declared: Declared, before: Object | None) -> Iterator[Problem]:
    if not before:
        return
    owner, wanted = before.metadata.owner, declared.object
    if before.deleting:
        fix = f"wait for that with `yard wait {before.ref} --for=delete`"
        yield declared.problem((), "is being deleted", fix)
    elif owner not in (CLI, objects.IMPLICIT):
        yield declared.problem((), f"belongs to {owner}", f"change {owner} instead")
    elif isinstance(before, Work) and isinstance(wanted, Work) and not before.finished:
        started = before.status.state != State.PENDING or before.status.head
        if started and before.spec.repo != wanted.spec.repo:
            cause = f'has been started in "{before.spec.repo}", and cannot move'
            yield declared.problem(("spec", "repo"), cause, "give the new item a new name")


def _remade(it: Object) -> tuple[str, ...]:
    owner = it.metadata.owner
    return (f"{owner} will make it anew",) if owner.startswith("crew/") else ()
