"""Removing an object whose finalizer is stuck, and saying what that leaves behind."""

from collections.abc import Iterator
from dataclasses import replace

from reconciler.specs.plan import Edit, Plan
from schemas.crew import Crew
from schemas.errors import refusal
from schemas.objects import Object
from schemas.records import Change, Launch, Turn
from schemas.seat import Seat
from schemas.source import Source
from schemas.work import Work
from state import objects, queue, turns, work
from state.home import Home
from state.matrix import Command
from state.records import Txn


def remove_now(txn: Txn, home: Home, plan: Plan, actor: str) -> Plan:
    edits = []
    for it in (part for edit in plan.edits for part in _with_its_seats(txn, edit.object)):
        if not it.deleting or isinstance(it, Source):
            raise refusal(f"{it.ref} is not stuck", f"run `yard delete {it.ref}` without --force")
        abandoned = tuple(f"abandons {thing}" for thing in _let_go(txn, home, it))
        objects.remove(txn, it, actor, "; ".join(("by force", *abandoned)))
        edits.append(Edit("deleted", it, None, ("by force", *abandoned)))
    return replace(plan, edits=edits)


def _with_its_seats(txn: Txn, it: Object) -> list[Object]:
    return [*objects.owned_by(txn, it.ref), it] if isinstance(it, Crew) else [it]


def _let_go(txn: Txn, home: Home, it: Object) -> Iterator[str]:
    if isinstance(it, Seat):
        launch = txn.get(Launch, it.name)
        if launch and launch.process and not launch.settled:
            yield f"process {launch.process.pid}, which may still run"
        if turn := txn.get(Turn, it.name):
            turns.abandon(txn, turn, None, f"{it.ref} was removed by force")
        txn.delete(Launch, it.name)
        yield f"its holder, and any unsaved work in {home.seat(it.name)}"
    elif isinstance(it, Work):
        if (change := txn.get(Change, it.name)) and change.pushed_as:
            yield f"the push of {change.pushed_as}, which may have landed"
        if not it.finished:
            work.move(txn, it, Command.CANCEL, reason="Deleted")
        for turn in queue.turns_about(txn, it.name):
            txn.delete(Turn, turn.key)
            yield f"the turn of {turn.holder}"
