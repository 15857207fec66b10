"""YAML as plain values that remember their lines.

Every scalar but null stays text, and the models give it its type. So a branch called `no` or `1.10`
is never mistaken for a boolean or a number.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from schemas.errors import Problem

MAX_DEPTH = 32
MAX_VALUES = 100_000

_NULLS = ("", "~", "null", "Null", "NULL")
_CORE_TAGS = {
    f"tag:yaml.org,2002:{tag}"
    for tag in ["str", "int", "float", "bool", "null", "map", "seq", "merge"]
}


class Mapping(dict[str, "Value"]):
    line: int
    lines: dict[str, int]


class Sequence(list["Value"]):
    line: int
    lines: list[int]


Value: TypeAlias = Mapping | Sequence | str | None


class _Unreadable(Exception):
    """Nothing after this point in the file can be trusted."""


def documents(text: str, file: str, problems: list[Problem]) -> Iterator[tuple[int, Value]]:
    """Each document that is not blank, with its first line. Faults are added to `problems`."""
    try:
        stream = YAML(typ="safe").parse(text)
        composer = _Composer(stream, file, problems)
        for event in stream:
            if isinstance(event, events.DocumentStartEvent):
                first = next(stream)
                if (value := composer.document(first)) is not None:
                    yield _line(first), value
    except YAMLError as error:
        problems.append(_syntax_problem(error, text, file))
    except _Unreadable:
        pass


def line_of(value: Value, path: tuple[str | int, ...], default: int) -> int:
    """The line of the deepest part of `path` that was written."""
    for step in path:
        match value, step:
            case Mapping() as fields, str(name) if name in fields.lines:
                default, value = fields.lines[name], fields.get(name)
            case Sequence() as items, int(index) if index < len(items):
                default, value = items.lines[index], items[index]
            case _:
                break
    return default


class _Composer:
    """Builds documents. An alias counts as what it expands to, so a bomb stops at the limit."""

    def __init__(self, stream: Iterator[Any], file: str, problems: list[Problem]) -> None:
        self._stream = stream
        self._file = file
        self._problems = problems
        self._anchors: dict[str, tuple[Value, int, int]] = {}
        self._size = self._copied = self._deepest = 0

    def document(self, first: Any) -> Value:
        self._anchors, self._size = {}, 0
        return self.compose(first, 0)

    def compose(self, event: Any, depth: int) -> Value:
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        self._check_limits(event, depth)
        if event.ctag and event.tag not in _CORE_TAGS:
            raise self._stop(event, f"has the unknown tag {event.tag}", "quote the value")
        before, deepest, self._deepest = self._size, self._deepest, depth
        self._size += 1
        value: Value
        if isinstance(event, events.ScalarEvent):
            self._size += len(event.value) // 200
            value = self._scalar(event)
        elif isinstance(event, events.SequenceStartEvent):
            value = self._sequence(event, depth)
        else:
            value = self._mapping(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before, self._deepest - depth
        self._deepest = max(deepest, self._deepest)
        return value

    def _check_limits(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._stop(event, f"is nested more than {MAX_DEPTH} deep", "flatten it")
        if max(self._size, self._copied) > MAX_VALUES:
            raise self._stop(event, f"expands to more than {MAX_VALUES:,} values", "split it")

    def _alias(self, event: Any, depth: int) -> Value:
        if event.anchor not in self._anchors:
            fix = f"define &{event.anchor} earlier in this document, or quote the value"
            raise self._stop(event, f"uses the unknown alias *{event.anchor}", fix)
        value, size, height = self._anchors[event.anchor]
        self._size += size
        self._copied += size
        self._deepest = max(self._deepest, depth + height)
        self._check_limits(event, depth + height)
        return value

    def _scalar(self, event: Any) -> str | None:
        if "\0" in event.value:
            raise self._stop(event, "holds a NUL character", "remove it")
        is_null = not event.style and not event.ctag and event.value in _NULLS
        return None if is_null else str(event.value)

    def _sequence(self, start: Any, depth: int) -> Sequence:
        items = Sequence()
        items.line, items.lines = _line(start), []
        while not isinstance(event := next(self._stream), events.SequenceEndEvent):
            items.lines.append(_line(event))
            items.append(self.compose(event, depth + 1))
        return items

    def _mapping(self, start: Any, depth: int) -> Mapping:
        fields = Mapping()
        fields.line, fields.lines = _line(start), {}
        merged: list[Value] = []
        while not isinstance(event := next(self._stream), events.MappingEndEvent):
            key = self.compose(event, depth + 1)
            value = self.compose(next(self._stream), depth + 1)
            if not isinstance(key, str):
                raise self._stop(event, "has a key that is not text", "quote it")
            if key == "<<" and merged:
                raise self._stop(event, "has `<<` twice in one mapping", "write <<: [*a, *b]")
            if key == "<<":
                merged += value if isinstance(value, Sequence) else [value]
            elif key in fields.lines:
                cause = f'"{key}" is set twice; the first is on line {fields.lines[key]}'
                self._problems.append(Problem(cause, "keep one", self._file, _line(event)))
            else:
                fields[key], fields.lines[key] = value, _line(event)
        for source in merged:
            if not isinstance(source, Mapping):
                raise self._stop(start, "merges something that is not a mapping", "use <<: *name")
            for key in source.keys() - fields.keys():
                fields[key], fields.lines[key] = source[key], source.lines[key]
        # `env:` with nothing under it means the default.
        for key in [key for key, value in fields.items() if value is None]:
            del fields[key]
        return fields

    def _stop(self, event: Any, cause: str, fix: str) -> _Unreadable:
        self._problems.append(Problem(f"the document {cause}", fix, self._file, _line(event)))
        return _Unreadable()


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _syntax_problem(error: YAMLError, text: str, file: str) -> Problem:
    mark = getattr(error, "problem_mark", None)
    line = (
        mark.line + 1 if mark else text.encode()[: getattr(error, "position", 0)].count(b"\n") + 1
    )
    said = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be read")
    if (opened := getattr(error, "context_mark", None)) and opened.line + 1 < line:
        said = f"{said}, {getattr(error, 'context', '')} from line {opened.line + 1}"
    written = "".join(text.split("\n")[line - 1 : line])
    tabbed = "\t" in written[: len(written) - len(written.lstrip())]
    fix = "indent with spaces, not tabs" if tabbed else "check the indentation, quotes and brackets"
    return Problem(f"not valid YAML: {said}", fix, file, line)
