"""Field-level differences between two objects, after defaulting."""

from collections.abc import Iterator

from pydantic import JsonValue

from schemas.api import FieldChange
from schemas.objects import Object


def differences(before: Object | None, after: Object | None) -> list[FieldChange]:
    old, new = (it.declared() if it else None for it in (before, after))
    owners = [it.metadata.owner for it in (before, after) if it and it.metadata.owner]
    taken = _compare(".metadata.owner", owners[0], owners[-1]) if owners else ()
    return [*taken, *_compare("", old, new)]


def _compare(path: str, old: JsonValue, new: JsonValue) -> Iterator[FieldChange]:
    old_parts, new_parts = _parts(old), _parts(new)
    if old == new or (
        old in (None, [], {}, "") and new in (None, [], {}, "") and path.count(".") < 3
    ):
        return
    if old_parts is None or new_parts is None:
        yield FieldChange(path=path.removeprefix("."), before=old, after=new)
        return
    for part in old_parts | new_parts:
        yield from _compare(path + part, old_parts.get(part), new_parts.get(part))
    kept_old, kept_new = (
        [p for p in a if p in b] for a, b in ((old_parts, new_parts), (new_parts, old_parts))
    )
    if isinstance(old, list) and kept_old != kept_new:
        names = ([part[1:-1] for part in order] for order in (kept_old, kept_new))
        yield FieldChange(path=f"{path[1:]} (order)", before=next(names), after=next(names))


def _parts(value: JsonValue) -> dict[str, JsonValue] | None:
    """Entries that have names are matched by name, so that adding one does not shift the rest."""
    if value is None:
        return {}
    if isinstance(value, dict):
        return {f".{key}": item for key, item in value.items()}
    if not isinstance(value, list):
        return None
    named = {
        f"[{item['name']}]": item for item in value if isinstance(item, dict) and "name" in item
    }
    return {**named} if len(named) == len(value) else None
