import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from schemas import export
from schemas.kinds import KINDS
from tests.support.stored import read
from tests.support.yard import as_yaml, spec

EXAMPLES = sorted((Path(__file__).parents[2] / "specs").rglob("*.yaml"))
SHIPPED = {path.name: json.loads(path.read_text()) for path in export.FOLDER.iterdir()}


def accepts(name, document):
    return Draft202012Validator(SHIPPED[f"{name.lower()}.json"]).is_valid(document)


def test_the_shipped_schemas_are_current_and_valid():
    assert export.schemas() == SHIPPED, "run `make schemas`"
    for schema in SHIPPED.values():
        Draft202012Validator.check_schema(schema)


def test_the_examples_cover_every_kind_and_are_accepted():
    documents = [it for path in EXAMPLES for it in YAML(typ="safe").load_all(path)]
    assert {it["kind"] for it in documents} == set(KINDS)
    for document in documents:
        assert accepts("yard", document), document
        assert accepts(document["kind"], document)


def test_every_field_that_an_operator_writes_is_described():
    models = SHIPPED["yard.json"]["$defs"]

    def undescribed(model):
        for name, field in models[model].get("properties", {}).items():
            inner = (field.get("$ref") or field.get("items", {}).get("$ref", "")).rpartition("/")[2]
            if not (field.get("description") or models.get(inner, {}).get("description")):
                yield f"{model}.{name}"
            if inner and name != "status" and inner != model:
                yield from undescribed(inner)

    assert [field for kind in KINDS for field in undescribed(kind)] == []


@pytest.mark.parametrize(
    "document",
    [
        spec("Repo", "shop"),
        spec("Repo", "Shop", url="x"),
        spec("Repo", "shop", url="x", brnch="main"),
        spec("Repo", "shop", url="x", env={"not a name": "1"}),
        spec("Source", "ops", url="x", interval="soon"),
        spec("Crew", "c", repos=["a"], seats=[{"name": "a", "agent": "nobody"}]),
        spec("Nothing", "x"),
    ],
)
def test_an_editor_refuses_what_yard_refuses(document):
    assert read(as_yaml(document)).problems
    assert not accepts("yard", document)
