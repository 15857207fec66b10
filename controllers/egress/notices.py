"""Telling a person of each new decision, once: ordered here, and sent from the outbox."""

from collections.abc import Iterable
from dataclasses import dataclass

from controllers.context import Context
from controllers.egress import deny_list, webhook
from controllers.egress.sanitizer import sanitize, unwrap
from schemas.backoff import Backoff, failed_again
from schemas.controller import Again, Transient
from schemas.egress import Notice, Tally
from schemas.host import LOCAL, Host
from schemas.records import Decision, Effect
from schemas.secret import SecretRef
from state import audit, outbox
from state.records import Reader, Txn

HANDLER = "notify"


@dataclass(frozen=True)
class Notices:
    context: Context
    name = "notices"
    watches = Decision

    def keys(self) -> Iterable[str]:
        with self.context.store.read() as db:
            return {*db.keys(Decision), *db.keys(Notice)}

    def reconcile(self, key: str) -> None:
        with self.context.store.read() as db:
            notice = db.get(Notice, key)
            is_settled = (notice.id if notice else None) == _due(db, key)
        if not is_settled:
            self.context.store.write(_settle, key)


@dataclass(frozen=True)
class Sender:
    context: Context

    def __call__(self, effect: Effect) -> Again | None:
        ordered, store = Notice.model_validate(effect.payload), self.context.store
        with store.read() as db:
            host, decision = db.get(Host, LOCAL), db.get(Decision, ordered.subject)
            notice = db.get(Notice, ordered.subject)
        address = host.spec.notify.webhook if host else None
        if not (host and address and notice and decision and decision.id == ordered.id):
            store.write(_withdraw, ordered)
            return None
        inputs = f"{notice.key} {host.revision} {self._version(address)}"
        if notice.backoff and (wait := notice.backoff.remaining(inputs, self.context.now())):
            return Again(wait)
        try:
            message = sanitize(f"{decision.subject} waits for you: {decision.question}", host)
        except deny_list.Closed:
            return Again(deny_list.RECHECK_SECONDS)
        _, tally = unwrap(message)
        try:
            url = self._url(address)
            # Asked again, because the keyring may have taken a while.
            if not self._is_waiting(ordered):
                return Again()
            webhook.post(url, message)
        except Transient as failure:
            backoff = failed_again(notice.backoff, inputs, str(failure), self.context.now())
            store.write(_failed, ordered, backoff, tally)
            return Again()
        store.write(_sent, effect, ordered, tally)
        return None

    def _version(self, address: str | SecretRef) -> str | None:
        return None if isinstance(address, str) else self.context.vault.version(address.secret)

    def _url(self, address: str | SecretRef) -> str:
        if isinstance(address, str):
            return address
        return self.context.vault.get(address.secret).reveal()

    def _is_waiting(self, notice: Notice) -> bool:
        with self.context.store.read() as db:
            return _due(db, notice.subject) == notice.id


def _due(db: Reader, subject: str) -> str | None:
    """The id of the decision that the subject's notice should be about, if it should have one."""
    if not (decision := db.get(Decision, subject)):
        return None
    host = db.get(Host, LOCAL)
    is_announced = _is_current(db, Notice(subject=subject, id=decision.id))
    return decision.id if is_announced or (host and host.spec.notify.webhook) else None


def _settle(txn: Txn, subject: str) -> None:
    if (id := _due(txn, subject)) is None:
        txn.delete(Notice, subject)
    elif not _is_current(txn, notice := Notice(subject=subject, id=id)):
        txn.put(notice)
        # The id keeps this effect apart from one that is being sent for an earlier decision.
        outbox.order(txn, HANDLER, f"{subject} {id}", notice)


def _sent(txn: Txn, effect: Effect, notice: Notice, tally: Tally) -> None:
    txn.delete(Effect, effect.key)
    _note_backoff(txn, notice, None)
    audit.record(txn, "yard", "egress.sent", notice.subject, "by webhook", tally)


def _failed(txn: Txn, notice: Notice, backoff: Backoff, tally: Tally) -> None:
    _note_backoff(txn, notice, backoff)
    # A server that says no has still seen the text. Further tries would only flood the log.
    if backoff.failures == 1:
        audit.record(txn, "yard", "egress.failed", notice.subject, backoff.cause, tally)


def _withdraw(txn: Txn, notice: Notice) -> None:
    """It was never sent, so it is ordered anew should the decision or a webhook come back."""
    if _is_current(txn, notice):
        txn.delete(Notice, notice.key)


def _note_backoff(txn: Txn, notice: Notice, backoff: Backoff | None) -> None:
    if _is_current(txn, notice):
        txn.put(notice.but(backoff=backoff))


def _is_current(db: Reader, notice: Notice) -> bool:
    stored = db.get(Notice, notice.key)
    return stored is not None and stored.id == notice.id
