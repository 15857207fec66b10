"""The methods that list objects, once or as they change."""

import json
from collections.abc import Iterator

from controllers.context import Context
from reconciler.api import lookup
from reconciler.api.selecting import selector
from schemas.api import Happening, Happenings, ListRequest, Objects, Table, WatchRequest
from schemas.objects import Object
from schemas.work import Work
from state import objects
from state.records import Reader


def list_objects(context: Context, request: ListRequest) -> Objects:
    selects = selector(request.get("selector"))
    with context.store.read() as db:
        found = map(json.loads, _bodies(db, request))
        return Objects(items=[it for it in found if selects(it["metadata"]["labels"])])


def table(context: Context, request: ListRequest) -> Table:
    kind, selects = lookup.kind_of(request["kind"]), selector(request.get("selector"))
    with context.store.read() as db:
        found, now = map(kind.model_validate_json, _bodies(db, request)), context.now()
        return Table(rows=[row(it, now) for it in found if selects(it.metadata.labels)])


def watch(context: Context, request: WatchRequest) -> Happenings:
    """Level-triggered: several changes to one object between two replies arrive as the last."""
    kind, selects = lookup.kind_of(request["kind"]), selector(request.get("selector"))
    with context.store.read() as db:
        seq, changes = db.version, objects.changed_since(db, kind, request["since"])
    items = [
        Happening(
            selected=selects(it.metadata.labels),
            type=type,
            seq=version,
            object=it.model_dump(mode="json", exclude_none=True),
            row=row(it, context.now()),
        )
        for version, type, it in changes
        if it.name in (request["names"] or [it.name])
    ]
    return Happenings(items=items, seq=seq, final=bool(changes) or request["since"] is None)


def _bodies(db: Reader, request: ListRequest) -> Iterator[str]:
    kind = lookup.kind_of(request["kind"])
    if request["names"]:
        found = (lookup.existing(db, f"{request['kind']}/{name}") for name in request["names"])
        return (it.model_dump_json(exclude_none=True) for it in found)
    return objects.bodies(db, kind)


def row(it: Object, now: float) -> dict[str, str]:
    ready = it.condition("Ready")
    current = ready if ready and ready.observed_generation == it.metadata.generation else None
    return {
        "name": it.name,
        **({} if isinstance(it, Work) else {"ready": current.status if current else "Unknown"}),
        **it.columns(),
        "reason": "Terminating" if it.deleting else current.reason if current else "",
        "age": _age(now - it.metadata.creation_timestamp),
        "message": current.message if current else "",
    }


def _age(seconds: float) -> str:
    units = ((86400, "d"), (3600, "h"), (60, "m"))
    size, unit = next(((size, unit) for size, unit in units if seconds >= 2 * size), (1, "s"))
    return f"{max(0, int(seconds / size))}{unit}"
