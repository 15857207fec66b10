"""Gathering evidence about a change. Nothing here is read from a seat's clone."""

import re
from functools import lru_cache

from controllers.context import Context
from controllers.host import checks
from controllers.host.mirror import Mirror
from controllers.work import protection
from controllers.work.verdict import Evidence, Refused, Unverifiable
from schemas.errors import Refusal
from schemas.records import Change, Job
from schemas.repo import CHECKS_FILE, Check, Repo
from state import redact, requests
from state.work import APPROVAL, NO_CHECKS

# The last line of a conflict that yard's own merge left for the author.
_CONFLICT_MARKER = "^>>>>>>> [0-9a-f]{7,}( |$)"


def gather(
    context: Context, repo: Repo, tip: str, change: Change, started_from: str | None
) -> Evidence | Refused | Unverifiable:
    mirror, head = context.mirror(repo.name), change.head
    base = mirror.merge_base(tip, head)
    if (
        started_from
        and mirror.contains(head, started_from)
        and not mirror.contains(tip, started_from)
    ):
        base = started_from  # The base has dropped it since. The train will see to that.
    if not base:
        failure = f"The work shares no history with {repo.status.branch}; redo it on top of {tip}."
        return Refused("UnrelatedHistory", failure)
    if marked := mirror.changed(base, head, f"-G{_CONFLICT_MARKER}"):
        return Refused("Conflict", f"Conflict markers remain in {', '.join(marked[:10])}.")
    if nested := _stray_repositories(mirror, base, head):
        failure = (
            f"{', '.join(nested)} is a git repository of its own, so its files would not land."
        )
        return Refused("NestedRepository", f"{failure}\nRemove it, or its .git and add it anew.")
    try:
        of_base = checks.declared(repo, mirror, base) or checks.declared(repo, mirror, tip)
    except Refusal as broken:
        return Unverifiable(NO_CHECKS, str(broken))
    if not of_base:
        return Unverifiable(
            NO_CHECKS, f"{repo.ref} has no checks; add `checks` to it, or {CHECKS_FILE}"
        )
    changed = mirror.changed(base, head)
    try:
        of_head = checks.declared(repo, mirror, head) if CHECKS_FILE in changed else of_base
    except Refusal as broken:
        return Refused("BadChecks", f"The check declaration cannot be read: {broken}")
    if not of_head:
        return Refused("BadChecks", f"The change leaves no checks; put {CHECKS_FILE} back.")

    tenant = context.tenant(repo.ref, repo.name, change.policy)

    def run(commit: str, declared: tuple[Check, ...]) -> Job:
        wanted = checks.relevant(declared, changed)
        return context.checker.ensure(
            tenant, repo, commit, wanted, base, pool=f"verify/{repo.name}"
        )

    concerns, with_base_tests = _guard(mirror, base, head, repo.spec.protected, of_base)
    own = run(head, of_head)
    guarded = run(with_base_tests, of_base) if own.state == "passed" else None
    if (last := guarded or own).state == "failed":
        with context.store.read() as db:
            wanted = [it for it in requests.about(db, repo.ref) if it.what in last.output]
        if wanted:
            return Unverifiable(
                APPROVAL, f"run `yard approve {wanted[0].subject}`: {wanted[0].question}"
            )
    return Evidence(base, not changed, concerns, own, guarded, tenant.isolation)


@lru_cache(maxsize=128)
def _stray_repositories(mirror: Mirror, base: str, head: str) -> list[str]:
    raw = mirror.git.fields("diff-tree", "-r", "-z", "--no-renames", "--diff-filter=AT", base, head)
    links = [
        path for row, path in zip(raw[::2], raw[1::2], strict=True) if row.split()[1] == "160000"
    ]
    return [
        path for path in links if f"path = {path}\n" not in (mirror.read(head, ".gitmodules") or "")
    ]


@lru_cache(maxsize=128)
def _guard(
    mirror: Mirror, base: str, head: str, protected: tuple[str, ...], declared: tuple[Check, ...]
) -> tuple[tuple[str, ...], str]:
    """The concerns about a change, and a commit of it that has the base's tests."""
    review = protection.review(
        mirror.changed(base, head),
        mirror.files(base),
        lambda path: (mirror.read(base, path), mirror.read(head, path)),
        protected,
        declared,
    )
    concerns = (*review.concerns, *_credentials(mirror, base, head))
    if not review.from_base:
        return concerns, head
    tree = mirror.restoring(head, base, review.from_base)
    return concerns, mirror.commit(tree, (head,), "Take the tests from the base", when=0)


def _credentials(mirror: Mirror, base: str, head: str) -> list[str]:
    """Every commit is pushed, so one that a later commit took back counts too."""
    options = (
        "--patch",
        "--cc",
        "--text",
        "--unified=0",
        "--no-ext-diff",
        "--no-textconv",
        "--dst-prefix=b/",
    )
    log = mirror.git(
        "log", *options, "--format=%n+++ b/a commit message%n%w(0,1,1)%B", f"{base}..{head}"
    )
    _, *parts = re.split(r"(?m)^\+\+\+ \"?b/(.*)$", log)
    places = []
    for place, section in zip(parts[::2], parts[1::2], strict=True):
        added = "\n".join(line[1:] for line in section.split("\n") if line.startswith(("+", " ")))
        if redact.has_credential(added):
            places.append(place.strip())
    return [f"{place}: adds what looks like a credential" for place in dict.fromkeys(places)]
