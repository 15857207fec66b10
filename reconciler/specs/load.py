"""Reading spec files into objects. Every problem is collected, so one run reports them all."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from schemas import yaml
from schemas.api import SpecFile
from schemas.documents import Document, read_documents
from schemas.errors import Problem, Refusal, closest
from schemas.kinds import KINDS, find_kind
from schemas.objects import FieldPath, Object
from schemas.origin import MAX_PROSE_BYTES, Origin
from state.redact import redact_tokens

API_VERSION = "yard/v1"
# What `yard get -o yaml` prints besides the spec. It is ignored, so that its output applies again.
_SET_BY_YARD = ("uid", "generation", "owner", "creationTimestamp", "deletionTimestamp")
_PROSE = ("prompt", "guidance")


@dataclass(frozen=True)
class Declared:
    object: Object
    document: Document
    notes: tuple[str, ...] = ()

    def problem(self, path: FieldPath, cause: str, fix: str) -> Problem:
        return self.document.problem(path, f"{self.object.ref} {cause}", fix)


@dataclass
class Specs:
    declared: dict[str, Declared] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    broken: set[str] = field(default_factory=set)
    """Objects that were declared but are invalid. A reference to one is not a further problem."""

    def read(self, name: str, text: str, origin: Origin) -> None:
        for document in read_documents(text, name, self.problems):
            for part in _unlisted(document):
                self.add(part, origin)

    def add(self, document: Document, origin: Origin) -> None:
        try:
            declared = self._declare(document, origin)
        except Refusal as invalid:
            self.problems += invalid.problems
            return
        if first := self.declared.get(declared.object.ref):
            cause = (
                f"is declared twice; the first is at {first.document.file}:{first.document.line}"
            )
            self.problems.append(declared.problem((), cause, "keep one, or rename one"))
        else:
            self.declared[declared.object.ref] = declared

    def _declare(self, document: Document, origin: Origin) -> Declared:
        fields, kind = _typed(document)
        fields.pop("status", None)
        subject = kind.__name__
        if isinstance(metadata := fields.get("metadata"), dict):
            subject = f"{subject.lower()}/{metadata.get('name', '')!s:.70}".removesuffix("/")
            for name in _SET_BY_YARD:
                metadata.pop(name, None)
        if fields.get("apiVersion") != API_VERSION:
            cause = f"{subject} needs `apiVersion: {API_VERSION}`"
            self.problems.append(document.problem(("apiVersion",), cause, "write that line"))
        fields |= {"apiVersion": API_VERSION, "kind": kind.__name__}
        try:
            return _without_credentials(
                Declared(document.validate(kind, subject, origin), document)
            )
        except Refusal:
            self.broken.add(subject)
            raise


def from_files(files: Iterable[SpecFile]) -> Specs:
    specs = Specs()
    for file in files:
        specs.read(file["name"], file["text"], Folder(file["folder"]))
    return specs


@dataclass(frozen=True)
class Folder:
    """The origin of a spec that was read from this machine's disk."""

    path: str

    def absolute(self, path: str) -> str:
        return os.path.normpath(Path(self.path, os.path.expanduser(path)))  # noqa: PTH111

    def has(self, path: str) -> bool:
        return Path(self.absolute(path)).is_file()

    def read(self, path: str) -> str:
        if not self.has(path):
            raise ValueError(f"refers to {self.absolute(path)}, which is not a file")
        try:
            with Path(self.absolute(path)).open(encoding="utf-8-sig") as file:
                return file.read(MAX_PROSE_BYTES + 1)
        except (OSError, UnicodeDecodeError) as error:
            raise ValueError(f"refers to {path}, which cannot be read as UTF-8: {error}") from None


def _unlisted(document: Document) -> Iterator[Document]:
    """`yard get -o json` wraps several objects in `items`."""
    value = document.value
    items = value.get("items") if isinstance(value, dict) and "metadata" not in value else None
    if isinstance(items, yaml.Sequence):
        yield from (
            Document(document.file, n, it) for n, it in zip(items.lines, items, strict=True)
        )
    else:
        yield document


def _typed(document: Document) -> tuple[yaml.Mapping, type[Object]]:
    fields, kinds = document.value, f"use one of {', '.join(KINDS)}"
    if not isinstance(fields, yaml.Mapping) or not isinstance(word := fields.get("kind"), str):
        fix = "a spec has apiVersion, kind, metadata and spec; keep other YAML elsewhere"
        raise Refusal([document.problem((), "the document has no `kind`", fix)])
    if not (kind := find_kind(word)):
        fix = f'did you mean "{meant}"?' if (meant := closest(word, KINDS)) else kinds
        raise Refusal([document.problem(("kind",), f"{word!r:.60} is not a kind", fix)])
    return fields, kind


def _without_credentials(declared: Declared) -> Declared:
    """The store keeps no credential. Prose can do without one; a URL or a command would break."""
    it = declared.object
    text = it.model_dump_json(include={"metadata", "spec"})
    blanked = text.replace("\\n", " ").replace("\\t", " ")
    if redact_tokens(blanked) == blanked:
        return declared
    problems, fields = [], it.model_dump(mode="json", include={"metadata", "spec"})
    for holder, path, value in _strings(fields, ()):
        if (clean := redact_tokens(value)) != value:
            holder[path[-1]] = clean
            if path[-1] not in _PROSE:
                fix = "keep it out of the spec: have the command read it from a file"
                problems.append(declared.problem(path, "holds what looks like a credential", fix))
    if problems:
        raise Refusal(problems)
    note = "what looks like a credential was replaced by [redacted]"
    return Declared(type(it).model_validate(fields), declared.document, (note,))


def _strings(holder: Any, at: FieldPath) -> Iterator[tuple[Any, FieldPath, str]]:
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, str):
            yield holder, (*at, key), value
        elif isinstance(value, dict | list):
            yield from _strings(value, (*at, key))
