"""Slow tasks, run beside the loop and observed by later ticks."""

import logging
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from controllers.host import process
from schemas.controller import Transient
from schemas.process import ProcessId
from schemas.records import Job
from state import heavy, jobs
from state.records import Topic, Txn, depend_on
from state.redact import redact
from state.store import Store

BRIEF_SECONDS = 3

log = logging.getLogger(__name__)


class Failed(Exception):
    """The task ran, and the answer is no."""


class _Cancelled(Exception):
    pass


@dataclass
class Run:
    """A running job. Its task passes `on_start` to each process that it starts."""

    job: Job
    store: Store
    recorded: bool
    process: ProcessId | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)

    def on_start(self, started: ProcessId) -> None:
        self.process = started
        if self.cancelled.is_set():
            raise _Cancelled
        if self.recorded:
            self.record()

    def record(self) -> None:
        self.recorded = True
        self.store.submit(Txn.put, self.job.but(process=self.process))

    def cancel(self) -> None:
        self.cancelled.set()
        if self.process:
            process.end_tree(self.process, grace_seconds=1)


Task = Callable[[Run], str]


class Jobs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.RLock()
        self._running: dict[str, Run] = {}
        self._brief_results: dict[str, Job] = {}
        self._closed = False

    def find(self, id: str) -> Job | None:
        """The calling tick is woken when the answer changes."""
        depend_on(Topic("Job", id))
        with self._lock:
            if run := self._running.get(id):
                return run.job
            with self._store.read() as db:
                job = self._brief_results.get(id) or db.get(Job, id)
        return job if job and job.finished else None

    def ensure(
        self,
        id: str,
        task: Task,
        inputs: str = "",
        pool: str = "",
        slots: int = 1,
        brief: bool = False,
    ) -> Job:
        """The job with this id, started now if there is none and its pool has a slot free.

        A `brief` one, such as asking a remote whether it has moved, goes on record only if it
        turns out to be slow, and its result is not kept over a restart.
        """
        pool = pool or id
        with self._lock:
            if job := self.find(id):
                return job
            job = Job(id=id, pool=pool, inputs=inputs, started_at=self._store.clock())
            if self._closed or sum(run.job.pool == pool for run in self._running.values()) >= slots:
                depend_on(Topic("Pool", pool))
                return job.but(state="queued")
            self._running[id] = run = Run(job, self._store, recorded=not brief)
        threading.Thread(target=self._perform, args=(run, task), name=id, daemon=True).start()
        return job

    def running(self, prefix: str) -> list[Run]:
        with self._lock:
            return [run for id, run in self._running.items() if id.startswith(prefix)]

    def spare_heavy_slots(self, at_least: int) -> int:
        """What `yard heavy` has left of a pool with no fewer slots than this."""
        with self._store.read() as db:
            in_use = len(heavy.taken(db, self._store.clock()))
            return max(at_least, heavy.size(db)) - in_use if in_use else at_least

    def forget(self, id: str) -> None:
        """Drop a finished job, so that the next `ensure` runs it again."""
        if self._brief_results.pop(id, None):
            self._store.announce({Topic("Job", id)})
        else:
            self._store.write(Txn.delete, Job, id)

    def discard(self, job: Job) -> None:
        """For a job whose inputs are out of date, whether or not it has finished."""
        if job.finished:
            self.forget(job.id)
        else:
            self.cancel_one(job.id)

    def cancel_one(self, id: str) -> None:
        if run := self._running.get(id):
            run.cancel()

    def cancel(self, pool: str, keep: Collection[str] = ()) -> None:
        with self._lock:
            doomed = [r for id, r in self._running.items() if r.job.pool == pool and id not in keep]
        for run in doomed:
            run.cancel()

    def recover(self) -> None:
        """End what the last daemon left running. Whoever still wants it will start it again."""
        with self._store.read() as db:
            lost = jobs.running(db)
        for job in lost:
            if job.process:
                process.end_tree(job.process, grace_seconds=0)
            self.forget(job.id)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            running = list(self._running.values())
        for run in running:
            run.cancel()

    def _perform(self, run: Run, task: Task) -> None:
        brief = not run.recorded
        slow = threading.Timer(BRIEF_SECONDS, run.record)
        if brief:
            slow.start()
        job = _outcome(run, task)
        try:
            if brief:
                slow.cancel()
                slow.join()
            if not (brief or run.cancelled.is_set()):
                self._store.write(jobs.finish, job)
            elif run.recorded:
                self._store.write(Txn.delete, Job, job.id)
        finally:
            with self._lock:
                if brief and not run.cancelled.is_set():
                    self._brief_results[job.id] = job
                del self._running[job.id]
            self._store.announce({Topic("Job", job.id), Topic("Pool", job.pool)})


def _outcome(run: Run, task: Task) -> Job:
    try:
        return run.job.but(state="passed", output=task(run))
    except Failed as failure:
        return run.job.but(state="failed", output=redact(str(failure)))
    except Exception as error:
        if not isinstance(error, _Cancelled | Transient):
            log.exception("job %s crashed", run.job.id)
        return run.job.but(state="crashed", output=redact(str(error) or type(error).__name__))
