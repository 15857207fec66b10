"""Judging recent tool calls again under another Policy, for `yard diff`."""

from collections.abc import Iterator, Mapping
from functools import partial

from controllers import gate
from controllers.context import Context
from controllers.seats.admission import Judged, scope
from schemas.policy import PolicySpec
from schemas.repo import Repo
from state import audit
from state.records import Reader

RECENT = 500
EXAMPLES = 3


def compare(
    context: Context, db: Reader, policies: Mapping[str, tuple[PolicySpec, PolicySpec]]
) -> Iterator[tuple[bool, str]]:
    """`policies` has each seat's old and new one. Yields whether it loosens, and the words."""
    rows = audit.recent_with_data(db, "gate.*", list(policies), RECENT)
    moved: dict[bool, list[str]] = {False: [], True: []}
    for row in rows:
        judged = Judged.model_validate_json(row.data)
        if repo := db.get(Repo, judged.place.repo):
            where = partial(scope, context, row.actor.removeprefix("seat/"), repo, judged.place)
            was, now = (
                gate.judge(judged.call, where(it), it).decision for it in policies[row.actor]
            )
            if (was == "allow") != (now == "allow"):
                moved[now == "allow"].append(gate.describe(judged.call).partition("\n")[0][:60])
    for loosens, calls in moved.items():
        if calls:
            verb = "allowed" if loosens else "refused"
            examples = "; ".join(list(dict.fromkeys(calls))[:EXAMPLES])
            yield (
                loosens,
                f"would have {verb} {len(calls)} of the last {len(rows)} calls: {examples}",
            )
    if rows and not any(moved.values()):
        yield False, f"would have changed none of the last {len(rows)} calls"
