"""Help with the specs themselves, read from the same JSON Schemas that editors get."""

import json
import textwrap
from pathlib import Path

import click

import schemas
from reconciler.cli import output
from schemas.api import Json
from schemas.errors import closest, refusal

_FOLDER = Path(schemas.__file__).with_name("json")
_TYPES = {
    "string": "text",
    "integer": "whole number",
    "boolean": "true or false",
    "object": "mapping",
}


@click.command()
@click.argument("path", required=False, metavar="[KIND[.FIELD]...]")
@output.formats()
def explain(path: str | None, format: str) -> None:
    """Say what a kind or a field means. For the state of an object, see `describe` and `why`.

    \b
    Example:
      yard explain crew.spec.seats
    """
    if path:
        word, *steps = path.split(".")
        root = _load(word)
        trail, node = [root["title"].lower()], root
    else:
        root = _load("yard")
        kinds = {name: root["$defs"][name] for name in root["properties"]["kind"]["enum"]}
        trail, node, steps = ["kinds"], {"type": "object", "properties": kinds}, []
    for step in steps:
        fields = _fields(root, node)
        name = _choose(step.partition("[")[0], list(fields), f"{'.'.join(trail)} has no field")
        trail, node = [*trail, name], fields[name]
    about = _about(root, node) | {"path": ".".join(trail)}
    required = _within(root, node).get("required", ())
    about["fields"] = [
        _about(root, field) | {"name": name, "required": name in required}
        for name, field in _fields(root, node).items()
    ]
    if format == "json":
        output.show_json(about)
    else:
        _show(about)


@click.command()
@click.argument("kind", default="yard")
@click.option("--path", "as_path", is_flag=True, help="Print where the file is instead.")
@output.formats()
def schema(kind: str, as_path: bool, format: str) -> None:
    """Print the JSON Schema of a kind, or of all, for an editor to complete and check specs with.

    \b
    Example:
      yard schema > yard.schema.json
    """
    if as_path:
        output.show(str(_file(kind)))
    else:
        click.echo(_file(kind).read_text(), nl=False)


def _file(word: str) -> Path:
    names = sorted(path.stem for path in _FOLDER.glob("*.json"))
    forms = word.lower(), word.lower().removesuffix("s"), word.lower().removesuffix("ies") + "y"
    name = next((form for form in forms if form in names), word)
    return _FOLDER / f"{_choose(name, names, 'there is no kind')}.json"


def _load(word: str) -> Json:
    loaded: Json = json.loads(_file(word).read_bytes())
    return loaded


def _choose(word: str, choices: list[str], complaint: str) -> str:
    if found := next((choice for choice in choices if choice.lower() == word.lower()), None):
        return found
    meant = closest(word, choices)
    fix = f'did you mean "{meant}"?' if meant else choices and f"use one of {', '.join(choices)}"
    raise refusal(f'{complaint} "{word}"', fix or "")


def _resolved(root: Json, node: Json) -> Json:
    return root["$defs"][node["$ref"].rpartition("/")[2]] | node if "$ref" in node else node


def _within(root: Json, node: Json) -> Json:
    node = _resolved(root, node)
    return _resolved(root, node.get("items", node))


def _fields(root: Json, node: Json) -> dict[str, Json]:
    return dict(_within(root, node).get("properties", {}))


def _type(root: Json, node: Json) -> str:
    node = _resolved(root, node)
    if choices := node.get("enum") or ("const" in node and [node["const"]]):
        return " | ".join(choices)
    if "items" in node:
        return f"list of {_type(root, node['items'])}"
    type = node.get("type", "string")
    return _TYPES.get(type, type) if isinstance(type, str) else "text"


def _about(root: Json, node: Json) -> Json:
    node = _resolved(root, node)
    about = {
        "type": _type(root, node),
        "description": " ".join(node.get("description", "").split()),
    }
    return about | (
        {"default": node["default"]} if node.get("default") not in (None, "", [], {}) else {}
    )


def _show(about: Json) -> None:
    def entry(name: str, it: Json, indent: str) -> None:
        default = f", default {json.dumps(it['default'])}" if "default" in it else ""
        facts = f"{it['type']}{', required' if it.get('required') else ''}{default}"
        click.echo(
            f"{indent}{output.styled(name, bold=True)}  {output.styled(f'({facts})', dim=True)}"
        )
        if it["description"]:
            output.show(textwrap.indent(textwrap.fill(it["description"], 90), f"{indent}  "))

    entry(about["path"], about, "")
    for field in about["fields"]:
        output.show()
        entry(field["name"], field, "  ")
