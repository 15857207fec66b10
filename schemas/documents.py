"""From YAML to models, with every fault told by file, line, cause and fix."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from schemas import yaml
from schemas.base import NAME_PATTERN
from schemas.errors import Problem, Refusal, closest
from schemas.objects import FieldPath
from schemas.origin import Origin

M = TypeVar("M", bound=BaseModel)

MAX_PROBLEMS = 1000

_WANTED = {
    "string_type": "text",
    "tuple_type": "a list",
    "dict_type": "a mapping",
    "model_type": "a mapping",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}
_PATTERNS = {
    NAME_PATTERN: "must be lower-case letters and digits, joined by -, _ or .",
    r"\S": "must not be empty",
}


@dataclass(frozen=True)
class Document:
    file: str
    line: int
    value: yaml.Value

    def problem(self, path: FieldPath, cause: str, fix: str) -> Problem:
        return Problem(cause, fix, self.file, yaml.line_of(self.value, path, self.line))

    def validate(self, model: type[M], subject: str, origin: Origin | None = None) -> M:
        """Raises Refusal."""
        errors = list(_blank_unknowns(model, self.value, ()))
        try:
            valid = model.model_validate(self.value, context=origin, by_alias=True, by_name=False)
        except ValidationError as invalid:
            errors += invalid.errors(include_url=False)[:MAX_PROBLEMS]
        if errors:
            raise Refusal(
                self._explain(model, subject, it) for it in _without_echoes(model, errors)
            )
        return valid

    def _explain(self, model: type[BaseModel], subject: str, error: ErrorDetails) -> Problem:
        path = tuple(step for step in error["loc"] if step != "[key]")
        field, context = dotted(path), error.get("ctx", {})
        fix = f"see `yard explain {dotted((model.__name__.lower(), *_names(path)))}`"
        match error["type"]:
            case "extra_forbidden":
                cause = f'has the unknown field "{field}"'
                known = ", ".join(_fields_at(model, path[:-1]))
                meant = _meant(model, path)
                fix = f'did you mean "{meant}"?' if meant else f"remove it; the fields are {known}"
            case "missing":
                cause, fix = f'needs the field "{field}"', f'add "{path[-1]}"'
            case "literal_error":
                cause = f"{field} is {error['input']!r:.60}, but must be {context['expected']}"
                if meant := closest(str(error["input"]), context["expected"].split("'")[1::2]):
                    fix = f'did you mean "{meant}"?'
            case "value_error":
                cause = f"{field} {context['error']}".strip()
            case "string_pattern_mismatch":
                rule = _PATTERNS.get(context["pattern"], f"must match {context['pattern']}")
                cause = f"{field} is {error['input']!r:.60}, but {rule}"
            case kind if kind in _WANTED:
                cause = f"{field} must be {_WANTED[kind]}".strip()
                if kind == "string_type" and isinstance(error["input"], dict):
                    fix = 'quote it: text that holds ": " is otherwise read as a mapping'
            case _:
                cause = f"{field}: {error['msg'].replace('Tuple', 'List').lower()}"
        return self.problem(path, f"{subject} {cause}", fix)


def read_documents(text: str, file: str, problems: list[Problem]) -> Iterator[Document]:
    return (Document(file, line, value) for line, value in yaml.documents(text, file, problems))


def read_model(model: type[M], text: str, file: str, list_field: str) -> M:
    """A file of one document, where a bare list stands for `list_field`. Raises Refusal."""
    problems: list[Problem] = []
    first, *more = list(read_documents(text, file, problems)) or [
        Document(file, 1, yaml.Sequence())
    ]
    problems += [extra.problem((), "holds more than one document", "keep one") for extra in more]
    if problems:
        raise Refusal(problems)
    if isinstance(first.value, yaml.Sequence):
        fields = yaml.Mapping({list_field: first.value})
        fields.lines = {list_field: first.line}
        first = Document(file, first.line, fields)
    return first.validate(model, file)


def dotted(path: FieldPath) -> str:
    return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in path).removeprefix(".")


def _names(path: FieldPath) -> list[str]:
    return [step for step in path if isinstance(step, str)]


def _blank_unknowns(
    model: type[BaseModel], value: yaml.Value, path: FieldPath
) -> Iterator[ErrorDetails]:
    """A field with no value is dropped before the model sees it, even if it is misspelt."""
    if isinstance(value, yaml.Mapping):
        for name in value.lines.keys() - value.keys() - {"status"}:
            if (known := _fields_at(model, path)) and name not in known and path != ("metadata",):
                yield ErrorDetails(type="extra_forbidden", loc=(*path, name), msg="", input=None)
    if isinstance(value, yaml.Mapping | yaml.Sequence):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(inner, str):
                yield from _blank_unknowns(model, inner, (*path, step))


def _without_echoes(model: type[BaseModel], errors: list[ErrorDetails]) -> list[ErrorDetails]:
    """One mistake is one problem: a misspelt field is not also a missing one."""
    misspelt = {
        (*error["loc"][:-1], _meant(model, error["loc"]))
        for error in errors
        if error["type"] == "extra_forbidden"
    }
    parents = {error["loc"][:-1] for error in errors}
    echoes: dict[str, Collection[object]] = {"missing": misspelt, "too_short": parents}
    return [error for error in errors if error["loc"] not in echoes.get(error["type"], ())]


def _meant(model: type[BaseModel], path: FieldPath) -> str | None:
    return closest(str(path[-1]), _fields_at(model, path[:-1]))


def _fields_at(model: type[BaseModel], path: FieldPath) -> list[str]:
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    if not (names := _names(path)):
        return list(fields)
    inner = _model_within(fields[names[0]].annotation) if names[0] in fields else None
    return _fields_at(inner, tuple(names[1:])) if inner else []


def _model_within(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_within, get_args(annotation))), None)
