"""The steps that move a seat's turn along: from checking its branch out to handing it in."""

from contextlib import suppress

from controllers.host.git import GitError
from controllers.seats import accounts, brief, launching
from controllers.seats.clone import Clone
from controllers.seats.drivers import DRIVERS, VENDORS
from controllers.seats.holder.client import HolderError
from controllers.seats.plan import Verb
from controllers.seats.situation import Situation
from schemas.records import Turn
from schemas.seat import Seat
from schemas.work import Work
from state import audit, messages, turns, work
from state.records import Txn


def perform(at: Situation, turn: Turn, verb: Verb, why: str) -> None:
    store = at.context.store
    match verb:
        case Verb.CHECK_OUT:
            _check_out(at, turn)
        case Verb.DELIVER | Verb.PRESS_ENTER:
            _type(at, turn)
        case Verb.RENEW:
            store.write(turns.renew, turn)
        case Verb.INTERRUPT:
            store.write(turns.end, turn.seat, "interrupted", why)
        case Verb.HAND_IN:
            if head := _save(at, turn):
                store.write(_hand_in, at, turn, head, _left_behind(at, turn, head))
        case Verb.ABANDON:
            head = _save(at, turn) if turn.fence is not None else None
            store.write(_abandon, at, turn, head, why)


def _check_out(at: Situation, turn: Turn) -> None:
    assert at.item and at.repo
    try:
        conflicts = at.clone.check_out(at.item, at.repo)
    except GitError as error:
        if not at.clone.is_intact():
            at.clone.desk.park(turn.repo)
        at.context.store.write(launching.count_failure, at, str(error))
    else:
        at.context.store.write(turns.advance, turn, base=at.repo.tip, conflicts=conflicts)


def _type(at: Situation, turn: Turn) -> None:
    assert at.item and at.seen.launch
    launch, is_first = at.seen.launch.id, turn.phase == "due"
    since = at.context.now() if is_first else turn.since
    sent = {"phase": "sent", "since": since, "presses": turn.presses + 1}
    if not at.context.store.write(turns.advance, turn, **sent):
        return
    before = at.seen.launch
    message = brief.message(turn, at.item, before.transcript is None, before.recovery)
    _enter(at, launch, turn.id, message if is_first else None)


def deliver_message(at: Situation) -> None:
    message, launch = at.seen.message, at.seen.launch
    assert message and launch
    if at.context.store.write(messages.note_typed, message, launch.id):
        is_first = message.launch != launch.id
        _enter(at, launch.id, message.id, brief.mail(message) if is_first else None)


def _enter(at: Situation, launch: str, id: str, text: str | None) -> None:
    """With no text, it is already in the input box and only the Enter was lost."""
    # A person may have just begun to type. Either way, only an acknowledgement counts.
    with suppress(HolderError):
        if text is not None:
            at.holder.paste(launch, brief.lead(id))
            at.holder.paste(launch, VENDORS[at.seat.spec.agent].pasteable(text))
        at.holder.press(launch, "enter")


def _save(at: Situation, turn: Turn) -> str | None:
    """Commit the turn's files and copy them to the mirror. None if the clone is ruined."""
    assert at.item
    clone = Clone.of(at.context, at.seat, turn.repo)
    try:
        clone.gather(at.item)
    except GitError as error:
        kept = f"; its files are in {clone.desk.park(turn.repo)}" if clone.cell.cwd.exists() else ""
        at.context.store.write(_lose_clone, turn, f"its clone is unusable ({error}){kept}")
        return None
    return clone.copy_head(at.item.saved_ref(turn.seat))


def _left_behind(at: Situation, turn: Turn, head: str) -> str:
    """That nothing changed is a final verdict, so it is doubted while new commits lie elsewhere."""
    if not (turn.result == "ok" and head == turn.base and at.seen.claim and at.item):
        return ""
    if not (refs := at.clone.save_commits(since=at.seen.claim.granted_at)):
        return ""
    return (
        f"Nothing is on {at.item.branch}, but there are new commits on another branch or in a "
        f"stash (now saved under {refs}).\nBring what should land onto {at.item.branch}."
    )


def _hand_in(txn: Txn, at: Situation, turn: Turn, head: str, fault: str) -> None:
    launch = at.seen.launch
    turns.hand_in(txn, turn, head, bool(launch and DRIVERS[launch.agent].converses), fault)
    if turn.result == "outage":
        launching.count_failure(txn, at, turn.report)
    if turn.result in ("interrupted", "outage"):
        # A login that has lapsed looks like any other interruption.
        if at.account and not at.account.spec.has_key:
            accounts.recheck(txn, at.account)
    elif seat := txn.get(Seat, turn.seat):
        # A whole turn is the proof of health; a launch alone is not.
        backoffs = {repo: b for repo, b in seat.status.backoffs.items() if repo != turn.repo}
        txn.put(seat.with_status(backoffs=backoffs))


def _abandon(txn: Txn, at: Situation, turn: Turn, head: str | None, why: str) -> None:
    turns.abandon(txn, turn, head, why)
    if turn.fence is None and (lacking := at.seen.lacking):
        # What it lacks may be this repository's alone, and it would be offered the item again.
        launching.count_failure(txn, at, lacking.message)


def _lose_clone(txn: Txn, turn: Turn, message: str) -> None:
    item = txn.get(Work, turn.work)
    if item and turns.claim(txn, turn, txn.now):
        work.block_on_person(txn, item, "CloneRuined", message)
    txn.delete(Turn, turn.key)
    audit.record(txn, "yard", "seat.failed", turn.holder, message)
