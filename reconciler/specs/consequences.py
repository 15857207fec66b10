"""What a plan would do to the host, in an operator's words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from controllers.context import Context
from controllers.seats import forecast, replay
from reconciler.specs import loosening
from reconciler.specs.load import Specs
from reconciler.specs.plan import Edit, Plan
from reconciler.specs.world import World
from schemas.account import Account
from schemas.api import Consequence
from schemas.crew import Crew
from schemas.policy import Policy, PolicySpec
from schemas.repo import Repo
from schemas.seat import Seat
from schemas.source import Source
from schemas.work import State, Work
from state import changes, objects, queue
from state.records import Reader


def of(context: Context, db: Reader, plan: Plan) -> list[Consequence]:
    edits = {edit.object.ref: edit for edit in plan.edits if edit.action != "unchanged"}
    foresight = _Foresight(context, db, World(db, Specs()), plan.world)
    found = [it for edit in edits.values() for it in foresight.of_edit(edit)]
    if any(
        isinstance(edit.object, Crew | Seat | Repo | Account | Policy) for edit in edits.values()
    ):
        found += foresight.for_seats(edits)
        found += foresight.for_recent_calls()
    return found


@dataclass(frozen=True)
class _Foresight:
    context: Context
    db: Reader
    old: World
    new: World

    def of_edit(self, edit: Edit) -> Iterator[Consequence]:
        ref = edit.object.ref
        match edit.before, edit.after:
            case Policy() as before, Policy() as after:
                yield from _shifts(ref, "policy", loosening.of_policy(before.spec, after.spec))
            case (Crew() | Seat() | None) as before, (Crew() | Seat()) as after if (
                before.spec.policy if before else None
            ) != after.spec.policy:
                old = _policy(self.old, before.spec.policy if before else None)
                shifts = loosening.of_policy(old, _policy(self.new, after.spec.policy))
                yield from _shifts(ref, "policy", shifts)
            case Repo() as before, Repo() as after:
                yield from _shifts(ref, "landing", loosening.of_repo(before.spec, after.spec))
                yield from (_note(ref, text) for text in self._of_repo(before, after))
            case Source() as before, Source() as after:
                yield from _shifts(ref, "trust", loosening.of_source(before.spec, after.spec))
            case Source(), None:
                kept = _count(len(objects.owned_by(self.db, ref)), "object")
                yield _note(ref, f"stops pulling specs, and leaves its {kept} as they are")
            case Work() as before, None if not before.finished:
                kept = "; its commits are kept" if before.status.state != State.PENDING else ""
                yield _note(ref, f"cancels an item that is {before.status.state}{kept}")
            case Work() as before, Work() if before.status.state == State.RUNNING:
                yield _note(ref, "is running; its agent sees the edit at its next prompt, if any")
            case Crew() as before, None:
                if left := sum(it.spec.crew == before.name for it in queue.unfinished(self.db)):
                    yield _note(ref, f"leaves {_count(left, 'unfinished item')} waiting")

    def for_seats(self, edits: dict[str, Edit]) -> Iterator[Consequence]:
        """Counted under the crew, whichever edit is the cause."""
        started: dict[str, int] = defaultdict(int)
        restarted: dict[str, int] = defaultdict(int)
        for name, [after, *_] in self.new.seats.items():
            maker = after.metadata.owner if after.crew else after.ref
            if name not in self.old.seats:
                started[maker] += 1
            elif self._restarts(self.old.seats[name][0], after, edits):
                restarted[maker] += 1
        yield from (_note(ref, f"starts {_count(n, 'seat')}") for ref, n in started.items())
        for ref, n in restarted.items():
            when = "its turn ends" if n == 1 else "their turns end"
            yield _note(ref, f"restarts {_count(n, 'seat')} when {when}")
        for name in sorted(self.old.seats.keys() - self.new.seats.keys()):
            yield self._of_deleting(self.old.seats[name][0])

    def for_recent_calls(self) -> Iterator[Consequence]:
        by_policy: dict[str, dict[str, tuple[PolicySpec, PolicySpec]]] = defaultdict(dict)
        for name in self.old.seats.keys() & self.new.seats.keys():
            before, after = self.old.seats[name][0], self.new.seats[name][0]
            policies = _policy(self.old, before.spec.policy), _policy(self.new, after.spec.policy)
            if policies[0] != policies[1]:
                ref = f"policy/{after.spec.policy}" if after.spec.policy else "the built-in policy"
                by_policy[ref][after.ref] = policies
        for ref, seats in by_policy.items():
            for loosens, text in replay.compare(self.context, self.db, seats):
                yield Consequence(ref=ref, text=text, loosens=loosens)

    def _restarts(self, before: Seat, after: Seat, edits: dict[str, Edit]) -> bool:
        needs = (
            f"policy/{after.spec.policy}",
            f"account/{after.spec.account_name}",
            *(f"repo/{r}" for r in after.spec.repos),
        )
        if before.spec == after.spec and not edits.keys() & needs:
            return False
        repo = forecast.repo_at_hand(self.db, before)

        def fingerprint(world: World, seat: Seat) -> str | None:
            found = world.get(Repo, repo) if repo in seat.spec.repos else None
            account = world.get(Account, seat.spec.account_name or "")
            return (
                forecast.restart_key(
                    self.context, seat, found, account, _policy(world, seat.spec.policy)
                )
                if found
                else None
            )

        return fingerprint(self.old, before) != fingerprint(self.new, after)

    def _of_deleting(self, seat: Seat) -> Consequence:
        commits, dirty = forecast.unlanded(self.context, self.db, seat)
        saved = [_count(commits, "unlanded commit")] * bool(commits) + ["uncommitted files"] * dirty
        first = f"; saves {' and '.join(saved)} first" if saved else ""
        stored = self.db.get(Seat, seat.name)
        busy = f"; work/{stored.status.work} goes back" if stored and stored.status.work else ""
        maker = seat.metadata.owner if seat.crew else seat.ref
        return _note(maker, f"deletes seat {seat.name}{first}{busy}")

    def _of_repo(self, before: Repo, after: Repo) -> Iterator[str]:
        waiting = [
            it for it in changes.admitted(self.db, before.name) if not changes.approver(self.db, it)
        ]
        freed = sum(not change.concerns for change in waiting)
        if freed and (before.spec.land.approval, after.spec.land.approval) == ("person", "auto"):
            yield f"lands {_count(freed, 'waiting change')} without a person"
        if (before.spec.url, before.spec.branch) != (after.spec.url, after.spec.branch):
            branch = after.spec.branch or "the default branch"
            yield f"lands on {branch} of {after.spec.url} from now on"


def _policy(world: World, name: str | None) -> PolicySpec:
    found = world.get(Policy, name or "")
    return found.spec if found else PolicySpec()


def _shifts(ref: str, what: str, shifts: Iterable[loosening.Shift]) -> Iterator[Consequence]:
    for loosens, text in shifts:
        verb = "loosens" if loosens else "tightens"
        yield Consequence(ref=ref, text=f"{verb} {what}: {text}", loosens=loosens)


def _note(ref: str, text: str) -> Consequence:
    return Consequence(ref=ref, text=text, loosens=False)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
