"""The lease rules, as one pure function."""

from dataclasses import dataclass

from schemas.records import Lease

MAX_TTL_SECONDS = 24 * 3600
MAX_PER_HOLDER = 8
MAX_CLOCK_LAG_SECONDS = 5


@dataclass(frozen=True)
class View:
    lease: Lease
    held: int = 0
    """Live leases of the holder that asks for a grant."""
    newest_grant: float = 0


@dataclass(frozen=True)
class Grant:
    holder: str
    ttl_seconds: float


@dataclass(frozen=True)
class Renew:
    holder: str
    fence: int
    ttl_seconds: float


@dataclass(frozen=True)
class Release:
    holder: str
    fence: int


@dataclass(frozen=True)
class Validate:
    holder: str
    fence: int


@dataclass(frozen=True)
class Expire:
    pass


@dataclass(frozen=True)
class Revoke:
    pass


Command = Grant | Renew | Release | Validate | Expire | Revoke


@dataclass(frozen=True)
class Refused:
    reason: str


def is_live(lease: Lease, now: float) -> bool:
    return lease.holder is not None and now < lease.expires_at


def decide(view: View, command: Command, now: float) -> Lease | Refused:
    """The lease as it stands after the command."""
    lease = view.lease
    match command:
        case Grant(ttl_seconds=ttl) | Renew(ttl_seconds=ttl) if not 0 < ttl <= MAX_TTL_SECONDS:
            return Refused("a lease lasts more than no time and at most 24 hours")
        case Grant():
            return _grant(view, command, now)
        case Expire():
            return lease if is_live(lease, now) else lease.but(holder=None)
        case Revoke():
            return lease.but(holder=None, fence=lease.fence + 1) if lease.holder else lease
        case _ if (lease.holder, lease.fence) != (command.holder, command.fence):
            return Refused(f"fence {command.fence} on {lease.resource} is stale")
        case _ if not is_live(lease, now):
            return Refused(f"the lease on {lease.resource} has expired")
        case Renew():
            # A clock that stepped back must not shorten it.
            return lease.but(expires_at=max(lease.expires_at, now + command.ttl_seconds))
        case Release():
            return lease.but(holder=None)
    return lease


def _grant(view: View, grant: Grant, now: float) -> Lease | Refused:
    lease = view.lease
    if is_live(lease, now):
        taken = Refused(f"{lease.resource} is held by {lease.holder}")
        return lease if lease.holder == grant.holder else taken
    if now < view.newest_grant - MAX_CLOCK_LAG_SECONDS:
        return Refused("the clock is behind the newest grant")
    if view.held >= MAX_PER_HOLDER:
        return Refused(f"{grant.holder} already holds {MAX_PER_HOLDER} leases")
    expires_at = now + grant.ttl_seconds
    return lease.but(
        holder=grant.holder, fence=lease.fence + 1, granted_at=now, expires_at=expires_at
    )
