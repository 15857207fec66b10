"""The methods that change specs, and those that show what a change would do."""

import json
import re
import secrets
import unicodedata
from dataclasses import replace
from pathlib import Path

from controllers.context import Context
from reconciler.api import lookup
from reconciler.specs import consequences, drift, force, load, plan
from reconciler.specs.load import Specs
from reconciler.specs.ownership import Claimant
from reconciler.specs.places import InRepository, OnDisk, Place
from reconciler.specs.plan import NOTHING_APPLIED, Plan
from schemas.api import AddWorkRequest, Applied, ApplyRequest, DeleteRequest, Diff, DiffRequest
from schemas.errors import Problem, Refusal, refusal
from schemas.repo import Repo
from schemas.source import Source
from schemas.work import Work
from state import objects
from state.records import Reader, Txn
from state.redact import redact


def validate(context: Context, request: ApplyRequest) -> Applied:
    specs = _specs(context, request)
    with context.store.read() as db:
        return _told(plan.plan_apply(db, specs, Claimant(only_looking=True)))


def dry_run(context: Context, request: ApplyRequest) -> Applied:
    specs = _specs(context, request)
    with context.store.read() as db:
        return _told(_checked(_plan(db, specs, request), request))


def diff(context: Context, request: DiffRequest) -> Diff:
    with context.store.read() as db:
        source = _source_named(db, request.get("source"))
    specs = _specs(context, request, source)
    with context.store.read() as db:
        claimant = Claimant.command_line(request.get("owner"), request.get("takeOver", False))
        claimant = Claimant(source.ref, source.spec.take_over) if source else claimant
        prune = source.spec.prune if source else request.get("prune", False)
        planned = plan.plan_apply(db, specs, replace(claimant, only_looking=True), prune)
        foreseen = consequences.of(context, db, planned)
        if mass := planned.mass_deletion:
            way = (
                "it will wait for approval" if source else f"apply needs --expect {planned.digest}"
            )
            foreseen.append({"ref": "prune", "text": f"{mass}, so {way}", "loosens": True})
        drifted = drift.of(context, db, planned)
    told = _told(planned, with_fields=True)
    # A Source takes no digest.
    told["digest"] = "" if source else told["digest"]
    return Diff(**told, consequences=foreseen, drift=drifted)


def apply(context: Context, request: ApplyRequest) -> Applied:
    specs = _specs(context, request)

    def write(txn: Txn) -> Plan:
        planned = _checked(_plan(txn, specs, request), request)
        plan.carry_out(txn, planned, lookup.operator())
        return planned

    return _told(context.store.write(write))


def delete(context: Context, request: DeleteRequest) -> Applied:
    specs = load.from_files(request["files"], context.home.host_name())
    if specs.problems:
        raise Refusal(specs.problems, "Nothing was deleted.")

    def write(txn: Txn) -> Plan:
        named = [lookup.existing(txn, ref) for ref in request["refs"]]
        declared = [found for ref in specs.declared if (found := objects.find(txn, ref))]
        planned = plan.plan_delete(txn, [*named, *declared])
        if request.get("force"):
            return force.remove_now(txn, context.home, planned, lookup.operator())
        plan.carry_out(txn, planned, lookup.operator())
        return planned

    return _told(context.store.write(write))


def add_work(context: Context, request: AddWorkRequest) -> Applied:
    def write(txn: Txn) -> Plan:
        spec = request["spec"] | {"repo": request["spec"].get("repo") or _only_repo(txn)}
        name = request["name"] or _name_for(str(spec.get("prompt", "")))
        document = {"apiVersion": load.API_VERSION, "kind": "Work", "metadata": {"name": name}}
        specs = Specs()
        specs.read("", json.dumps(document | {"spec": spec}, ensure_ascii=False), OnDisk("/"))
        for declared in specs.declared.values():
            if txn.get(Work, name) or objects.remembered(txn, declared.object):
                raise refusal(f"work/{name} already exists, or once did", "choose another --name")
        # No file declares it, so no prune may take it for a leftover.
        planned = plan.plan_apply(txn, specs, Claimant(objects.IMPLICIT))
        plan.carry_out(txn, planned, lookup.operator())
        return planned

    return _told(context.store.write(write))


def _specs(context: Context, request: ApplyRequest, source: Source | None = None) -> Specs:
    host = (request.get("host") or context.home.host_name()).lower()
    if not source:
        return load.from_files(request["files"], host)

    def place(folder: str, path: str) -> Place:
        return InRepository.previewing(
            source.spec.url, Path(path or f"{folder}/-"), context.home.programs
        )

    return load.from_files(request["files"], host, source.spec.shared, place)


def _source_named(db: Reader, name: str | None) -> Source | None:
    found = lookup.existing(db, f"source/{name.removeprefix('source/')}") if name else None
    return found if isinstance(found, Source) else None


def _plan(db: Reader, specs: Specs, request: ApplyRequest) -> Plan:
    claimant = Claimant.command_line(request.get("owner"), request.get("takeOver", False))
    return plan.plan_apply(db, specs, claimant, request.get("prune", False))


def _checked(planned: Plan, request: ApplyRequest) -> Plan:
    expected, problem = request.get("expect"), None
    if expected is not None and expected != planned.digest:
        cause = f"the specs or the stored objects have moved since digest {expected}"
        problem = Problem(cause, "run `yard diff` again, with the same options")
    elif expected is None and (mass := planned.mass_deletion):
        fix = f"if that is meant, run the same command with --expect {planned.digest}"
        problem = Problem(f"pruning {mass}", fix)
    if problem:
        raise Refusal([problem], NOTHING_APPLIED)
    return planned


def _told(planned: Plan, with_fields: bool = False) -> Applied:
    edits = planned.edits
    settled = (
        it.before.ref
        for it in edits
        if it.after and isinstance(it.before, Work) and it.before.finished
    )
    remade = (it.object.ref for it in edits if it.notes and not it.after)
    skipped = {*settled, *remade}
    return Applied(
        items=[edit.outcome(with_fields) for edit in edits],
        digest=planned.digest,
        awaited=[edit.object.ref for edit in edits if edit.object.ref not in skipped],
        files=sorted(planned.files),
    )


def _only_repo(db: Reader) -> str:
    repos = objects.recent_names(db, Repo, 10)
    if not repos:
        raise refusal("there is no Repo to work on", "apply one first")
    if len(repos) > 1:
        raise refusal("there is more than one Repo", f"pass --repo, such as {', '.join(repos)}")
    return repos[0]


def _name_for(prompt: str) -> str:
    plain = unicodedata.normalize("NFKD", redact(prompt[:500])).encode("ascii", "ignore").decode()
    words = "-".join(re.findall(r"[a-z0-9]+", plain.lower())[:5])[:40].strip("-")
    return f"{words or 'work'}-{secrets.token_hex(3)}"
