"""Applying one revision: the objects, the Source's status and the audit row commit together."""

from collections import Counter
from collections.abc import Iterator

from reconciler.gitops.revision import Revision
from reconciler.specs import plan
from reconciler.specs.load import Specs
from reconciler.specs.ownership import Claimant
from reconciler.specs.plan import Plan
from schemas.errors import Problem, Refusal
from schemas.objects import Report
from schemas.records import Decision
from schemas.source import Source
from state import audit, grants, holds, objects
from state.records import Txn
from state.store import Store

MAX_PROBLEMS_KEPT = 20

_unreadable: dict[str, tuple[str, list[Problem]]] = {}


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
    specs = _read(revision) if revision.is_trusted() else None
    if specs and not specs.problems:
        specs.problems += _self_changes(source, ref, specs)
    store.write(_deliver, source, commit, revision.describe(), specs, facts)


def _read(revision: Revision) -> Specs:
    """A commit that could not be read is not read again each interval."""
    source = revision.source
    key, problems = _unreadable.get(source.name, ("", []))
    if key == (now := f"{source.revision} {source.status.syncs_asked} {revision.commit}"):
        return Specs(problems=problems)
    if (specs := revision.specs()).problems:
        _unreadable[source.name] = now, specs.problems
    return specs


def _self_changes(source: Source, ref: str, specs: Specs) -> Iterator[Problem]:
    """A Source that pointed itself elsewhere could loop, or never see the commit that undoes it."""
    declared = specs.declared.get(source.ref)
    if not (declared and isinstance(wanted := declared.object, Source)):
        return
    moved = {
        "url": wanted.spec.url != source.spec.url,
        "path": wanted.spec.path != source.spec.path,
        "tag" if wanted.spec.tag else "branch": wanted.spec.ref not in (ref, source.spec.ref),
        "shared": source.spec.shared and not wanted.spec.shared,
    }
    for field in filter(moved.get, moved):
        fix = "make it agree with `yard get sources -o yaml`, or run `yard bootstrap --replace`"
        yield declared.problem(("spec", field), f"would change its own `{field}`", fix)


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
        grants.drop(txn, source.ref)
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
    if not (mass := planned.mass_deletion):
        return planned
    doomed = "\n".join(f"deletes {it.object.ref}" for it in planned.edits if it.action == "deleted")
    what = grants.digest(commit, doomed)
    if grant := grants.find(txn, source.ref, what, txn.now):
        denied = Report("Stalled", "Denied", f"{commit[:10]} {mass}, which {grant.by} denied")
        return planned if grant.allowed else denied
    asked = txn.get(Decision, source.ref)
    if not asked or (asked.id, asked.detail) != (commit, doomed):
        question = f"Apply {commit[:10]}, which {mass}?"
        txn.put(
            Decision(
                subject=source.ref,
                id=commit,
                what=what,
                kind="prune",
                question=question,
                detail=doomed,
                asked_at=txn.now,
            )
        )
    advice = f"to allow it, run `yard approve {source.ref} --commit {commit[:10]}`"
    return Report("Stalled", "MassDeletion", f"{commit[:10]} {mass}; {advice}")
