"""Setting `replicas` in a spec file. The text is spliced where the parser says the value is,
because loading and dumping it, even with comments kept, would reflow what the operator wrote.
"""

import codecs
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from reconciler.specs import load
from schemas.api import SpecFile
from schemas.crew import Crew
from schemas.errors import Refusal, closest, refusal

Splice = tuple[int, int, str]


def scale(files: list[SpecFile], crew: str, wanted: Mapping[str, int]) -> str:
    """Returns the name of the file that was edited."""
    holders = [(file, found) for file in files for found in _crews(file) if found.name == crew]
    if not holders:
        raise refusal(f"the files do not declare crew/{crew}", "give -f the file that does")
    if len(holders) > 1:
        raise refusal(
            f"crew/{crew} is declared more than once", "give -f one file, or edit it by hand"
        )
    [(file, before)] = holders
    names = [group.name for group in before.spec.seats]
    for name in wanted.keys() - names:
        raise refusal(
            f'crew/{crew} has no seat "{name}"', f"use {closest(name, names) or ', '.join(names)}"
        )
    text = file["text"]
    for start, end, replacement in sorted(_splices(text, crew, wanted), reverse=True):
        text = text[:start] + replacement + text[end:]

    # An anchor can carry an edit to places that it was not meant for, so the result is read back.
    groups = tuple(g.but(replicas=wanted.get(g.name, g.replicas)) for g in before.spec.seats)
    meant = [it.spec.but(seats=groups) if it.name == crew else it.spec for it in _crews(file)]
    if [it.spec for it in _crews({**file, "text": text})] != meant:
        raise refusal(f"crew/{crew} shares those seats through an anchor", "edit it by hand")
    _replace(Path(file["name"]).resolve(), text)
    return file["name"]


def _crews(file: SpecFile) -> list[Crew]:
    specs = load.from_files([file])
    if specs.problems:
        raise Refusal(specs.problems, "Nothing was changed.")
    found = (it.object for it in (*specs.declared.values(), *specs.elsewhere))
    return [it for it in found if isinstance(it, Crew)]


def _splices(text: str, crew: str, wanted: Mapping[str, int]) -> Iterator[Splice]:
    for document in YAML(typ="safe", pure=True).compose_all(text):
        if (_text(document, "kind").lower(), _text(_at(document, "metadata"), "name")) != (
            "crew",
            crew,
        ):
            continue
        seats = _at(_at(document, "spec"), "seats")
        for group in seats.value if isinstance(seats, SequenceNode) else ():
            if (count := wanted.get(_text(group, "name"))) is not None:
                yield _splice(text, group, count)


def _splice(text: str, group: MappingNode, count: int) -> Splice:
    name, replicas = _at(group, "name"), _at(group, "replicas")
    assert name
    if replicas:
        return (
            replicas.start_mark.index,
            replicas.end_mark.index,
            f"{'' if replicas.value else ' '}{count}",
        )
    at = name.end_mark.index
    if group.flow_style:
        return at, at, f", replicas: {count}"
    line = text[at:].partition("\n")[0]
    newline = "\r\n" if "\r\n" in text else "\n"
    at += len(line.removesuffix("\r"))
    return at, at, f"{newline}{' ' * group.value[0][0].start_mark.column}replicas: {count}"


def _at(node: Node | None, key: str) -> Node | None:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next((value for name, value in pairs if name.value == key), None)


def _text(node: Node | None, key: str) -> str:
    return str(found.value) if isinstance(found := _at(node, key), ScalarNode) else ""


def _replace(path: Path, text: str) -> None:
    """In one step, so that `apply --watch` never sees half of it."""
    mark = codecs.BOM_UTF8 if path.read_bytes().startswith(codecs.BOM_UTF8) else b""
    draft = path.with_name(f".{path.name}.scaling")
    draft.write_bytes(mark + text.encode())
    shutil.copymode(path, draft)
    draft.replace(path)
