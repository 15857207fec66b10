"""The methods by which a person sees a decision, and makes it."""

from controllers.context import Context
from reconciler.api import lookup
from schemas.api import Answer, Named, Nothing, Question, Questions, Review
from schemas.errors import refusal
from schemas.records import Change, Decision
from schemas.work import Work
from state import decisions, objects, requests
from state.records import Reader

MAX_DIFF_CHARACTERS = 2_000_000


def question(decision: Decision) -> Question:
    return Question(
        ref=decision.subject,
        id=decision.id,
        kind=decision.kind,
        question=decision.question,
        about=decision.about or decision.subject,
    )


def waiting(context: Context, request: Nothing) -> Questions:
    with context.store.read() as db:
        return Questions(items=list(map(question, db.all(Decision, order="born"))))


def review(context: Context, request: Named) -> Review:
    with context.store.read() as db:
        return review_of(context, db, _meant(db, request["ref"]))


def pending(db: Reader, ref: str) -> list[Decision]:
    """What an object waits for a person to decide."""
    own = db.get(Decision, ref)
    return [own] if own else requests.about(db, ref)


def review_of(context: Context, db: Reader, decision: Decision) -> Review:
    shown = Review(
        **question(decision),
        concerns=[],
        evidence=decision.detail,
        diff="",
        rule=decision.rule,
        policy=decision.policy,
    )
    if decision.about:
        return shown
    if not isinstance(it := objects.find(db, decision.subject), Work):
        return shown
    said = it.status.report and f"The agent said:\n{it.status.report}"
    shown["evidence"] = "\n\n".join(filter(None, (said, it.status.last_failure)))
    if (change := db.get(Change, it.name)) and change.base:
        mirror = context.mirror(change.repo)
        diff = mirror.diff(change.base, change.head)
        if len(diff) > MAX_DIFF_CHARACTERS:
            rest = f"git -C {mirror.path} diff {change.base} {change.head}"
            diff = f"{diff[:MAX_DIFF_CHARACTERS]}\n[The diff goes on. To see it all: {rest}]"
        shown |= {"diff": diff, "concerns": list(change.concerns)}
    return shown


def answer(context: Context, request: Answer) -> Nothing:
    person = lookup.operator()
    context.store.write(
        decisions.answer, request["ref"], request["id"], request["approved"], person
    )
    return {}


def _meant(db: Reader, ref: str) -> Decision:
    """A request by its name or id, or the one decision that an object or a bare item waits on."""
    if found := db.get(Decision, ref) or db.get(Decision, f"approval/{ref}"):
        return found
    if ref.startswith("approval/"):
        raise refusal(f"{ref} is not waiting", "see `yard approvals`")
    it = lookup.existing(db, ref if "/" in ref else f"work/{ref}")
    match pending(db, it.ref):
        case [only]:
            return only
        case []:
            raise refusal(f"{it.ref} is not waiting for a decision", f"see `yard why {it.ref}`")
        case several:
            names = ", ".join(decision.subject for decision in several)
            raise refusal(f"{it.ref} waits on {len(several)} decisions", f"name one: {names}")
