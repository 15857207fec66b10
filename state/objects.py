"""The life of a spec object: saved, reported on, marked for deletion, and finally removed."""

import json
import uuid
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal, TypeVar

from schemas.account import Account
from schemas.kinds import KINDS
from schemas.objects import Object, Report
from schemas.records import Decision, Tombstone
from schemas.seat import Seat
from schemas.work import Work
from state import audit, grants, holds, queue, requests
from state.records import Reader, Txn
from state.redact import redact
from state.store import Store

Obj = TypeVar("Obj", bound=Object)

# The owner of what no file declares, such as a default account. Any spec may take it over.
IMPLICIT = "yard"


def find(db: Reader, ref: str) -> Object | None:
    kind, _, name = ref.partition("/")
    return db.get(KINDS[kind.capitalize()], name)


def remembered(db: Reader, wanted: Object) -> Work | None:
    """The finished item that once had this name, if it has since been deleted."""
    tombstone = db.get(Tombstone, wanted.ref) if isinstance(wanted, Work) else None
    past = tombstone and Work.model_validate_json(tombstone.last)
    return past if past and past.status.reason != "Deleted" else None


def save(txn: Txn, wanted: Object, actor: str, detail: str = "") -> None:
    """Store a spec whole. The status stays, and the generation rises only if the spec differs."""
    before = txn.get(type(wanted), wanted.name)
    past = before or remembered(txn, wanted)
    generation = past.metadata.generation + (past.spec != wanted.spec) if past else 1
    metadata = wanted.metadata.but(
        uid=before.metadata.uid if before else str(uuid.uuid4()),
        generation=generation,
        creation_timestamp=before.metadata.creation_timestamp if before else txn.now,
        deletion_timestamp=None,
    )
    if txn.put(wanted.but(metadata=metadata, status=past.status if past else wanted.status)):
        action = "spec.configured" if before else "spec.created"
        audit.record(txn, actor, action, wanted.ref, f"generation {generation} {detail}".strip())


def rehome(txn: Txn, it: Object, owner: str, files: tuple[str, ...], actor: str) -> None:
    """Note that an unchanged spec has a new owner, or has moved to another file."""
    if (owner, files) != (it.metadata.owner, it.metadata.files):
        txn.put(it.but(metadata=it.metadata.but(owner=owner, files=files)))
    if owner != it.metadata.owner:
        audit.record(txn, actor, "spec.adopted", it.ref, f"from {it.metadata.owner} by {owner}")


def owned_by(db: Reader, owner: str) -> list[Object]:
    where = "body ->> '$.metadata.owner' = ?"
    return [it for kind in KINDS.values() for it in db.all(kind, where, owner)]


def bodies(db: Reader, kind: type[Object]) -> Iterator[str]:
    return (body for (body,) in db.select(kind, "body", "1 ORDER BY key"))


def recent_names(db: Reader, kind: type[Object], limit: int) -> list[str]:
    return db.keys(kind, "1 ORDER BY version DESC LIMIT ?", limit)


def changed_since(
    db: Reader, kind: type[Object], version: int | None
) -> list[tuple[int, Literal["ADDED", "MODIFIED", "DELETED"], Object]]:
    """In the order of their last change. With no version, all that there is."""
    since = version or 0
    changes: list[tuple[int, Literal["ADDED", "MODIFIED", "DELETED"], Object]] = [
        (at, "ADDED" if born > since else "MODIFIED", kind.model_validate_json(body))
        for at, born, body in db.select(kind, "version, born, body", "version > ?", since)
    ]
    if version is not None:
        where, refs = "version > ? AND +key GLOB ?", f"{kind.__name__.lower()}/*"
        gone = db.select(Tombstone, "version, body ->> '$.last'", where, since, refs)
        changes += [(at, "DELETED", kind.model_validate_json(last)) for at, last in gone]
    return sorted(changes, key=lambda change: change[0])


def spec_files(db: Reader) -> set[str]:
    """Every file that a spec still in force was read from, or refers to."""
    files: set[str] = set()
    for kind in KINDS.values():
        pending = "body ->> '$.status.state' = 'Pending'", "work_by_state"
        live, index = pending if kind is Work else ("1", "")
        for (names,) in db.select(kind, "DISTINCT body -> '$.metadata.files'", live, index=index):
            files.update(json.loads(names))
    return files


def implicit_account(agent: str) -> Account:
    """Each agent has a default account, named after it."""
    fields = {"metadata": {"name": agent, "owner": IMPLICIT}, "spec": {"agent": agent}}
    return Account.model_validate(fields)


def default_account(txn: Txn, agent: str) -> None:
    """Store it, now that it is needed."""
    if not txn.get(Account, agent):
        save(txn, implicit_account(agent), "yard")


def start_deleting(txn: Txn, doomed: Object, actor: str, detail: str = "") -> None:
    """The object's controller winds it down, and then removes it."""
    current = txn.get(type(doomed), doomed.name)
    if current and not current.deleting:
        txn.put(current.but(metadata=current.metadata.but(deletion_timestamp=txn.now)))
        audit.record(txn, actor, "spec.deleting", doomed.ref, detail)


def remove(txn: Txn, doomed: Object, actor: str = "yard", detail: str = "") -> None:
    last = txn.get(type(doomed), doomed.name)
    if last and last.metadata.uid == doomed.metadata.uid:
        txn.delete(type(last), last.name)
        txn.delete(Decision, last.ref)
        holds.lift_all(txn, last.ref)
        grants.drop(txn, last.ref)
        requests.withdraw(txn, last.ref)
        txn.put(Tombstone(ref=last.ref, last=last.model_dump_json(exclude_none=True)))
        audit.record(txn, actor, "spec.deleted", last.ref, detail)


def remove_once_unused(store: Store, doomed: Object) -> bool:
    """The finalizer of whatever seats and unfinished work rely on. Returns whether it is gone."""
    with store.read() as db:
        users = [
            user.ref
            for user in (*db.all(Seat), *queue.unfinished(db))
            if any(reference.ref == doomed.ref for reference in user.references())
        ]
    if users:
        report(store, doomed, terminating(users))
    else:
        store.write(remove, doomed)
    return not users


def terminating(blockers: list[str]) -> Report:
    return Report("Reconciling", "Terminating", f"waiting for {', '.join(blockers[:5])}")


def edit(txn: Txn, seen: Obj, change: Callable[[Obj, float], Obj]) -> None:
    """Change a status, unless the spec has moved on since it was seen."""
    current = txn.get(type(seen), seen.name)
    if current and current.revision == seen.revision:
        txn.put(change(current, txn.now))


def amend(store: Store, seen: Obj, change: Callable[[Obj, float], Obj]) -> None:
    """As `edit`, but a change that changes nothing does not even reach the writer."""
    if change(seen, store.clock()) != seen:
        store.write(edit, seen, change)


def report(store: Store, seen: Object, judgement: Report, **status: object) -> None:
    # Redacted here as the store would, or it would never equal what is stored.
    judgement = replace(judgement, message=redact(judgement.message))
    amend(store, seen, lambda it, now: it.with_status(**status).with_report(judgement, now))


def is_marked(db: Reader, kind: type[Object], name: str, reason: str) -> bool:
    """Whether any of an object's conditions has this reason. Cheaper than loading the object."""
    return f'"reason":"{reason}"' in (db.body(kind, name) or "")


def troubled(db: Reader, limit: int) -> list[Object]:
    """What is not ready and, if it is work, has not simply finished or yet to finish."""
    unready = """EXISTS (SELECT 1 FROM json_each(body, '$.status.conditions') WHERE
        (value ->> 'type', value ->> 'status') IN (VALUES ('Ready', 'False'), ('Ready', 'Unknown'),
        ('Degraded', 'True')) OR value ->> 'reason' IN ('NoChecks', 'BadChecks'))"""
    kinds = [kind for kind in KINDS.values() if kind is not Work]
    return [it for kind in kinds for it in db.all(kind, unready, order=f"key LIMIT {limit}")]
