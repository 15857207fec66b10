"""Applying one revision: the objects, the Source's status and the audit row commit together."""

from collections import Counter

from reconciler.gitops.revision import Revision
from reconciler.specs import plan
from reconciler.specs.load import Specs
from reconciler.specs.ownership import Claimant
from reconciler.specs.plan import Plan
from schemas.errors import Refusal
from schemas.objects import Report
from schemas.records import Decision
from schemas.source import Source
from state import audit, holds, objects
from state.records import Txn
from state.store import Store

MAX_PROBLEMS_KEPT = 20


def deliver(store: Store, revision: Revision, ref: str) -> None:
    source, commit = revision.source, revision.commit
    facts = {
        "attempted_revision": commit,
        "followed": f"{source.spec.url} {ref}",
        "syncs_done": source.status.syncs_asked,
    }
    if (source.status.applied_revision, source.status.applied_under) == (commit, source.revision):
        if source.status.attempted_revision != commit:
            store.write(Txn.delete, Decision, source.ref)
        objects.report(store, source, Report("Ready", "Applied", commit), **facts)
        return
    specs = revision.specs() if revision.is_trusted() else None
    store.write(_deliver, source, commit, revision.describe(), specs, facts)


def _deliver(
    txn: Txn,
    seen: Source,
    commit: str,
    described: str,
    specs: Specs | None,
    facts: dict[str, object],
) -> None:
    source = txn.get(Source, seen.name)
    if not source or source.revision != seen.revision or holds.on(txn, source.ref):
        return
    outcome = _judge(txn, source, commit, specs)
    if not isinstance(outcome, Report) or outcome.reason != "MassDeletion":
        txn.delete(Decision, source.ref)
    if isinstance(outcome, Report):
        report, before = outcome, source.condition("Ready")
        if (source.status.attempted_revision, before and before.reason) != (commit, report.reason):
            audit.record(
                txn, source.ref, "source.refused", source.ref, f"{described}\n{report.message}"
            )
    else:
        report = Report("Ready", "Applied", commit)
        facts = facts | {"applied_revision": commit, "applied_under": source.revision}
        counts = Counter(edit.action for edit in outcome.edits if edit.action != "unchanged")
        if counts or commit != source.status.applied_revision:
            summary = ", ".join(f"{n} {action}" for action, n in counts.items()) or "no changes"
            audit.record(txn, source.ref, "source.applied", source.ref, f"{described} ({summary})")
        plan.carry_out(txn, outcome, source.ref, f"at {described}")
    # Read again: the revision may have changed this very Source.
    current = txn.get(Source, source.name) or source
    txn.put(current.with_status(**facts).with_report(report, txn.now))


def _judge(txn: Txn, source: Source, commit: str, specs: Specs | None) -> Plan | Report:
    if not specs:
        return Report("Stalled", "Unsigned", f"{commit[:10]} is not signed by one of `signers`")
    try:
        claimant = Claimant(source.ref, source.spec.take_over)
        planned = plan.plan_apply(txn, specs, claimant, source.spec.prune)
    except Refusal as refused:
        lines = [f"{it}; fix: {it.fix}" if it.fix else str(it) for it in refused.problems]
        return Report("Stalled", "Invalid", "\n".join(lines[:MAX_PROBLEMS_KEPT]))
    if not (mass := planned.mass_deletion) or source.status.approved_revision == commit:
        return planned
    if source.status.denied_revision == commit:
        return Report("Stalled", "Denied", f"{commit[:10]} {mass}, which was denied")
    doomed = "\n".join(f"deletes {it.object.ref}" for it in planned.edits if it.action == "deleted")
    asked = txn.get(Decision, source.ref)
    if not asked or (asked.id, asked.detail) != (commit, doomed):
        question = f"Apply {commit[:10]}, which {mass}?"
        txn.put(
            Decision(
                subject=source.ref,
                id=commit,
                kind="prune",
                question=question,
                detail=doomed,
                asked_at=txn.now,
            )
        )
    advice = f"to allow it, run `yard approve {source.ref} --commit {commit[:10]}`"
    return Report("Stalled", "MassDeletion", f"{commit[:10]} {mass}; {advice}")
