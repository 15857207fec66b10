"""Asking a person for leave to run one command, or to reach one host."""

from typing import Literal

from pydantic import JsonValue

from schemas.records import Decision
from state import audit, grants
from state.records import Reader, Txn

MAX_OPEN = 20


def about(db: Reader, ref: str) -> list[Decision]:
    return db.all(Decision, "body ->> '$.about' = ?", ref, order="born")


def twins(db: Reader, decision: Decision) -> list[Decision]:
    """The other requests that one answer settles."""
    same = "body ->> '$.scope' = ? AND body ->> '$.what' = ? AND key != ?"
    return (
        db.all(Decision, same, decision.scope, decision.what, decision.key)
        if decision.about
        else []
    )


def under(db: Reader, policy: str) -> list[Decision]:
    return db.all(Decision, "body ->> '$.policy' = ?", policy)


def ask(
    txn: Txn,
    kind: Literal["command", "host"],
    *,
    actor: str,
    on_behalf_of: str,
    scope: str,
    what: str,
    question: str,
    detail: str,
    policy: str | None,
    rule: JsonValue,
) -> str | None:
    """Returns the request's name, or None if too many are open. Asking twice asks once."""
    id = grants.digest(on_behalf_of, scope, what)[:10]
    if not txn.get(Decision, subject := f"approval/{id}"):
        if len(about(txn, on_behalf_of)) >= MAX_OPEN:
            return None
        txn.put(
            Decision(
                subject=subject,
                id=id,
                kind=kind,
                question=question,
                detail=detail,
                asked_at=txn.now,
                about=on_behalf_of,
                scope=scope,
                what=what,
                policy=policy,
                rule=rule,
            )
        )
        audit.record(txn, actor, "decision.asked", on_behalf_of, f"{subject}: {question}")
    return subject


def withdraw(txn: Txn, ref: str) -> None:
    for decision in about(txn, ref):
        txn.delete(Decision, decision.key)
