"""Observes each seat, asks the planner for one step, and takes it."""

import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from controllers.context import Context
from controllers.host.git import GitError
from controllers.seats import housekeeping, launching, turn_steps
from controllers.seats.clone import Clone
from controllers.seats.desk import Desk
from controllers.seats.holder.client import Holder
from controllers.seats.housekeeping import Housekeeper
from controllers.seats.plan import FAILURES_BEFORE_GIVING_UP, Step, Verb, plan
from controllers.seats.situation import Situation, observe
from schemas.controller import Again
from schemas.objects import Report
from schemas.records import Job, Launch
from schemas.seat import Seat
from state import messages, objects, turns
from state.leases import LeaseRefused
from state.records import Topic, Txn, depend_on

_CHORES = {
    Verb.SETTLE: launching.settle,
    Verb.DELIVER_MESSAGE: turn_steps.deliver_message,
    Verb.ANSWER: housekeeping.answer_dialog,
    Verb.HOLD_FOR_LIMIT: housekeeping.hold_for_limit,
    Verb.SLEEP: housekeeping.sleep,
    Verb.RECYCLE: housekeeping.recycle,
    Verb.COMPACT: housekeeping.compact,
    Verb.ALARM: housekeeping.update_alarm,
}


class Seats:
    name = "seats"
    watches = Seat

    def __init__(self, context: Context) -> None:
        self.context = context
        self.store = context.store
        self._housekeeper = Housekeeper()
        self._watchers: dict[str, threading.Thread] = {}

    def keys(self) -> Iterable[str]:
        with self.store.read() as db:
            return db.keys(Seat)

    def reconcile(self, key: str) -> Again | None:
        depend_on(Topic("Holder", key))
        if not (at := observe(self.context, key)):
            return None
        if at.seen.holder == "present":
            self._watch(key, at.holder)
        if not at.account and at.seat.spec.account_name == at.seat.spec.agent:
            self.store.write(objects.default_account, at.seat.spec.agent)
        at = replace(at, seen=self._housekeeper.assess(at))
        step = plan(at.seen, self.context.now())
        if step.verb == Verb.RESTART and not self._housekeeper.may_restart():
            step = Step(Verb.WAIT, Report("Reconciling", "WaitingToRestart"), again_seconds=1)
        if step.verb == Verb.WAIT or not self._perform(at, step):
            self._report(at, step)
            return None if step.again_seconds is None else Again(step.again_seconds)
        return Again(step.again_seconds or 0)

    def shut_down(self, seat: str) -> None:
        """Stop the agent and its holder. The next daemon resumes the conversation and the turn."""
        if at := observe(self.context, seat):
            if at.seen.agent == "present":
                launching.stop(at, "yard was taken down")
            elif at.seen.agent == "absent" and at.seen.launch and not at.seen.launch.settled:
                launching.settle(at)
            if at.seen.holder != "absent":
                at.holder.quit()

    def _perform(self, at: Situation, step: Step) -> bool:
        """Returns False when the step goes on in the background."""
        why = step.report.message or step.report.reason
        match step.verb:
            case Verb.START_HOLDER:
                Desk(self.context.home, at.seat.name).root.mkdir(parents=True, exist_ok=True)
                at.holder.start()
            case Verb.PREPARE_CLONE:
                return self._prepare_clone(at)
            case Verb.OFFER:
                self.store.write(turns.offer, at.seat, at.workable)
            case Verb.LAUNCH:
                with suppress(LeaseRefused):
                    launching.launch(at)
            case Verb.STOP | Verb.RESTART | Verb.STOP_AS_FAILED:
                launching.stop(at, why, failed=step.verb == Verb.STOP_AS_FAILED)
            case verb if verb in _CHORES:
                _CHORES[verb](at)
            case Verb.RETIRE:
                self._retire(at)
            case _:
                assert at.seen.turn
                turn_steps.perform(at, at.seen.turn, step.verb, why)
        return True

    def _prepare_clone(self, at: Situation) -> bool:
        repo, clone, id = at.repo, at.clone, f"clone/{at.seat.name}"
        assert repo
        inputs, path = f"{repo.name} {repo.revision}", self.context.operator.variables["PATH"]
        job = self.context.jobs.ensure(
            id, lambda run: clone.prepare(repo, self.context.vault, path, run), inputs
        )
        if job.inputs != inputs:
            self.context.jobs.discard(job)
        elif job.finished:
            self.store.write(_take_in_setup, at, job)
        return job.finished

    def _retire(self, at: Situation) -> None:
        """Nothing is removed until the mirror has every commit that only a clone had."""
        desk, saved = Desk(self.context.home, at.seat.name), []
        self.context.jobs.cancel(f"clone/{at.seat.name}")
        for repo in desk.cloned_repos():
            clone = Clone.of(self.context, at.seat, repo)
            with suppress(GitError):  # What cannot be committed is still parked.
                clone.commit("Save uncommitted files")
            if clone.is_intact() and (refs := clone.save_commits()):
                saved.append(f"saved commits to {refs}/ in {clone.mirror.path}")
            saved.append(f"parked {desk.park(repo)}")
        if at.seen.holder == "present":
            at.holder.quit()
        shutil.rmtree(desk.root, ignore_errors=True)
        self.store.write(_remove, at.seat, "; ".join(saved))

    def _report(self, at: Situation, step: Step) -> None:
        seen, trouble = at.seen, at.seen.trouble
        broken = trouble is not None and trouble.failures >= FAILURES_BEFORE_GIVING_UP
        available = not (seen.retiring or seen.hold or broken or seen.holder == "unknown")
        claimed = seen.turn.work if seen.turn and step.report.reason != "Idle" else None
        objects.report(
            self.store,
            at.seat,
            step.report,
            work=claimed,
            available=available,
            conversation=seen.launch.origin if seen.launch else "",
        )

    def _watch(self, seat: str, holder: Holder) -> None:
        """Let the holder wake this seat, so that an idle one need not be polled."""

        def relay_news() -> None:
            try:
                for _ in holder.watch():
                    self.store.announce({Topic("Holder", seat)})
            finally:
                del self._watchers[seat]
                self.store.announce({Topic("Holder", seat)})

        if seat not in self._watchers:
            self._watchers[seat] = threading.Thread(target=relay_news, name=seat, daemon=True)
            self._watchers[seat].start()


def _take_in_setup(txn: Txn, at: Situation, job: Job) -> None:
    txn.delete(Job, job.id)
    if job.state != "passed":
        launching.count_failure(txn, at, job.output)


def _remove(txn: Txn, seat: Seat, detail: str) -> None:
    txn.delete(Launch, seat.name)
    messages.drop(txn, seat.name)
    txn.delete(Job, f"clone/{seat.name}")
    objects.remove(txn, seat, detail=detail)
