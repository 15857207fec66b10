"""Starting and stopping a seat's agent, and accounting for how it ended."""

import json
import os
import secrets
import shutil
import sys
import uuid
from dataclasses import asdict, replace

from controllers.host import process
from controllers.host.sandbox import self_test
from controllers.host.sandbox.allowance import Allowance
from controllers.host.sandbox.terms import with_keychain
from controllers.host.spawn import Command
from controllers.seats import brief
from controllers.seats.accounts import api_key
from controllers.seats.desk import Desk
from controllers.seats.drivers import DRIVERS, VENDORS
from controllers.seats.drivers.protocol import LaunchPlan, LaunchRequest, Task
from controllers.seats.holder.client import HolderError
from controllers.seats.request import SCRIPTS, YARD_SCRIPT, fingerprint, variables
from controllers.seats.situation import Situation, last_lines
from controllers.seats.troubles import failure_inputs
from schemas.backoff import failed_again
from schemas.controller import Transient
from schemas.records import Launch, Turn
from schemas.seat import Seat
from state import audit, launches, turns
from state.home import write_private
from state.records import Txn
from state.redact import redact

STOP_GRACE_SECONDS = 5
# How bubblewrap and shells report a child's death by SIGHUP, SIGKILL or SIGTERM.
_KILLED = (129, 137, 143)
# An agent that dies after this long was healthy, and its earlier failures are forgotten.
HEALTHY_SECONDS = 600


def launch(at: Situation) -> None:
    assert at.repo
    store, before = at.context.store, at.seen.launch
    template, policy = at.launch_request(), at.tenant.policy
    request, transcript, how = _this_launch(at, template)
    plan = at.driver.plan(request)
    plan = replace(plan, files={**plan.files, **brief.skill_files(at.seat.spec)})
    record = Launch(
        seat=at.seat.name,
        id=secrets.token_hex(8),
        agent=at.seat.spec.agent,
        repo=at.repo.name,
        plan_hash=fingerprint(at.driver, template),
        started_at=at.context.now(),
        session=request.session,
        origin=how,
        policy=policy,
        policy_hash=policy.sha256,
        transcript=transcript,
        work=before.work if before and request.resume else None,
        recovery=before.recovery if before else "",
        # There is no session to prove: it holds the launch's token, and that is all it can be.
        proved=not at.driver.converses,
    )
    # On record before it happens, so that whatever a crash leaves running is known to be ours.
    store.write(_begin, record, at.seen.turn if request.task else None, how)
    try:
        env = _with_variables(at, request, plan)
        env["YARD_TOKEN"] = at.context.cells.tokens.for_launch(record.seat, record.id)
        if plan.key_variable and at.account:
            env[plan.key_variable] = api_key(at.context.vault, at.account)
        _write_files(at.clone.desk, plan)
        request.cli_folder.mkdir(exist_ok=True)
        at.clone.desk.lend_keychain(at.context.operator.home)
        at.driver.prepare(request, env)
        command = _confined(at, plan, env)
        pid = at.holder.launch(record.id, command.argv, command.env, command.cwd)
    except (OSError, ValueError, HolderError, Transient) as error:
        if at.holder.observe()[0] == "unknown":
            raise
        store.write(_never_started, at, record, before, f"it could not be launched: {error}")
    else:
        store.write(launches.note, record, process=process.identify(pid))


def stop(at: Situation, why: str, failed: bool = False, **facts: object) -> None:
    """Only this launch's own processes are signalled. `facts` go on record with its end."""
    record = at.seen.launch
    assert record
    agent = record.process or (at.terminal and process.identify(at.terminal.pid))
    screen = last_lines("\n".join(at.terminal.lines)) if failed and at.terminal else ""
    if agent and process.end_tree(agent, STOP_GRACE_SECONDS, _mark(record)) != "absent":
        raise Transient(f"its agent, process {agent.pid}, could not be stopped")
    if not agent:
        _end_strays(record)

    def write(txn: Txn) -> None:
        launches.note(txn, record, **facts)
        _ended(txn, at, record, why, f"{why}\n{screen}".strip() if failed else None)

    at.context.store.write(write)


def settle(at: Situation) -> None:
    """Account for an agent that has gone without yard stopping it."""
    record, terminal, store = at.seen.launch, at.terminal, at.context.store
    assert record
    if not terminal or sys.platform != "linux":  # There, a holder ends them before it tells.
        _end_strays(record)
    if not terminal:
        store.write(_ended, at, record, "its holder died", None)
        return
    output, code = redact(at.holder.text()), terminal.exit_code
    if at.seen.limited_until:
        store.write(_ended, at, record, f"{record.agent} exited at a usage limit", None)
        return
    if DRIVERS[record.agent].converses:
        why = f"{record.agent} exited {code}"
        denied = (
            self_test.diagnosis() if not record.proved and record.policy.sandbox.enabled else []
        )
        store.write(_ended, at, record, why, "\n".join((f"{why}:", last_lines(output), *denied)))
        return
    result = brief.result_of(output)
    if code and (code < 0 or code in _KILLED):
        result, output = "interrupted", f"the command was killed by signal {abs(code) % 128}"
    elif code and result != "fail":
        # Success is believed only from a program that ran to a clean end.
        result, output = "none", f"{output}\n(the command exited {code})"

    def write(txn: Txn) -> None:
        turns.end(txn, record.seat, result, output)
        launches.note(txn, record, settled=True)

    store.write(write)


def count_failure(
    txn: Txn, at: Situation, cause: str, afresh: bool = False, of_launch: bool = False
) -> None:
    seat = txn.get(Seat, at.seat.name)
    if seat and at.repo:
        before = None if afresh else seat.status.backoffs.get(at.repo.name)
        backoff = failed_again(before, failure_inputs(txn, at.seat, at.repo), cause, txn.now)
        earlier = seat.status.failed_launches.get(at.repo.name, 0) if backoff.failures > 1 else 0
        in_a_row = seat.status.failed_launches | {at.repo.name: earlier + 1 if of_launch else 0}
        backoffs = seat.status.backoffs | {at.repo.name: backoff}
        txn.put(seat.with_status(backoffs=backoffs, failed_launches=in_a_row))
        audit.record(txn, "yard", "seat.failed", seat.ref, cause)


def _mark(record: Launch) -> str:
    """Processes that left its session and lost their parents are known by the token's start."""
    return f"{record.seat}:{record.id}:"


def _end_strays(record: Launch) -> None:
    if process.end_marked(_mark(record), STOP_GRACE_SECONDS) != "absent":
        raise Transient("a process that its agent started could not be stopped")


def _this_launch(at: Situation, request: LaunchRequest) -> tuple[LaunchRequest, str | None, str]:
    """The request, the transcript that it resumes, and what the audit log says of it."""
    turn, item, before = at.seen.turn, at.item, at.seen.launch
    if not at.driver.converses:
        assert turn and item
        task = Task(item.name, item.spec.prompt, brief.message(turn, item))
        return replace(request, task=task), None, f"for {item.ref}"
    vendor = VENDORS[at.seat.spec.agent]
    fresh = replace(request, session=str(uuid.uuid4()) if vendor.proves_at_start else "")
    if not before or before.transcript is None:
        return fresh, None, "a new conversation"
    if (before.agent, before.repo) != (at.seat.spec.agent, request.clone.name):
        return fresh, None, "a new conversation: the agent or the repository is another"
    if not vendor.can_resume(at.conversation):
        return fresh, None, f"a new conversation: the transcript of {before.session} is gone"
    resumed = replace(request, session=before.session, resume=True)
    return resumed, before.transcript, f"resuming {before.session}"


def _with_variables(at: Situation, request: LaunchRequest, plan: LaunchPlan) -> dict[str, str]:
    assert at.repo
    given = variables(at.seat, at.repo)
    # What a driver sets is how the CLI finds its hooks, so a spec could switch the gate off.
    if taken := [it for it in given if plan.env.get(it) != request.env.get(it)]:
        raise ValueError(f"yard sets {', '.join(taken)} for this agent; remove it from `env`")
    env = {**plan.env, **at.context.vault.fill(given)}
    return env | {"PATH": f"{at.clone.desk.bin}{os.pathsep}{env['PATH']}"}


def _confined(at: Situation, plan: LaunchPlan, env: dict[str, str]) -> Command:
    clone, program = at.clone, plan.argv[0]
    if not shutil.which(clone.cell.cwd / program if "/" in program else program, path=env["PATH"]):
        raise ValueError(f"{program} was not found, or is not executable")
    of_seat = Allowance(sockets=(at.context.home.seat_socket,), terminal=True)
    of_seat = of_seat.plus("read", clone.desk.launch_folder, *SCRIPTS).plus(
        "write", clone.desk.cli_folder
    )
    needs = with_keychain(of_seat.joined(plan.needs), at.context.operator)
    cell = clone.cell.with_env(env).allowing(lambda it: it.joined(needs)).able_to_run(*plan.argv)
    # The agent runs the Repo's commands too.
    for script in at.repo.spec.scripts if at.repo else ():
        cell = cell.able_to_run("bash", "-c", script)
    for server in at.seat.spec.mcp_servers.values():
        cell = cell.able_to_run(*server.command)
    return cell.confine(*plan.argv)


def _write_files(desk: Desk, plan: LaunchPlan) -> None:
    folder = desk.launch_folder
    desk.bin.mkdir(parents=True, exist_ok=True)
    write_private(desk.bin / "yard", YARD_SCRIPT)
    (desk.bin / "yard").chmod(0o700)
    for old in folder.glob("skill-*.md"):
        old.unlink()
    for name, text in plan.files.items():
        write_private(folder / name, text)
    # For the record only: nothing reads it back.
    write_private(folder / "plan.json", redact(json.dumps(asdict(plan), indent=2, default=str)))


def _begin(txn: Txn, record: Launch, turn: Turn | None, how: str) -> None:
    audit.record(txn, "yard", "seat.launch", f"seat/{record.seat}", f"{record.agent}, {how}")
    if turn:
        turns.acknowledge(txn, record.seat, turn.id)
    txn.put(record)


def _never_started(
    txn: Txn, at: Situation, record: Launch, before: Launch | None, cause: str
) -> None:
    txn.put(before or record.but(settled=True))
    count_failure(txn, at, cause, of_launch=True)
    if (turn := txn.get(Turn, record.seat)) and turn.phase == "working":
        txn.put(turn.but(phase="due"))


def _ended(txn: Txn, at: Situation, record: Launch, why: str, failure: str | None) -> None:
    launches.note(txn, record, settled=True)
    turns.end(txn, record.seat, "interrupted", why)
    if (turn := txn.get(Turn, record.seat)) and turn.phase == "sent":
        txn.put(turn.but(phase="due", presses=0))
    if failure:
        was_healthy = txn.now - record.started_at > HEALTHY_SECONDS
        count_failure(txn, at, failure, afresh=was_healthy, of_launch=True)
    else:
        audit.record(txn, "yard", "seat.stopped", at.seat.ref, why)
