"""Gathering the evidence about one seat."""

from dataclasses import dataclass, replace

from controllers.context import Context
from controllers.host import process
from controllers.host.cells import Tenant
from controllers.seats import troubles
from controllers.seats.clone import Clone
from controllers.seats.desk import Desk
from controllers.seats.drivers import DRIVERS, VENDORS
from controllers.seats.drivers.protocol import Conversation, Driver, Key, LaunchRequest
from controllers.seats.holder.client import Holder, Terminal
from controllers.seats.plan import LOST_STOP_SECONDS, NO_SANDBOX, NO_SECRET
from controllers.seats.request import fingerprint, launch_request, variables
from controllers.seats.seen import Seen
from schemas.account import Account
from schemas.host import LOCAL, Housekeeping
from schemas.objects import Report
from schemas.policy import Policy
from schemas.process import Evidence
from schemas.records import Alarm, Launch, Refresh, Room, Turn
from schemas.repo import Repo
from schemas.seat import Seat
from schemas.work import State, Work
from state import holds, limits, messages, queue, turns
from state.records import Reader
from state.vault_key import VaultError


@dataclass(frozen=True)
class Situation:
    """The evidence as the planner wants it, and what acting on the plan will need."""

    context: Context
    seat: Seat
    seen: Seen
    holder: Holder
    terminal: Terminal | None
    account: Account | None
    repo: Repo | None
    """The repository at hand: the turn's, or the one that the idle seat sits in."""
    workable: list[str]
    item: Work | None
    housekeeping: Housekeeping

    @property
    def driver(self) -> Driver:
        return DRIVERS[self.seat.spec.agent]

    @property
    def tenant(self) -> Tenant:
        repo = self.repo.name if self.repo else ""
        return self.context.tenant(self.seat.ref, repo, self.seat.spec.policy)

    @property
    def clone(self) -> Clone:
        assert self.repo
        return Clone.of(self.context, self.seat, self.repo.name, self.repo.spec)

    @property
    def conversation(self) -> Conversation:
        launch, desk = self.seen.launch, Desk(self.context.home, self.seat.name)
        assert launch
        return Conversation(desk.cli_folder, launch.session, launch.transcript)

    @property
    def key(self) -> Key | None:
        """What moves a known dialog towards the right choice."""
        vendor = VENDORS.get(self.seen.launch.agent) if self.seen.launch else None
        return vendor.key_for(self.terminal) if vendor and self.terminal else None

    def launch_request(self) -> LaunchRequest:
        assert self.repo
        return launch_request(self.context, self.seat, self.repo, self.account, self.tenant.policy)


def observe(context: Context, name: str) -> Situation | None:
    holder = Desk(context.home, name).holder(context.cells.tokens)
    # The holder first: a hook that fired before this screen was drawn is then in the snapshot too.
    holder_evidence, terminal = holder.observe()
    context.awake.catch_up()
    now = context.now()
    with context.store.read() as db:
        if not (seat := db.get(Seat, name)):
            return None
        launch, turn = db.get(Launch, name), db.get(Turn, name)
        account = db.get(Account, seat.spec.account_name or "")
        repos = troubles.fetched_repos(db, seat)
        workable = troubles.workable_repos(db, seat, repos, now)
        housekeeping = troubles.housekeeping(db)
        repo = db.get(Repo, turn.repo) if turn else _to_sit_in(repos, workable, launch)
        item = db.get(Work, turn.work) if turn else None
        refresh = db.get(Refresh, turn.repo) if turn and turn.fence is None else None
        seen = Seen(
            converses=DRIVERS[seat.spec.agent].converses,
            limited_until=limits.holding(db, seat, now),
            launch=launch,
            retiring=seat.deleting,
            hold=_hold(db, seat, now),
            lacking=_lacking(db, seat, account, repo),
            trouble=troubles.trouble(db, seat, repo, now) if repo else None,
            turn=turn,
            claim=turns.claim(db, turn, now) if turn else None,
            on_offer=bool(turn and item and _on_offer(seat, turn, item)),
            tip=repo.tip if repo else None,
            fetching=bool(refresh and repo and not repo.status.backoff),
            message=next(iter(messages.waiting(db, name)), None),
            alarmed=db.get(Alarm, name) is not None,
            work_waiting=not turn and queue.next_for(db, seat, workable) is not None,
        )
    if terminal and (not launch or terminal.launch_id != launch.id):
        terminal = None
    situation = Situation(
        context, seat, seen, holder, terminal, account, repo, workable, item, housekeeping
    )
    return replace(situation, seen=_with_host_evidence(situation, holder_evidence))


def _with_host_evidence(situation: Situation, holder: Evidence) -> Seen:
    seen, terminal, repo = situation.seen, situation.terminal, situation.repo
    seen = replace(seen, holder=holder, agent=_agent_evidence(holder, terminal, seen.launch))
    if repo and not (seen.lacking or seen.hold):
        seen = replace(seen, lacking=_lacking_on_host(situation, repo))
    if repo:
        seen = replace(seen, clone_ready=situation.clone.is_ready(repo))
    if not (terminal and (launch := seen.launch)):
        return seen
    vendor, turn = VENDORS.get(launch.agent), seen.turn
    activity = DRIVERS[launch.agent].activity(terminal) if seen.agent == "present" else "starting"
    if vendor and activity != "busy" and (launch.chatting or (turn and _may_be_limited(turn))):
        resets_at = vendor.limit(terminal, situation.conversation, situation.context.now())
        seen = replace(seen, limit_shown=resets_at)
    if seen.agent != "present":
        return seen
    if launch.chatting and activity == "idle" and terminal.quiet_seconds < LOST_STOP_SECONDS:
        # Its spinner may be yet to show, and a prompt now would take this reply for its own.
        activity = "busy"
    seen = replace(
        seen,
        proves_at_start=not vendor or vendor.proves_at_start,
        activity=activity,
        quiet_seconds=terminal.quiet_seconds,
        known_dialog=situation.key is not None,
        typing=terminal.typing,
    )
    if activity == "dialog":
        seen = replace(seen, screen=last_lines("\n".join(terminal.lines)))
    if not seen.lacking and not (seen.turn and seen.turn.phase == "working"):
        wanted = fingerprint(situation.driver, situation.launch_request())
        seen = replace(seen, outdated=wanted != launch.plan_hash)
    return seen


def _may_be_limited(turn: Turn) -> bool:
    cut_short = turn.phase == "ended" and turn.result in ("outage", "interrupted")
    return cut_short or turn.phase == "working"


def _lacking_on_host(situation: Situation, repo: Repo) -> Report | None:
    try:
        # This also has the secrets redacted, in the output of an agent that was adopted.
        situation.context.vault.fill(variables(situation.seat, repo))
    except VaultError as error:
        return Report("Reconciling", NO_SECRET, str(error))
    problem = situation.context.cells.problem(situation.tenant)
    return Report("Reconciling", NO_SANDBOX, problem) if problem else None


def last_lines(text: str) -> str:
    return "\n".join([line.strip() for line in text.splitlines() if line.strip(" ─")][-8:])


def _agent_evidence(holder: Evidence, terminal: Terminal | None, launch: Launch | None) -> Evidence:
    if terminal:
        return "present" if terminal.exit_code is None else "absent"
    if holder == "unknown":
        return "unknown"
    # The holder that launched it is gone, and the agent may have outlived it.
    orphan = launch.process if launch and not launch.settled else None
    return process.evidence(orphan) if orphan else "absent"


def _to_sit_in(repos: list[Repo], workable: list[str], launch: Launch | None) -> Repo | None:
    def preference(repo: Repo) -> tuple[bool, bool]:
        return repo.name in workable, launch is not None and repo.name == launch.repo

    return max(repos, key=preference, default=None)


def _on_offer(seat: Seat, turn: Turn, item: Work) -> bool:
    same_repo = turn.repo == item.spec.repo and turn.repo in seat.spec.repos
    return same_repo and item.status.state == State.PENDING and not item.deleting


def _hold(db: Reader, seat: Seat, now: float) -> Report | None:
    if hold := next(iter(holds.on_seat(db, seat)), None):
        return Report("Reconciling", hold.reason, hold.message)
    room, launch = db.get(Room, LOCAL), db.get(Launch, seat.name)
    if room and seat.name in room.admitted:
        return None
    if launch and launch.asleep and not troubles.is_wanted(db, seat, now):
        return Report("Ready", "Asleep")
    why = room.why if room else ""
    return Report("Reconciling", "OverCapacity" if why else "Starting", why)


def _lacking(db: Reader, seat: Seat, account: Account | None, repo: Repo | None) -> Report | None:
    if seat.spec.policy and not db.get(Policy, seat.spec.policy):
        return Report("Reconciling", "PolicyMissing", f"policy/{seat.spec.policy} does not exist")
    if seat.spec.account_name and not (account and account.holds("Ready")):
        return Report("Reconciling", "CheckingAccount", f"account/{seat.spec.account_name}")
    if not (repo and repo.tip):
        first = repo or db.get(Repo, seat.spec.repos[0])
        cause = first.status.backoff.cause if first and first.status.backoff else "not fetched yet"
        return Report("Reconciling", "WaitingForRepo", f"repo/{seat.spec.repos[0]}: {cause}")
    return None
