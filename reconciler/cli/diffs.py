"""Showing a diff, for a terminal or for a pull request."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from difflib import unified_diff

from reconciler.cli import output
from schemas.api import Diff, FieldChange, Outcome

# A comment on GitHub holds 65,536 characters.
MAX_MARKDOWN_FIELD_CHARACTERS = 40_000
MAX_MARKDOWN_LIST_CHARACTERS = 10_000
_COLOURS = {"created": "green", "configured": "yellow", "deleted": "red"}
_DRIFT = "Drift (the host differs from the stored specs; apply does not change this)"


def headline(item: Outcome) -> str:
    notes = f" ({'; '.join(item['notes'])})" if item["notes"] else ""
    return f"{item['ref']} {item['action']}{notes}"


def changed(diff: Diff) -> list[Outcome]:
    return [item for item in diff["items"] if item["action"] != "unchanged"]


def show(diff: Diff) -> None:
    for item in changed(diff):
        output.show(_title(item), fg=_COLOURS[item["action"]], bold=True)
        if item["fields"]:
            output.show_patch(_patch(item), "  ")
    if diff["consequences"]:
        output.show("\nConsequences", bold=True)
        for it in diff["consequences"]:
            output.show(f"  {it['ref']}: {it['text']}", fg="red" if it["loosens"] else None)
    if diff["drift"]:
        output.show(f"\n{_DRIFT}", bold=True)
        output.show(output.indented("\n".join(_drift(diff)), 2))
    digest = diff["digest"] and f" Digest: {diff['digest']}"
    if changed(diff):
        output.show(f"\n{_summary(diff)}.{digest}")
    else:
        output.say(f"No differences.{digest}")


def show_markdown(diff: Diff) -> None:
    """Whatever comes from a spec stays inside a fence, so it can be no link, mention or markup."""
    parts = [f"### yard diff: {_summary(diff) if changed(diff) else 'no differences'}"]
    if diff["consequences"]:
        lines = [
            f"{'!' if it['loosens'] else ' '} {it['ref']}: {it['text']}"
            for it in diff["consequences"]
        ]
        parts += [
            "**Consequences**",
            _fenced(sorted(lines, key=lambda line: line[0] != "!"), MAX_MARKDOWN_LIST_CHARACTERS),
        ]
    if changed(diff):
        lines = [
            line for item in changed(diff) for line in (f"@@ {_title(item)} @@", *_patch(item))
        ]
        parts += ["**Changes**", _fenced(lines, MAX_MARKDOWN_FIELD_CHARACTERS)]
    if diff["drift"]:
        parts += [f"**{_DRIFT}**", _fenced(list(_drift(diff)), MAX_MARKDOWN_LIST_CHARACTERS)]
    if diff["digest"]:
        parts.append(f"To apply exactly this, pass `--expect {diff['digest']}`.")
    output.show("\n\n".join(parts))


def _title(item: Outcome) -> str:
    return headline(item) + (" (pruned)" if item["action"] == "deleted" else "")


def _summary(diff: Diff) -> str:
    counts = Counter(item["action"] for item in diff["items"])
    return ", ".join(f"{count} {action}" for action, count in counts.items())


def _drift(diff: Diff) -> Iterator[str]:
    for it in diff["drift"]:
        yield f"{it['ref']}: {it['reason']}" + (f": {it['message']}" if it["message"] else "")


def _fenced(lines: list[str], limit: int) -> str:
    text = output.plain("\n".join(lines))
    if len(text) > limit:
        text = text[:limit].rpartition("\n")[0] + "\n… cut short; run `yard diff` to see it all"
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`+", text)), 0)
    return f"{fence}diff\n{text}\n{fence}"


def _patch(item: Outcome) -> Iterator[str]:
    return (line for field in item["fields"] for line in _lines(field))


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
