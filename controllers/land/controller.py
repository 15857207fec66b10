"""Observes a Repo's admitted changes, couples the approved ones into a train, and runs it."""

from controllers.base import KindController
from controllers.host import checks
from controllers.host.mirror import Mirror
from controllers.land import push, train
from controllers.land.train import Arrive, Car, Eject
from schemas.errors import Refusal
from schemas.records import Change, Decision, Refresh
from schemas.repo import Repo
from schemas.work import Work
from state import changes, outbox, work
from state.records import Txn

# An ejection means that the base moved, which is no fault of the author's, so it costs no attempt.
# An author that keeps throwing the new base away must still come to a stop.
FREE_EJECTIONS = 10


class Land(KindController[Repo]):
    name = "land"
    watches = Repo

    def tick(self, seen: Repo) -> None:
        # One snapshot: a tip from before a push must never be paired with news from after it.
        with self.store.read() as db:
            repo = db.get(Repo, seen.name)
            waiting = {
                c: item for c in changes.admitted(db, seen.name) if (item := db.get(Work, c.work))
            }
            asked = {c for c, item in waiting.items() if db.get(Decision, item.ref)}
            unapproved = {c for c in waiting if repo and changes.needs_person(db, repo, c)}
            pushing = outbox.pending(db, push.HANDLER, seen.ref)
            stale = bool(waiting) and db.get(Refresh, seen.name) is not None
        if not repo:
            return
        for change, item in waiting.items():
            if (change in unapproved) != (change in asked):
                self.store.write(_ask_or_withdraw, change, repo)
            elif stale and repo.status.backoff and change not in asked:
                push.note(self.store, item, "Unreachable", repo.status.backoff.cause)
            elif pushing and not change.pushed_as and change not in asked:
                ahead = ", ".join(f"work/{it.work}" for it in waiting if it.pushed_as)
                push.note(self.store, item, "InLine", f"behind {ahead}")
        if pushing or stale or not repo.tip:
            return
        if pushed := [change for change in waiting if change.pushed_as]:
            self._account_for(repo, repo.tip, {change: waiting[change] for change in pushed})
            return
        line = {c: item for c, item in waiting.items() if c not in unapproved and not item.deleting}
        self._run_train(repo, repo.tip, line)

    def _account_for(self, repo: Repo, tip: str, pushed: dict[Change, Work]) -> None:
        """Landed means that the remote has the commit, whatever the push said."""
        mirror = self.context.mirror(repo.name)
        for change, item in pushed.items():
            landed = mirror.contains(tip, str(change.pushed_as))
            self.store.write(_settle, change, repo, landed)
            if landed:
                mirror.git("update-ref", "-d", item.saved_ref(str(item.status.seat)))

    def _run_train(self, repo: Repo, tip: str, line: dict[Change, Work]) -> None:
        cars, ejection = self._couple(repo, tip, line)
        self.context.jobs.cancel(f"land/{repo.name}", keep=[car.build.id for car in cars])
        match ejection or train.plan(cars):
            case Arrive(arriving):
                self.store.write(
                    push.order, repo, tip, {car.change: car.commit for car in arriving}
                )
            case Eject() as eject:
                self.store.write(_eject, eject)
            case None:
                for car in cars:
                    push.note(self.store, line[car.change], "Building", "checking the merge")

    def _couple(
        self, repo: Repo, tip: str, line: dict[Change, Work]
    ) -> tuple[list[Car], Eject | None]:
        """Merge changes one after another onto the tip, and have each result built."""
        mirror = self.context.mirror(repo.name)
        cars: list[Car] = []
        for change, item in list(line.items())[: checks.slots(repo)]:
            onto = cars[-1].commit if cars else tip
            if not mirror.contains(tip, str(change.base)):
                failure = "The base no longer has the commits that the change was made on."
                return cars, Eject(change, "BaseRewritten", failure)
            merge = mirror.merge(onto, change.head)
            if merge.conflicts and not cars:
                failure = (
                    f"The change conflicts with the base in {', '.join(merge.conflicts[:10])}."
                )
                return cars, Eject(change, "Conflict", failure)
            if merge.conflicts:
                continue
            commit = _landing_commit(mirror, onto, merge.tree, change, item)
            try:
                declared, why = checks.declared(repo, mirror, commit), "the merge has no checks"
            except Refusal as broken:
                declared, why = (), str(broken)
            if not declared:
                push.note(self.store, item, work.NO_CHECKS, why)
                continue
            wanted = checks.relevant(declared, mirror.changed(onto, commit))
            tenant = self.context.tenant(repo.ref, repo.name, change.policy)
            build = self.context.checker.ensure(
                tenant, repo, commit, wanted, tip, pool=f"land/{repo.name}"
            )
            cars.append(Car(change, commit, build))
        return cars, None


def _landing_commit(mirror: Mirror, onto: str, tree: str, change: Change, item: Work) -> str:
    """Along first parents, the base holds only commits whose checks passed."""
    if mirror.parents(change.head) == [onto]:
        return change.head
    message = f"Land {item.name}: {item.title}\n"
    return mirror.commit(tree, (onto, change.head), message, change.submitted_at)


def _current(txn: Txn, change: Change) -> Work | None:
    return txn.get(Work, change.work) if txn.get(Change, change.key) == change else None


def _ask_or_withdraw(txn: Txn, change: Change, repo: Repo) -> None:
    if item := _current(txn, change):
        changes.put_in_line(txn, repo, change, item)


def _settle(txn: Txn, change: Change, repo: Repo, landed: bool) -> None:
    if not (item := _current(txn, change)):
        return
    if not landed:
        txn.put(change.but(pushed_as=None))
        return
    message = f"{change.pushed_as} is on {repo.status.branch}"
    item = item.with_status(landed_commit=change.pushed_as)
    item = item.with_condition("Landed", True, "Landed", message, txn.now)
    work.complete(txn, item, "Landed", message)


def _eject(txn: Txn, eject: Eject) -> None:
    if item := _current(txn, eject.change):
        refund = item.status.ejections < FREE_EJECTIONS
        item = item.with_status(
            ejections=item.status.ejections + 1, extra_attempts=item.status.extra_attempts + refund
        )
        work.hand_back(txn, item, eject.reason, eject.failure)
