"""What a change of spec would do to a seat, for `yard diff`. It changes nothing."""

from controllers.context import Context
from controllers.host.git import GitError
from controllers.seats.clone import Clone, setup_hash
from controllers.seats.desk import Desk
from controllers.seats.drivers import DRIVERS
from controllers.seats.request import fingerprint, launch_request
from schemas.account import Account
from schemas.policy import PolicySpec
from schemas.records import Launch
from schemas.repo import Repo, RepoStatus
from schemas.seat import Seat
from state import objects
from state.records import Reader


def repo_at_hand(db: Reader, seat: Seat) -> str:
    launch = db.get(Launch, seat.name)
    return launch.repo if launch and launch.repo in seat.spec.repos else seat.spec.repos[0]


def restart_key(
    context: Context, seat: Seat, repo: Repo, account: Account | None, policy: PolicySpec
) -> str:
    """A seat restarts exactly when this changes. What has been fetched plays no part."""
    if seat.spec.account_name and not account:
        account = objects.implicit_account(seat.spec.agent)
    request = launch_request(context, seat, repo.but(status=RepoStatus()), account, policy)
    return fingerprint(DRIVERS[seat.spec.agent], request) + setup_hash(repo)


def unlanded(context: Context, db: Reader, seat: Seat) -> tuple[int, bool]:
    """How many of its commits the base lacks, and whether it has uncommitted files."""
    commits, dirty = 0, False
    for name in Desk(context.home, seat.name).cloned_repos():
        clone, repo = Clone.of(context, seat, name), db.get(Repo, name)
        try:
            commits += len(clone.commits_beyond(repo.status.head if repo else None))
            dirty |= clone.is_dirty()
        except GitError:
            dirty = True  # Its files are parked with it.
    return commits, dirty
