"""Fetches on demand, so a yard with nothing to do leaves its remotes alone."""

from dataclasses import astuple, replace

from controllers.base import KindController
from controllers.host import checks
from controllers.host.git import GitError
from controllers.host.jobs import Failed, Run
from controllers.host.mirror import Mirror, Tip
from schemas.backoff import failed_again
from schemas.controller import Again
from schemas.errors import Refusal
from schemas.objects import Report
from schemas.records import Job, Refresh
from schemas.repo import CHECKS_FILE, Repo
from state import objects
from state.records import Txn


class Repos(KindController[Repo]):
    name = "repos"
    watches = Repo

    def tick(self, repo: Repo) -> Again | None:
        id = f"fetch/{repo.name}"
        with self.store.read() as db:
            refresh = db.get(Refresh, repo.name)
        job = self.context.jobs.find(id)
        if job and not job.inputs.startswith(f"{repo.revision} "):
            self.context.jobs.discard(job)
            return None
        if job and job.finished:
            self._take_in(repo, job)
            return Again()
        if repo.deleting and objects.remove_once_unused(self.store, repo):
            # The mirror stays: it holds saved work, and parked clones borrow from it.
            self.context.jobs.cancel(id)
            return None
        if repo.status.fetched == repo.revision and not refresh:
            return None
        backoff = repo.status.backoff
        if backoff and (wait := backoff.remaining(repo.revision, self.context.now())):
            return Again(wait)
        if not backoff and not repo.tip:
            objects.report(self.store, repo, Report("Reconciling", "Fetching"))
        inputs = f"{repo.revision} {refresh.id if refresh else ''}"
        self.context.jobs.ensure(id, lambda run: self._fetch(repo, run), inputs, brief=True)
        return None

    def _fetch(self, repo: Repo, run: Run) -> str:
        mirror = Mirror(self.context.home.mirror(repo.name), run.on_start)
        wanted = repo.spec.branch and f"refs/heads/{repo.spec.branch}"
        last = f"refs/heads/{repo.status.branch}" if repo.tip else None
        try:
            tip = mirror.follow(repo.spec.url, wanted, last, repo.tip)
        except GitError as error:
            raise Failed(str(error)) from error
        return " ".join(astuple(tip))

    def _take_in(self, repo: Repo, job: Job) -> None:
        if job.state == "passed":
            tip = Tip(*job.output.split())
            report = self._checkable(repo, tip)
            status = repo.status.but(
                url=repo.spec.url, branch=tip.name, head=tip.commit, fetched=repo.revision
            ).but(backoff=None)
        else:
            report = Report("Reconciling", "Unreachable", job.output)
            backoff = failed_again(
                repo.status.backoff, repo.revision, job.output, self.context.now()
            )
            status = repo.status.but(backoff=backoff, fetched="")

        def write(txn: Txn) -> None:
            refresh = txn.get(Refresh, repo.name)
            if job.state == "passed" and refresh and job.inputs.endswith(f" {refresh.id}"):
                txn.delete(Refresh, repo.name)
            objects.edit(txn, repo, lambda it, now: it.but(status=status).with_report(report, now))

        self.store.write(write)
        self.context.jobs.forget(job.id)
        if job.state == "passed":
            self._maintain(repo)

    def _maintain(self, repo: Repo) -> None:
        mirror, id = self.context.mirror(repo.name), f"maintain/{repo.name}"
        if not mirror.is_untidy():
            return
        if (last := self.context.jobs.find(id)) and last.finished:
            self.context.jobs.forget(id)
        self.context.jobs.ensure(id, lambda run: replace(mirror, on_start=run.on_start).tidy())

    def _checkable(self, repo: Repo, tip: Tip) -> Report:
        try:
            if checks.declared(repo, self.context.mirror(repo.name), tip.commit):
                return Report("Ready", "Fetched")
        except Refusal as broken:
            return Report("Ready", "BadChecks", f"nothing can land: {broken}")
        return Report("Ready", "NoChecks", f"nothing can land: add `checks`, or {CHECKS_FILE}")
