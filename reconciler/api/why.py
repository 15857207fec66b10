"""`yard why`: the evidence, the decision taken on it, and what would move things on."""

import shlex
from collections.abc import Iterator

from controllers.context import Context
from controllers.seats.plan import plan
from controllers.seats.situation import observe
from reconciler.api import decisions, lookup, waiting
from schemas.account import Account
from schemas.api import Named, Why
from schemas.base import rfc3339
from schemas.crew import Crew
from schemas.objects import Condition, Object
from schemas.records import Change, Lease
from schemas.repo import Repo
from schemas.seat import Seat
from schemas.source import Source
from schemas.work import Work
from state import changes, holds, queue
from state.records import Reader

# By a condition's reason: what the object waits for, and the command that would move it on.
_WAYS_ON = {
    "SignedOut": ("a login", "yard account login {account}"),
    "NotInstalled": ("the agent's CLI to be installed", "yard describe account/{account}"),
    "NoKey": ("its API key file", "yard describe account/{account}"),
    "CheckingAccount": ("its account to be checked", "yard why account/{account}"),
    "WaitingForRepo": ("its repository to be fetched", "yard why repo/{repo}"),
    "Unreachable": ("the remote to answer", "yard describe repo/{repo}"),
    "NoChecks": ("checks to be declared", "yard explain repo.spec.checks"),
    "NoSandbox": ("a sandbox that works", "yard describe {ref}"),
    "NoSecret": ("a secret", "yard secret list"),
    "OverCapacity": ("room on the host", "yard describe host/local"),
    "Failing": ("its next try", "yard logs {ref}"),
    "Dialog": ("an answer on its screen", "yard logs {ref}"),
    "NoEvidence": ("its holder to answer", None),
    "Suspended": ("a person", "yard resume {held}"),
    "FetchFailed": ("the remote to answer", "yard sync {ref}"),
    "Invalid": ("a commit that mends the specs", "yard sync {ref}"),
    "Unsigned": ("a commit by one of its signers", "yard sync {ref}"),
    "Terminating": ("its finalizer", "yard delete {ref} --force"),
    "Working": ("the agent's turn to end", None),
    "Verifying": ("the checks", None),
    "InLine": ("the changes ahead of it", "yard status"),
    "Building": ("the checks on the merge", None),
    "CheckoutDirty": ("the checkout's uncommitted files", "git -C {url} status"),
    "CheckoutBusy": ("the checkout's merge or rebase", "git -C {url} status"),
    "PushRefused": ("the remote to accept the push", None),
    "Idle": ("work", 'yard work add "…" --seat {name}'),
}


def why(context: Context, request: Named) -> Why:
    with context.store.read() as db:
        it = lookup.existing(db, request["ref"])
        evidence, decision = (
            list(_stored_evidence(db, it)),
            next(iter(decisions.pending(db, it.ref)), None),
        )
        telling = _most_telling(it)
        reason = "Terminating" if it.deleting else telling.reason if telling else ""
        waits_for, command = _WAYS_ON.get(reason, (None, None))
        command = command and command.format_map(_names(db, it))
        if isinstance(it, Source) and it.status.suspended_by == ("spec",):
            waits_for, command = "`suspend: true` to be taken out of its spec", None
        elif decision:
            waits_for, command = (
                f"a person: {decision.question}",
                f"yard approve {decision.subject}",
            )
        elif isinstance(it, Work) and (no_seat := waiting.for_a_seat(db, it)):
            waits_for, command = no_seat, "yard get seats -o wide"
        elif isinstance(it, Crew) and not it.deleting and (seat := _first_unready(db, it)):
            waits_for, command = seat.ref, f"yard why {seat.ref}"
    if isinstance(it, Seat):
        evidence += _live_evidence(context, it)
    return Why(
        ref=it.ref,
        evidence=evidence,
        decision=waiting.said(telling),
        waitingFor=waits_for,
        retryAt=_retry_at(it, context.now()),
        command=command,
    )


def _most_telling(it: Object) -> Condition | None:
    landing = it.condition("Landed") if isinstance(it, Work) and not it.finished else None
    landing = landing if landing and landing.message else None
    return it.condition("Degraded") or landing or it.condition("Ready")


def _stored_evidence(db: Reader, it: Object) -> Iterator[str]:
    metadata, judged = it.metadata, it.status.observed_generation
    file = f", from {metadata.files[0]}" if metadata.files else ""
    yield f"generation {metadata.generation}, last judged at {judged}; owner {metadata.owner}{file}"
    yield from (f"held: {hold.reason} {hold.message}" for hold in holds.on(db, it.ref))
    match it:
        case Work(status=status):
            yield f"{status.state}; {status.attempts} of {it.attempts_allowed} attempts judged"
            if (lease := db.get(Lease, it.ref)) and lease.holder:
                until = rfc3339(lease.expires_at)
                yield f"claimed by {lease.holder}, fence {lease.fence}, until {until}"
            yield from (
                f"its turn on {t.holder} is {t.phase}" for t in queue.turns_about(db, it.name)
            )
            if change := db.get(Change, it.name):
                approver = changes.approver(db, change) or "nobody"
                yield f"commit {change.head}, approved by {approver}"
                yield from change.concerns
            if status.last_failure:
                yield f"last failure: {status.last_failure}"
        case Repo(status=status) if status.head:
            yield f"{status.branch} was at {status.head} when last fetched"
        case Source(status=status):
            yield f"applied {status.applied_revision or 'nothing'}"
            yield f"attempted {status.attempted_revision or 'nothing'}"
        case Crew(status=status):
            yield f"{status.ready_seats} of {len(status.seats)} seats are ready"


def _live_evidence(context: Context, seat: Seat) -> Iterator[str]:
    """Asked of the host now, and put to the same planner that the controller uses."""
    if not (at := observe(context, seat.name)):
        return
    seen = at.seen
    yield f"holder {seen.holder}; agent {seen.agent}" + (
        f", {seen.activity}" if seen.agent == "present" else ""
    )
    if seen.launch and not seen.launch.settled:
        yield f"launch {seen.launch.id} is {'' if seen.launch.proved else 'not '}proved"
    if seen.turn:
        yield f"its turn on work/{seen.turn.work} is {seen.turn.phase}"
    if seen.outdated:
        yield "its launch plan has changed since it started"
    step = plan(seen, context.now())
    yield f"next step: {step.verb.name.lower().replace('_', ' ')} ({step.report.reason})"


def _first_unready(db: Reader, crew: Crew) -> Seat | None:
    seats = (db.get(Seat, name) for name in crew.status.seats)
    return next((seat for seat in seats if seat and not seat.holds("Ready")), None)


def _names(db: Reader, it: Object) -> dict[str, str]:
    names = dict.fromkeys(("name", "account", "repo"), it.name) | {"ref": it.ref, "url": ""}
    names["held"] = next((h.subject for h in holds.on(db, it.ref, it.metadata.owner)), it.ref)
    if isinstance(it, Seat):
        names |= {"account": it.spec.account_name or "", "repo": it.spec.repos[0]}
    elif isinstance(it, Work) and (repo := db.get(Repo, it.spec.repo)):
        names |= {"repo": repo.name, "url": shlex.quote(repo.spec.url)}
    return names


def _retry_at(it: Object, now: float) -> str | None:
    backoffs = list(it.status.backoffs.values()) if isinstance(it, Seat) else []
    if isinstance(it, Repo | Account) and it.status.backoff:
        backoffs.append(it.status.backoff)
    due = [backoff.until for backoff in backoffs if backoff.until > now]
    return rfc3339(min(due)) if due else None
