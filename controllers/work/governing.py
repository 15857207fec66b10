"""Which files of a change are specs that could govern the agents, who must not land their own."""

import posixpath
import re
from collections.abc import Iterator

from controllers.host.mirror import Mirror
from schemas.files import is_spec
from schemas.repo import Repo
from schemas.source import Source
from state import objects
from state.records import Reader


def concerns(db: Reader, mirror: Mirror, repo: Repo, base: str, head: str) -> tuple[str, ...]:
    changed = mirror.changed(base, head)
    found = {
        *_known(db, mirror, repo, base, changed),
        *_look_like_specs(mirror, base, head, changed),
    }
    return tuple(f"{path}: changes the specs that govern agents" for path in sorted(found))


def _known(db: Reader, mirror: Mirror, repo: Repo, base: str, changed: list[str]) -> Iterator[str]:
    """Files that stored specs came from, and the folders that new ones would be read from."""
    roots = [it.spec.path for it in db.all(Source) if _is_same_repository(mirror, repo, it)]
    checkout = f"{repo.spec.url.removeprefix('file://').removesuffix('/.git')}/"
    # A Source's files are named from the top of its repository, and others by their whole path.
    files = {
        file.removeprefix(checkout)
        for file in objects.spec_files(db)
        if file.startswith(checkout) or (roots and not file.startswith("/"))
    }
    links = mirror.links(base) if files else {}
    files = {hop.casefold() for file in files for hop in _hops(file, links)}
    folders = {posixpath.dirname(file) for file in files if is_spec(posixpath.basename(file))}
    for path in changed:
        folded = path.casefold()
        could_be_read = is_spec(posixpath.basename(path))
        in_source = any(
            could_be_read if root == "." else f"{folded}/".startswith(f"{root.casefold()}/")
            for root in roots
        )
        beside = could_be_read and any(f and folded.startswith(f"{f}/") for f in folders)
        if folded in files or in_source or beside:
            yield path


def _hops(path: str, links: dict[str, str], depth: int = 0) -> Iterator[str]:
    """The path and, if links lie on the way, each of them and where they lead."""
    yield path
    link = next((it for it in links if f"{path}/".startswith(f"{it}/")), None)
    if link and depth < 16:
        yield link
        target = posixpath.join(posixpath.dirname(link), links[link]) + path.removeprefix(link)
        yield from _hops(posixpath.normpath(target), links, depth + 1)


def _look_like_specs(mirror: Mirror, base: str, head: str, changed: list[str]) -> Iterator[str]:
    """Another host may pull them, or someone may apply them tomorrow."""
    candidates = [path for path in changed if is_spec(posixpath.basename(path))]
    for commit in (base, head) if candidates else ():
        for path, content in zip(candidates, mirror.read_all(commit, candidates), strict=True):
            if content and b"yard/v1" in content:
                yield path


def _is_same_repository(mirror: Mirror, repo: Repo, source: Source) -> bool:
    """One repository has many URLs, but a commit in common settles it."""

    def bare(url: str) -> str:
        return re.sub(r"^\w+://|^[^/@]+@|(/?\.git)?/*$", "", url).replace(":", "/").casefold()

    commit = source.status.applied_revision
    shares_commit = bool(commit) and not mirror.git.attempt("cat-file", "-e", commit).code
    return shares_commit or bare(bare(repo.spec.url)) == bare(bare(source.spec.url))
