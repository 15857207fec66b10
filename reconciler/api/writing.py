"""The methods that change specs. Each is one transaction."""

import json
import re
import secrets
import unicodedata

from controllers.context import Context
from reconciler.api import lookup
from reconciler.specs import load, plan
from reconciler.specs.load import Specs
from reconciler.specs.plan import Edit
from schemas.api import AddWorkRequest, Applied, ApplyRequest, DeleteRequest
from schemas.errors import Refusal, refusal
from schemas.repo import Repo
from schemas.work import Work
from state import objects
from state.records import Reader, Txn
from state.redact import redact


def diff(context: Context, request: ApplyRequest) -> Applied:
    specs = load.from_files(request["files"])
    with context.store.read() as db:
        return _told(plan.plan_apply(db, specs), with_fields=True)


def apply(context: Context, request: ApplyRequest) -> Applied:
    return _told(context.store.write(_apply, load.from_files(request["files"])))


def delete(context: Context, request: DeleteRequest) -> Applied:
    specs = load.from_files(request["files"])
    if specs.problems:
        raise Refusal(specs.problems, "Nothing was deleted.")

    def write(txn: Txn) -> list[Edit]:
        named = [lookup.existing(txn, ref) for ref in request["refs"]]
        declared = [found for ref in specs.declared if (found := objects.find(txn, ref))]
        edits = plan.plan_delete(txn, [*named, *declared])
        plan.carry_out(txn, edits, lookup.operator())
        return edits

    return _told(context.store.write(write))


def add_work(context: Context, request: AddWorkRequest) -> Applied:
    def write(txn: Txn) -> list[Edit]:
        spec = request["spec"] | {"repo": request["spec"].get("repo") or _only_repo(txn)}
        name = request["name"] or _name_for(str(spec.get("prompt", "")))
        document = {"apiVersion": load.API_VERSION, "kind": "Work", "metadata": {"name": name}}
        specs = Specs()
        specs.read("", json.dumps(document | {"spec": spec}, ensure_ascii=False), load.Folder("/"))
        for declared in specs.declared.values():
            if txn.get(Work, name) or objects.remembered(txn, declared.object):
                raise refusal(f"work/{name} already exists, or once did", "choose another --name")
        return _apply(txn, specs)

    return _told(context.store.write(write))


def _apply(txn: Txn, specs: Specs) -> list[Edit]:
    edits = plan.plan_apply(txn, specs)
    plan.carry_out(txn, edits, lookup.operator())
    return edits


def _told(edits: list[Edit], with_fields: bool = False) -> Applied:
    return Applied(items=[edit.outcome(with_fields) for edit in edits])


def _only_repo(db: Reader) -> str:
    repos = db.keys(Repo, "1 LIMIT 10")
    if not repos:
        raise refusal("there is no Repo to work on", "apply one first")
    if len(repos) > 1:
        raise refusal("there is more than one Repo", f"pass --repo, such as {', '.join(repos)}")
    return repos[0]


def _name_for(prompt: str) -> str:
    plain = unicodedata.normalize("NFKD", redact(prompt[:500])).encode("ascii", "ignore").decode()
    words = "-".join(re.findall(r"[a-z0-9]+", plain.lower())[:5])[:40].strip("-")
    return f"{words or 'work'}-{secrets.token_hex(3)}"
