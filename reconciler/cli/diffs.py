"""Showing a plan."""

import json
from collections.abc import Iterator
from difflib import unified_diff

from reconciler.cli import output
from schemas.api import Applied, FieldChange, Outcome

_COLOURS = {"created": "green", "configured": "yellow", "deleted": "red"}


def headline(item: Outcome) -> str:
    notes = f" ({'; '.join(item['notes'])})" if item["notes"] else ""
    return f"{item['ref']} {item['action']}{notes}"


def show(planned: Applied) -> None:
    changed = [item for item in planned["items"] if item["action"] != "unchanged"]
    for item in changed:
        output.show(headline(item), fg=_COLOURS[item["action"]], bold=True)
        if item["fields"]:
            output.show_patch((line for field in item["fields"] for line in _lines(field)), "  ")
    if not changed:
        output.say("No differences.")


def _lines(field: FieldChange) -> Iterator[str]:
    before, after = field["before"], field["after"]
    if any(isinstance(side, str) and "\n" in side for side in (before, after)):
        yield f"@ {field['path']}:"
        old, new = (str(side).split("\n") if side else [] for side in (before, after))
        hunks = list(unified_diff(old, new, lineterm="", n=2))[3:]
        yield from (f"{line[0]}   {'…' if line[0] == '@' else line[1:]}" for line in hunks)
        return
    for sign, value in (("-", before), ("+", after)):
        if value is not None:
            text = (
                value if value and isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            )
            yield f"{sign} {field['path']}: {text}"
