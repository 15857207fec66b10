"""Polls each Source and applies what it finds. On any failure the last good revision stays."""

import shutil
import time
from dataclasses import astuple

from controllers.base import KindController
from controllers.context import Context
from controllers.host.git import GitError
from controllers.host.jobs import Failed, Run
from controllers.host.mirror import Mirror, Tip
from reconciler.gitops import delivery
from reconciler.gitops.revision import Revision
from schemas import durations
from schemas.backoff import delay_seconds
from schemas.controller import Again
from schemas.objects import Report
from schemas.records import Job
from schemas.source import Source
from state import holds, objects
from state.records import Txn


class Sources(KindController[Source]):
    name = "sources"
    watches = Source

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        # Not stored, so that a poll that finds nothing new writes nothing.
        self._next_poll: dict[str, tuple[str, float]] = {}
        self._failures: dict[str, int] = {}

    def tick(self, source: Source) -> Again | None:
        id, jobs = f"poll/{source.name}", self.context.jobs
        inputs = f"{source.revision} {source.status.syncs_asked}"
        job = jobs.find(id)
        suspended = not source.deleting and self._note_suspension(source)
        if job and (job.inputs != inputs or source.deleting or suspended):
            jobs.discard(job)
            return None
        if source.deleting:
            shutil.rmtree(self.context.home.source_mirror(source.name), ignore_errors=True)
            self.store.write(_release, source)
        elif job and job.finished:
            jobs.forget(id)
            self._take_in(source, job)
        elif not (job or suspended):
            polled_for, due = self._next_poll.get(source.name, ("", 0))
            if polled_for == inputs and (wait := due - time.monotonic()) > 0:
                return Again(wait)
            interval = durations.seconds(source.spec.interval)
            self._next_poll[source.name] = inputs, time.monotonic() + interval
            jobs.ensure(id, lambda run: self._poll(source, run), inputs, brief=True)
        return None

    def _poll(self, source: Source, run: Run) -> str:
        spec, status = source.spec, source.status
        mirror = Mirror(self.context.home.source_mirror(source.name), run.on_start)
        url, _, last = status.followed.rpartition(" ")
        last = last if url == spec.url and (spec.ref or last.startswith("refs/heads/")) else ""
        try:
            tip = mirror.follow(spec.url, spec.ref, last or None, status.attempted_revision)
        except GitError as error:
            raise Failed(str(error)) from error
        return " ".join(astuple(tip))

    def _take_in(self, source: Source, job: Job) -> None:
        if job.state != "passed":
            self._retry_soon(source, job)
            report = Report("Reconciling", "FetchFailed", job.output)
            objects.report(self.store, source, report, syncs_done=source.status.syncs_asked)
            return
        self._failures.pop(source.name, None)
        tip = Tip(*job.output.split())
        delivery.deliver(self.store, Revision(self.context.home, source, tip.commit), tip.ref)

    def _retry_soon(self, source: Source, job: Job) -> None:
        """A blip should not cost a whole interval, and an outage is asked about no more often."""
        failures = self._failures[source.name] = self._failures.get(source.name, 0) + 1
        delay = delay_seconds(failures, source.name, cap=durations.seconds(source.spec.interval))
        self._next_poll[source.name] = job.inputs, time.monotonic() + delay

    def _note_suspension(self, source: Source) -> bool:
        with self.store.read() as db:
            held = holds.on(db, source.ref)
        reasons = {"cli": held[0].message} if held else {}
        if source.spec.suspend:
            reasons["spec"] = "by `suspend: true` in its spec"

        def noted(it: Source, now: float) -> Source:
            it = it.with_status(suspended_by=tuple(reasons))
            if not reasons:
                return it.without_conditions("Suspended")
            why = "; ".join(reasons.values())
            # Its objects may be edited meanwhile, so resuming must apply the revision again.
            it = it.with_status(applied_under="")
            it = it.with_condition("Suspended", True, "Suspended", why, now)
            return it.with_report(Report("Reconciling", "Suspended", why, certain=False), now)

        objects.amend(self.store, source, noted)
        if reasons:
            self._next_poll.pop(source.name, None)
        return bool(reasons)


def _release(txn: Txn, source: Source) -> None:
    """Deleting a Source deletes nothing else. Its objects stay, for any owner to take."""
    for it in objects.owned_by(txn, source.ref):
        objects.rehome(txn, it, objects.IMPLICIT, (), source.ref)
    objects.remove(txn, source)
