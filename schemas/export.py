"""Writes the JSON Schemas in schemas/json from the models: `python -m schemas.export`."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from schemas.kinds import KINDS
from schemas.repo import ChecksFile

FOLDER = Path(__file__).with_name("json")
_DIALECT = {"$schema": GenerateJsonSchema.schema_dialect}


class _ForEditors(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        """An optional field is one that is left out. `anyOf` with null only muddles completion."""
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        found = super().default_schema(schema)
        if found.get("default") is None or isinstance(schema.get("default"), BaseModel):
            found.pop("default", None)
        return found

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        found = super().dict_schema(schema)
        return found | {"additionalProperties": False} if "patternProperties" in found else found

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        found = super().model_schema(schema)
        if schema["cls"] in KINDS.values():
            found["required"] = ["apiVersion", "kind", *found["required"]]
        return found


def schemas() -> dict[str, JsonSchemaValue]:
    """By file name: one for each kind, one for any kind, and one for `.yard/checks.yaml`."""
    models = {name.lower(): kind for name, kind in KINDS.items()} | {"checks": ChecksFile}
    each = {name: it.model_json_schema(schema_generator=_ForEditors) for name, it in models.items()}
    _, shared = models_json_schema(
        [(kind, "validation") for kind in KINDS.values()], schema_generator=_ForEditors
    )
    any_kind = {
        "title": "yard",
        "description": "Any yard spec.",
        "type": "object",
        "required": ["apiVersion", "kind"],
        "properties": {"kind": {"enum": list(KINDS), "description": "What the document declares."}},
        "allOf": [
            {
                "if": {"properties": {"kind": {"const": name}}, "required": ["kind"]},
                "then": {"$ref": f"#/$defs/{name}"},
            }
            for name in KINDS
        ],
    }
    return {
        f"{name}.json": _DIALECT | it for name, it in (each | {"yard": any_kind | shared}).items()
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, exported in schemas().items():
        (FOLDER / file).write_text(json.dumps(exported, indent=2) + "\n")
