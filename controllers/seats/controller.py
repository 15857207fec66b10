import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress

from controllers.context import Context
from controllers.host.git import GitError
from controllers.seats import accounts, brief, launching
from controllers.seats.clone import Clone
from controllers.seats.desk import Desk
from controllers.seats.drivers import DRIVERS, VENDORS
from controllers.seats.holder.client import Holder
from controllers.seats.plan import FAILURES_BEFORE_GIVING_UP, Step, Verb, plan
from controllers.seats.situation import Situation, observe
from schemas.controller import Again
from schemas.records import Job, Launch, Turn
from schemas.seat import Seat
from schemas.work import Work
from state import audit, objects, turns, work
from state.leases import LeaseRefused
from state.records import Topic, Txn, depend_on


class Seats:
    name = "seats"
    watches = Seat

    def __init__(self, context: Context) -> None:
        self.context = context
        self.store = context.store
        self._watchers: dict[str, threading.Thread] = {}

    def keys(self) -> Iterable[str]:
        with self.store.read() as db:
            return db.keys(Seat)

    def reconcile(self, key: str) -> Again | None:
        depend_on(Topic("Holder", key))
        if not (at := self.observe(key)):
            return None
        if at.seen.holder == "present":
            self._watch(key, at.holder)
        if not at.account and at.seat.spec.account_name == at.seat.spec.agent:
            self.store.write(objects.default_account, at.seat.spec.agent)
        step = plan(at.seen, self.context.now())
        if step.verb == Verb.WAIT or not self._perform(at, step):
            self._report(at, step)
            return None if step.again_seconds is None else Again(step.again_seconds)
        return Again()

    def observe(self, seat: str) -> Situation | None:
        return observe(
            self.context, seat, Desk(self.context.home, seat).holder(self.context.cells.tokens)
        )

    def shut_down(self, seat: str) -> None:
        """Stop the agent and its holder. The next daemon resumes the conversation and the turn."""
        if at := self.observe(seat):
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
            case Verb.STOP | Verb.STOP_AS_FAILED:
                launching.stop(at, why, failed=step.verb == Verb.STOP_AS_FAILED)
            case Verb.SETTLE:
                launching.settle(at)
            case Verb.RETIRE:
                self._retire(at)
            case _:
                assert at.seen.turn
                self._move_turn(at, at.seen.turn, step.verb, why)
        return True

    def _move_turn(self, at: Situation, turn: Turn, verb: Verb, why: str) -> None:
        match verb:
            case Verb.CHECK_OUT:
                self._check_out(at, turn)
            case Verb.DELIVER | Verb.PRESS_ENTER:
                self._type(at, turn)
            case Verb.RENEW:
                self.store.write(turns.renew, turn)
            case Verb.INTERRUPT:
                self.store.write(turns.end, turn.seat, "interrupted", why)
            case Verb.HAND_IN:
                if head := self._save(at, turn):
                    self.store.write(_hand_in, at, turn, head, self._left_behind(at, turn, head))
            case Verb.ABANDON:
                head = self._save(at, turn) if turn.fence is not None else None
                self.store.write(turns.abandon, turn, head, why)

    def _prepare_clone(self, at: Situation) -> bool:
        repo, clone, id = at.repo, at.clone, f"clone/{at.seat.name}"
        assert repo
        inputs = f"{repo.name} {repo.revision}"
        job = self.context.jobs.ensure(
            id, lambda run: clone.prepare(repo, self.context.vault, run), inputs
        )
        if job.inputs != inputs:
            self.context.jobs.discard(job)
        elif job.finished:
            self.store.write(_take_in_setup, at, job)
        return job.finished

    def _check_out(self, at: Situation, turn: Turn) -> None:
        assert at.item and at.repo
        try:
            conflicts = at.clone.check_out(at.item, at.repo)
        except GitError as error:
            if not at.clone.is_intact():
                at.clone.desk.park(turn.repo)
            self.store.write(launching.count_failure, at, str(error))
        else:
            self.store.write(turns.advance, turn, base=at.repo.tip, conflicts=conflicts)

    def _type(self, at: Situation, turn: Turn) -> None:
        assert at.item and at.seen.launch
        vendor = VENDORS[at.seat.spec.agent]
        launch, first = at.seen.launch.id, turn.phase == "due"
        since = self.context.now() if first else turn.since
        if self.store.write(
            turns.advance, turn, phase="sent", since=since, presses=turn.presses + 1
        ):
            if first:
                at.holder.paste(launch, brief.lead(turn))
                at.holder.paste(launch, vendor.pasteable(brief.message(turn, at.item)))
            at.holder.press(launch, "enter")

    def _save(self, at: Situation, turn: Turn) -> str | None:
        """Commit the turn's files and copy them to the mirror. None if the clone is ruined."""
        assert at.item
        clone = Clone.of(self.context, at.seat, turn.repo)
        try:
            clone.gather(at.item)
        except GitError as error:
            cause = str(error)
        else:
            return clone.copy_head(at.item.saved_ref(turn.seat))
        kept = f"; its files are in {clone.desk.park(turn.repo)}" if clone.cell.cwd.exists() else ""
        self.store.write(_lose_clone, turn, f"its clone is unusable ({cause}){kept}")
        return None

    def _left_behind(self, at: Situation, turn: Turn, head: str) -> str:
        """ "Nothing changed" is final, so it is not believed while new commits lie elsewhere."""
        if not (turn.result == "ok" and head == turn.base and at.seen.claim and at.item):
            return ""
        if not (refs := at.clone.save_commits(since=at.seen.claim.granted_at)):
            return ""
        return (
            f"Nothing is on {at.item.branch}, but there are new commits on another branch or in a "
            f"stash (now saved under {refs}).\nBring what should land onto {at.item.branch}."
        )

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
        objects.report(self.store, at.seat, step.report, work=claimed, available=available)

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


def _hand_in(txn: Txn, at: Situation, turn: Turn, head: str, fault: str) -> None:
    launch = at.seen.launch
    turns.hand_in(txn, turn, head, bool(launch and DRIVERS[launch.agent].converses), fault)
    if turn.result == "outage":
        launching.count_failure(txn, at, turn.report)
    if turn.result in ("interrupted", "outage"):
        # A login that has lapsed looks like any other interruption.
        if at.account and not at.account.spec.has_key:
            accounts.recheck(txn, at.account)
    elif seat := txn.get(Seat, turn.seat):
        # A whole turn is the proof of health; a launch alone is not.
        backoffs = {repo: b for repo, b in seat.status.backoffs.items() if repo != turn.repo}
        txn.put(seat.with_status(backoffs=backoffs))


def _lose_clone(txn: Txn, turn: Turn, message: str) -> None:
    item = txn.get(Work, turn.work)
    if item and turns.claim(txn, turn, txn.now):
        work.block_on_person(txn, item, "CloneRuined", message)
    txn.delete(Turn, turn.key)
    audit.record(txn, "yard", "seat.failed", turn.holder, message)


def _remove(txn: Txn, seat: Seat, detail: str) -> None:
    txn.delete(Launch, seat.name)
    txn.delete(Job, f"clone/{seat.name}")
    objects.remove(txn, seat, detail=detail)
