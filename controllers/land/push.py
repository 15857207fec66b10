"""The push, as an outbox effect: on record before it happens, and judged afterwards by a fetch."""

from dataclasses import dataclass, field

from controllers.context import Context
from controllers.land import remote
from schemas.backoff import MAX_DELAY_SECONDS
from schemas.base import Model
from schemas.controller import Again
from schemas.records import Change, Effect
from schemas.repo import Repo
from schemas.work import Work
from state import audit, changes, objects, outbox, refreshes
from state.records import Reader, Txn
from state.store import Store

HANDLER = "push"
RETRY_SECONDS = 2.0


class Push(Model):
    repo: str
    revision: str
    """The Repo's spec that the commit was checked under."""
    expected: str
    commit: str
    items: tuple[str, ...]


def note(store: Store, item: Work, reason: str, message: str) -> None:
    """Say what the item's landing is waiting for."""

    def noted(it: Work, now: float) -> Work:
        landed = it.holds("Landed")
        return it if landed else it.with_condition("Landed", False, reason, message, now)

    objects.amend(store, item, noted)


def order(txn: Txn, repo: Repo, tip: str, commits: dict[Change, str]) -> None:
    if any(txn.get(Change, it.key) != it or changes.needs_person(txn, repo, it) for it in commits):
        return
    for change, commit in commits.items():
        txn.put(change.but(pushed_as=commit))
        detail = f"{repo.status.branch} from {tip} to {commit}"
        audit.record(txn, "yard", "land.push", f"work/{change.work}", detail)
    items = tuple(change.work for change in commits)
    push = Push(repo=repo.name, revision=repo.revision, expected=tip, commit=commit, items=items)
    outbox.order(txn, HANDLER, repo.ref, push)


@dataclass(frozen=True)
class Pusher:
    context: Context
    _not_before: dict[str, float] = field(default_factory=dict)

    def __call__(self, effect: Effect) -> Again | None:
        push, now = Push.model_validate(effect.payload), self.context.now()
        with self.context.store.read() as db:
            repo, items = db.get(Repo, push.repo), _still_wanted(db, push)
        if repo and repo.revision == push.revision and items:
            if (wait := self._not_before.get(push.commit, 0) - now) > 0:
                return Again(wait)
            mirror, branch = self.context.mirror(repo.name), repo.status.branch
            obstacle = remote.move(mirror, repo.spec.url, branch, push.expected, push.commit)
            if obstacle:
                for item in items:
                    note(self.context.store, item, obstacle.reason, obstacle.message)
                # A checkout is cheap to look at; a server that says no is asked less and less.
                patience = 0 if obstacle.is_local else (now - effect.ordered_at) / 2
                wait = min(max(RETRY_SECONDS, patience), MAX_DELAY_SECONDS)
                self._not_before[push.commit] = now + wait
                return Again(wait)
        self._not_before.pop(push.commit, None)
        self.context.store.write(refreshes.request, push.repo)
        return None


def _still_wanted(db: Reader, push: Push) -> list[Work]:
    items = [item for name in push.items if (item := db.get(Work, name)) and not item.deleting]
    return items if len(items) == len(push.items) else []
