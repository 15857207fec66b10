"""Verifies what a seat has handed in, and frees items whose seat has gone quiet."""

from collections.abc import Iterable
from dataclasses import replace

from controllers.base import KindController
from controllers.context import Context
from controllers.work import governing, verification
from controllers.work.verdict import (
    Admitted,
    Evidence,
    Refused,
    Unchanged,
    Unverifiable,
    Verdict,
    judge,
)
from schemas.records import Change, Job, Lease
from schemas.repo import Repo
from schemas.work import State, Work
from state import audit, changes, objects, queue, refreshes, work
from state.matrix import Command
from state.records import Txn


class WorkItems(KindController[Work]):
    name = "work"
    watches = Work

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._awaited: dict[str, Job] = {}

    def keys(self) -> Iterable[str]:
        with self.store.read() as db:
            return queue.needing_attention(db)

    def tick(self, item: Work) -> None:
        if item.status.state not in (State.RUNNING, State.BLOCKED) or item.deleting:
            self._await(item, None)
        if item.status.observed_generation != item.metadata.generation:
            objects.amend(self.store, item, _seen_as_edited)
        elif item.deleting:
            self._finalize(item)
        elif item.status.state in (State.RUNNING, State.BLOCKED):
            self._look_after(item)

    def _look_after(self, item: Work) -> None:
        with self.store.read() as db:
            change, lease = db.get(Change, item.name), db.get(Lease, item.ref)
            repo = db.get(Repo, change.repo) if change and not change.base else None
        if change and repo and repo.tip:
            self._verify(item, change, repo, repo.tip)
        elif item.status.state == State.RUNNING and not change and not (lease and lease.holder):
            self.store.write(_requeue, item, "ClaimExpired", "its seat stopped renewing the claim")
        elif item.status.reason == work.ATTEMPTS_SPENT and item.has_attempts_left:
            self.store.write(_requeue, item, "Retrying", "the spec now allows more attempts")

    def _verify(self, item: Work, change: Change, repo: Repo, tip: str) -> None:
        found = verification.gather(self.context, repo, tip, change, item.status.base)
        may_challenge = item.has_attempts_left and not item.status.challenged
        verdict = judge(found, may_challenge) if isinstance(found, Evidence) else found
        self._await(item, (found.guarded or found.own) if isinstance(found, Evidence) else None)
        if isinstance(verdict, Unverifiable) and verdict.why == item.status.message:
            return
        if isinstance(verdict, Admitted):
            with self.store.read() as db:
                mirror = self.context.mirror(repo.name)
                own_specs = governing.concerns(db, mirror, repo, verdict.base, change.head)
            verdict = replace(verdict, concerns=(*verdict.concerns, *own_specs))
        if verdict:
            self.store.write(_record, repo, change, verdict)

    def _await(self, item: Work, job: Job | None) -> None:
        """Say what the item waits for, and free the slot of a check that nobody waits for."""
        before = self._awaited.pop(item.name, None)
        if job and not job.finished:
            self._awaited[item.name] = job
            message = "waiting for a free slot" if job.state == "queued" else "running the checks"

            def told(it: Work, now: float) -> Work:
                verifying = it.status.reason == "Verifying"
                return work.progress(it, "Verifying", message, now) if verifying else it

            objects.amend(self.store, item, told)
        if before and all(before.id != it.id for it in list(self._awaited.values())):
            self.context.jobs.cancel_one(before.id)

    def _finalize(self, item: Work) -> None:
        with self.store.read() as db:
            change = db.get(Change, item.name)
            blockers = [
                f"{turn.holder} to save its work" for turn in queue.turns_about(db, item.name)
            ]
        if change and change.pushed_as:
            objects.report(self.store, item, objects.terminating(["the outcome of its push"]))
        elif not item.finished:
            self.store.write(_cancel, item, change)
        elif blockers:
            objects.report(self.store, item, objects.terminating(blockers))
        else:
            self.store.write(objects.remove, item)


def _seen_as_edited(item: Work, now: float) -> Work:
    """An edit runs nothing again, so what was true of the item is still true."""
    generation = item.metadata.generation
    conditions = tuple(c.but(observed_generation=generation) for c in item.status.conditions)
    return item.with_status(conditions=conditions, observed_generation=generation)


def _requeue(txn: Txn, seen: Work, reason: str, message: str) -> None:
    if txn.get(Work, seen.name) == seen:
        work.requeue(txn, seen, reason, message)


def _cancel(txn: Txn, seen: Work, change: Change | None) -> None:
    if (txn.get(Work, seen.name), txn.get(Change, seen.name)) == (seen, change):
        work.move(txn, seen, Command.CANCEL, reason="Deleted")


def _record(txn: Txn, repo: Repo, change: Change, verdict: Verdict) -> None:
    item = txn.get(Work, change.work)
    if not item or txn.get(Change, change.key) != change:
        return
    match verdict:
        case Unverifiable(reason, why):
            item = item.with_condition("Verified", False, reason, why, txn.now)
            work.move(txn, item, Command.BLOCK, reason=reason, message=why)
        case Refused(reason, failure, challenges):
            item = item.with_status(challenged=item.status.challenged or challenges)
            work.hand_back(txn, item, reason, failure)
        case Unchanged():
            message = "the checks pass and there is nothing to land"
            item = item.with_condition("Verified", True, "ChecksPassed", "", txn.now)
            item = item.with_condition("Landed", False, "NoChange", message, txn.now)
            work.complete(txn, item, "NoChange", message)
        case Admitted(base, concerns, isolation, failure):
            txn.put(change := change.but(base=base, concerns=concerns))
            refreshes.request(txn, change.repo)
            reason = work.TESTS_CHANGED if failure else "ChecksPassed"
            item = item.with_condition("Verified", not failure, reason, change.head, txn.now)
            item = item.with_status(last_failure=failure or "", base=base, isolation=isolation)
            audit.record(
                txn,
                "yard",
                "work.checked",
                item.ref,
                f"{reason} at {change.head}, isolation {isolation}",
            )
            item = work.move(txn, item, Command.BLOCK, reason=reason if failure else work.LANDING)
            changes.put_in_line(txn, repo, change, item)
