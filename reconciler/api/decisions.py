"""The methods by which a person sees a decision, and makes it."""

from controllers.context import Context
from reconciler.api import lookup
from schemas.api import Answer, Named, Nothing, Question, Review
from schemas.errors import refusal
from schemas.records import Change, Decision
from schemas.work import Work
from state import decisions, objects
from state.records import Reader

MAX_DIFF_CHARACTERS = 2_000_000


def question(decision: Decision) -> Question:
    return Question(
        ref=decision.subject, id=decision.id, kind=decision.kind, question=decision.question
    )


def review(context: Context, request: Named) -> Review:
    with context.store.read() as db:
        it = lookup.existing(db, request["ref"])
        if not (decision := db.get(Decision, it.ref)):
            raise refusal(
                f"{it.ref} is not waiting for a decision", f"see `yard describe {it.ref}`"
            )
        return review_of(context, db, decision)


def review_of(context: Context, db: Reader, decision: Decision) -> Review:
    it = objects.find(db, decision.subject)
    if not isinstance(it, Work):
        return Review(**question(decision), concerns=[], evidence=decision.detail, diff="")
    change, diff = db.get(Change, it.name), ""
    if change and change.base:
        mirror = context.mirror(change.repo)
        diff = mirror.diff(change.base, change.head)
        if len(diff) > MAX_DIFF_CHARACTERS:
            rest = f"git -C {mirror.path} diff {change.base} {change.head}"
            diff = f"{diff[:MAX_DIFF_CHARACTERS]}\n[The diff goes on. To see it all: {rest}]"
    said = it.status.report and f"The agent said:\n{it.status.report}"
    evidence = "\n\n".join(filter(None, (said, it.status.last_failure)))
    concerns = list(change.concerns) if change else []
    return Review(**question(decision), concerns=concerns, evidence=evidence, diff=diff)


def answer(context: Context, request: Answer) -> Nothing:
    person = lookup.operator()
    context.store.write(
        decisions.answer, request["ref"], request["id"], request["approved"], person
    )
    return {}
