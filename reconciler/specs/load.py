"""Reading spec files into objects. Every problem is collected, so one run reports them all."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from reconciler.specs.places import OnDisk, Place
from schemas import yaml
from schemas.api import SpecFile
from schemas.documents import MAX_PROBLEMS, Document, read_documents
from schemas.errors import Problem, Refusal, closest
from schemas.kinds import KINDS, find_kind
from schemas.objects import FieldPath, Object
from schemas.work import Work
from state.redact import redact_tokens

API_VERSION = "yard/v1"
# What `yard get -o yaml` prints besides the spec. It is ignored, so that its output applies again.
_SET_BY_YARD = ("uid", "generation", "owner", "files", "creationTimestamp", "deletionTimestamp")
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
    """The objects that some files declare for one host."""

    host: str = ""
    declared: dict[str, Declared] = field(default_factory=dict)
    elsewhere: list[Declared] = field(default_factory=list)
    """Declared for other hosts only."""
    problems: list[Problem] = field(default_factory=list)
    broken: set[str] = field(default_factory=set)
    """Objects that were declared but are invalid. A reference to one is not a further problem."""
    _firsts: dict[tuple[str, tuple[str, ...]], Declared] = field(default_factory=dict)

    def read(self, name: str, text: str, origin: Place) -> None:
        documents = read_documents(text, name, self.problems)
        for document in (part for whole in documents for part in _unlisted(whole)):
            if len(self.problems) >= MAX_PROBLEMS:
                return
            try:
                self._add(self._declare(document, origin))
            except Refusal as invalid:
                self.problems += invalid.problems

    def require_hosts_for_work(self, shared: bool) -> None:
        """Where hosts share specs, an item that names none would run on them all."""
        everything = (*self.declared.values(), *self.elsewhere)
        if not (shared or any(it.object.metadata.hosts for it in everything)):
            return
        placed: dict[str, Declared] = {}
        for it in everything:
            hosts = it.object.metadata.hosts
            if not isinstance(it.object, Work):
                continue
            if len(hosts) != 1 or set(hosts[0]) & set("*?["):
                cause = "is in specs that several hosts share, and must name the one that runs it"
                fix = f"write `hosts: [{self.host}]` under its metadata"
                self.problems.append(it.problem(("metadata", "hosts"), cause, fix))
            elif placed.setdefault(it.object.ref, it) is not it:
                self.problems.append(it.problem((), "is declared for two hosts", "keep one"))

    def _add(self, declared: Declared) -> None:
        hosts = declared.object.metadata.hosts
        first = self._firsts.setdefault((declared.object.ref, hosts), declared)
        is_here = any(fnmatchcase(self.host, pattern.lower()) for pattern in hosts or ("*",))
        rival = self.declared.get(declared.object.ref) if is_here else None
        if rival and hosts and rival.object.metadata.hosts:
            first = rival
        if first is not declared:
            place = f"{first.document.file}:{first.document.line}"
            cause = f"is declared twice; the first is at {place}"
            self.problems.append(declared.problem((), cause, "keep one, or rename one"))
        elif not is_here:
            self.elsewhere.append(declared)
        elif hosts or not rival:
            # An object that names this host stands in for the one that names none.
            self.declared[declared.object.ref] = declared

    def _declare(self, document: Document, origin: Place) -> Declared:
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
            origin.used.clear()
            it = document.validate(kind, subject, origin)
            files = tuple(filter(None, (origin.file, *origin.used)))
            it = it.but(metadata=it.metadata.but(files=files))
            return _without_credentials(Declared(it, document))
        except Refusal:
            self.broken.add(subject)
            raise


def from_files(
    files: Iterable[SpecFile],
    host: str = "",
    shared: bool = False,
    place: Callable[[str, str], Place] = OnDisk,
) -> Specs:
    specs = Specs(host)
    for file in files:
        specs.problems += (Problem(*fault) for fault in file.get("faults", ()))
        specs.read(file["name"], file["text"], place(file["folder"], file.get("path", "")))
    specs.require_hosts_for_work(shared)
    return specs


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
                fix = "run `yard secret set NAME`, and refer to it in `env` as {secret: NAME}"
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
