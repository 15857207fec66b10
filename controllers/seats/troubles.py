"""A seat's earlier failures in each repository, and which of them it can work in now."""

from controllers.seats.seen import Trouble
from schemas.account import Account
from schemas.backoff import MAX_DELAY_SECONDS
from schemas.host import LOCAL, Host, Housekeeping
from schemas.policy import Policy
from schemas.repo import Repo
from schemas.seat import Seat
from state import grants, messages, queue
from state.records import Reader


def failure_inputs(db: Reader, seat: Seat, repo: Repo) -> str:
    """When any of this changes, as when a host is approved, a failure is tried anew at once."""
    account = db.get(Account, seat.spec.account_name or "")
    policy = db.get(Policy, seat.spec.policy or "")
    revisions = (it.revision for it in (seat, repo, account, policy) if it)
    return grants.digest(*revisions, *grants.within(db, repo.ref))[:16]


def housekeeping(db: Reader) -> Housekeeping:
    return host.spec.housekeeping if (host := db.get(Host, LOCAL)) else Housekeeping()


def fetched_repos(db: Reader, seat: Seat) -> list[Repo]:
    return [
        it for name in seat.spec.repos if (it := db.get(Repo, name)) and it.tip and not it.deleting
    ]


def workable_repos(db: Reader, seat: Seat, repos: list[Repo], now: float) -> list[str]:
    troubles = ((it.name, trouble(db, seat, it, now)) for it in repos)
    return [name for name, found in troubles if not (found and found.wait_seconds)]


def is_wanted(db: Reader, seat: Seat, now: float) -> bool:
    repos = workable_repos(db, seat, fetched_repos(db, seat), now)
    return bool(repos and (messages.waiting(db, seat.name) or queue.next_for(db, seat, repos)))


def trouble(db: Reader, seat: Seat, repo: Repo, now: float) -> Trouble | None:
    backoff = seat.status.backoffs.get(repo.name)
    if not backoff or backoff.inputs != failure_inputs(db, seat, repo):
        return None
    if seat.status.failed_launches.get(repo.name, 0) >= housekeeping(db).launch_tries:
        return Trouble(backoff.cause, backoff.failures, MAX_DELAY_SECONDS, tripped=True)
    return Trouble(backoff.cause, backoff.failures, backoff.remaining(backoff.inputs, now))
