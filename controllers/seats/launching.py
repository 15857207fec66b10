"""Starting and stopping a seat's agent, and accounting for how it ended."""

import json
import secrets
import uuid
from dataclasses import asdict, replace
from pathlib import Path

from controllers.host import process
from controllers.seats import brief
from controllers.seats.accounts import read_key
from controllers.seats.drivers import DRIVERS
from controllers.seats.drivers.protocol import LaunchPlan, LaunchRequest, Task
from controllers.seats.holder.client import HolderError
from controllers.seats.situation import Situation, failure_inputs, last_lines
from controllers.seats.tokens import Tokens
from schemas.backoff import failed_again
from schemas.controller import Transient
from schemas.records import Launch, Turn
from schemas.seat import Seat
from state import audit, launches, turns
from state.home import write_private
from state.records import Txn
from state.redact import redact

STOP_GRACE_SECONDS = 5
# An agent that dies after this long was healthy, and its earlier failures are forgotten.
HEALTHY_SECONDS = 600


def launch(at: Situation, tokens: Tokens) -> None:
    assert at.repo
    store, before = at.context.store, at.seen.launch
    template = at.launch_request()
    request, transcript, how = _this_launch(at, template)
    plan = at.driver.plan(request)
    record = Launch(
        seat=at.seat.name,
        id=secrets.token_hex(8),
        agent=at.seat.spec.agent,
        repo=at.repo.name,
        plan_hash=at.driver.plan(template).hash,
        started_at=at.context.now(),
        session=request.session,
        transcript=transcript,
        # There is no session to prove: it holds the launch's token, and that is all it can be.
        proved=not at.driver.converses,
    )
    # On record before it happens, so that whatever a crash leaves running is known to be ours.
    store.write(_begin, record, at.seen.turn if request.task else None, how)
    try:
        keys = {name: read_key(file) for name, file in plan.key_files.items()}
        env = {**plan.env, **keys, "YARD_TOKEN": tokens.for_launch(record.seat, record.id)}
        _write_files(request.folder, plan)
        at.clone.desk.lend_keychain(at.context.operator.home)
        at.driver.prepare(request, env)
        command = replace(at.clone.cell, env=env).confine(*plan.argv)
        pid = at.holder.launch(record.id, command.argv, command.env, command.cwd)
    except (OSError, ValueError, HolderError) as error:
        if at.holder.observe()[0] == "unknown":
            raise
        store.write(_never_started, at, record, before, f"it could not be launched: {error}")
    else:
        store.write(launches.note, record, process=process.identify(pid))


def stop(at: Situation, why: str, failed: bool = False) -> None:
    """Fenced: only this launch's own pid, with its own start time, is ever signalled."""
    record = at.seen.launch
    assert record
    agent = record.process or (at.terminal and process.identify(at.terminal.pid))
    screen = last_lines("\n".join(at.terminal.lines)) if failed and at.terminal else ""
    if agent and process.end_tree(agent, STOP_GRACE_SECONDS) != "absent":
        raise Transient(f"its agent, process {agent.pid}, could not be stopped")
    at.context.store.write(_ended, at, record, why, f"{why}\n{screen}".strip() if failed else None)


def settle(at: Situation) -> None:
    """Account for an agent that has gone without yard stopping it."""
    record, terminal, store = at.seen.launch, at.terminal, at.context.store
    assert record
    if not terminal:
        store.write(_ended, at, record, "its holder died", None)
        return
    output, code = redact(at.holder.text()), terminal.exit_code
    if DRIVERS[record.agent].converses:
        why = f"{record.agent} exited {code}"
        store.write(_ended, at, record, why, f"{why}:\n{last_lines(output)}")
        return
    result = brief.result_of(output)
    if code and code < 0:
        result, output = "interrupted", f"the command was killed by signal {-code}"
    elif code and result != "fail":
        # Success is believed only from a program that ran to a clean end.
        result, output = "none", f"{output}\n(the command exited {code})"

    def write(txn: Txn) -> None:
        turns.end(txn, record.seat, result, output)
        launches.note(txn, record, settled=True)

    store.write(write)


def count_failure(txn: Txn, at: Situation, cause: str, afresh: bool = False) -> None:
    seat = txn.get(Seat, at.seat.name)
    if seat and at.repo:
        before = None if afresh else seat.status.backoffs.get(at.repo.name)
        backoff = failed_again(before, failure_inputs(at.seat, at.repo, at.account), cause, txn.now)
        txn.put(seat.with_status(backoffs=seat.status.backoffs | {at.repo.name: backoff}))
        audit.record(txn, "yard", "seat.failed", seat.ref, cause)


def _this_launch(at: Situation, request: LaunchRequest) -> tuple[LaunchRequest, str | None, str]:
    """The request, the transcript that it resumes, and what the audit log says of it."""
    turn, item, before = at.seen.turn, at.item, at.seen.launch
    if not at.driver.converses:
        assert turn and item
        task = Task(item.name, item.spec.prompt, brief.message(turn, item))
        return replace(request, task=task), None, f"for {item.ref}"
    fresh = replace(request, session=str(uuid.uuid4()))
    if not (before and before.transcript):
        return fresh, None, "a new conversation"
    if (before.agent, before.repo) != (at.seat.spec.agent, request.clone.name):
        return fresh, None, "a new conversation: the agent or the repository is another"
    transcript = Path(before.transcript)
    if not (request.sign_in and transcript.is_relative_to(request.sign_in.folder)):
        return fresh, None, "a new conversation: the account is another"
    if not transcript.exists():
        return fresh, None, f"a new conversation: the transcript of {before.session} is gone"
    resumed = replace(request, session=before.session, resume=True)
    return resumed, before.transcript, f"resuming {before.session}"


def _write_files(folder: Path, plan: LaunchPlan) -> None:
    folder.mkdir(exist_ok=True)
    for name, text in plan.files.items():
        write_private(folder / name, text)
    # For the record only: nothing reads it back.
    write_private(folder / "plan.json", redact(json.dumps(asdict(plan), indent=2)))


def _begin(txn: Txn, record: Launch, turn: Turn | None, how: str) -> None:
    audit.record(txn, "yard", "seat.launch", f"seat/{record.seat}", f"{record.agent}, {how}")
    if turn:
        turns.acknowledge(txn, record.seat, turn.id)
    txn.put(record)


def _never_started(
    txn: Txn, at: Situation, record: Launch, before: Launch | None, cause: str
) -> None:
    txn.put(before or record.but(settled=True))
    count_failure(txn, at, cause)
    if (turn := txn.get(Turn, record.seat)) and turn.phase == "working":
        txn.put(turn.but(phase="due"))


def _ended(txn: Txn, at: Situation, record: Launch, why: str, failure: str | None) -> None:
    launches.note(txn, record, settled=True)
    turns.end(txn, record.seat, "interrupted", why)
    if (turn := txn.get(Turn, record.seat)) and turn.phase == "sent":
        txn.put(turn.but(phase="due", presses=0))
    if failure:
        count_failure(txn, at, failure, afresh=txn.now - record.started_at > HEALTHY_SECONDS)
    else:
        audit.record(txn, "yard", "seat.stopped", at.seat.ref, why)
