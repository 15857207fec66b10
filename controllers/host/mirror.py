"""A bare copy of a repository that only the daemon writes. Everything trusted is read from here."""

import shutil
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from controllers.host.git import Git, GitError, failure
from controllers.host.spawn import OnStart

QUERY_TIMEOUT_SECONDS = 60
TRANSFER_TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class Tip:
    ref: str
    commit: str

    @property
    def name(self) -> str:
        return self.ref.split("/", 2)[2]


@dataclass(frozen=True)
class Merge:
    tree: str
    conflicts: tuple[str, ...]


@dataclass(frozen=True)
class Mirror:
    path: Path
    on_start: OnStart | None = None

    @property
    def git(self) -> Git:
        return replace(Git.trusted(self.path), on_start=self.on_start).using(GIT_DIR=str(self.path))

    def create(self) -> None:
        if not self.path.exists():
            draft = self.path.with_suffix(".new")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            Git.trusted(draft)("init", "--quiet", "--bare", "--template=")
            draft.rename(self.path)

    def ask(self, url: str, ref: str | None) -> Tip:
        """Where a remote's ref, or by default its HEAD, points now. One cheap query."""
        self.create()
        query = ("ls-remote", "--symref", "--", url, *((ref, f"{ref}^{{}}") if ref else ("HEAD",)))
        rows = [
            row.split("\t")
            for row in self.git(*query, timeout=QUERY_TIMEOUT_SECONDS).split("\n")
            if row
        ]
        commits = {name: value for value, name in rows if not value.startswith("ref: ")}
        targets = {name: value[5:] for value, name in rows if value.startswith("ref: ")}
        if ref and ref in commits:
            return Tip(ref, commits.get(f"{ref}^{{}}", commits[ref]))
        if not ref and "HEAD" in commits and "HEAD" in targets:
            return Tip(targets["HEAD"], commits["HEAD"])
        if ref:
            raise GitError(f"{url} has no {ref}")
        raise GitError(f"{url} has no commits, or its HEAD is on no branch; set `branch`")

    def fetch(self, url: str, ref: str) -> Tip:
        options = (
            "--quiet",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--update-shallow",
        )
        self.git("fetch", *options, "--", url, f"+{ref}:{ref}", timeout=TRANSFER_TIMEOUT_SECONDS)
        return Tip(ref, self.git("rev-parse", f"{ref}^{{commit}}"))

    def read(self, commit: str, path: str) -> str | None:
        """A file's text, following links within the tree."""
        answer = self.git("cat-file", "--batch", "--follow-symlinks", stdin=f"{commit}:{path}\n")
        header, _, text = answer.partition("\n")
        return text if header.split()[1:2] == ["blob"] else None

    def files(self, commit: str) -> list[str]:
        return self.git.fields("ls-tree", "-r", "-z", "--name-only", commit)

    def tree(self, commit: str) -> str:
        return _immutable(self.path, "rev-parse", f"{commit}^{{tree}}")

    def parents(self, commit: str) -> list[str]:
        return _immutable(self.path, "rev-parse", f"{commit}^@").split()

    def merge_base(self, one: str, other: str) -> str | None:
        return _immutable(self.path, "merge-base", one, other) or None

    def contains(self, tip: str, commit: str) -> bool:
        return self.merge_base(tip, commit) == commit

    def changed(self, base: str, head: str, *filters: str) -> list[str]:
        options = ("-r", "-z", "--name-only", "--no-renames", *filters)
        return _immutable(self.path, "diff-tree", *options, base, head).split("\0")[:-1]

    def restoring(self, head: str, base: str, paths: Collection[str]) -> str:
        """The tree of `head`, with these paths as `base` has them."""
        raw = self.git.fields("diff-tree", "-r", "-z", "--no-renames", head, base)
        entries = [
            f"{row.split()[1]} {row.split()[3]}\t{path}\0"
            for row, path in zip(raw[::2], raw[1::2], strict=True)
            if path in paths
        ]
        with tempfile.TemporaryDirectory(dir=self.path) as scratch:
            git = self.git.using(GIT_INDEX_FILE=f"{scratch}/index")
            git("read-tree", head)
            git("update-index", "-z", "--index-info", stdin="".join(entries))
            return git("write-tree")

    def diff(self, base: str, head: str) -> str:
        options = ("-r", "--stat", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv")
        return self.git("diff-tree", *options, base, head)

    def merge(self, ours: str, theirs: str) -> Merge:
        options = ("--write-tree", "--name-only", "--no-messages", "-z")
        tree, *conflicts = _immutable(self.path, "merge-tree", *options, ours, theirs).split("\0")
        return Merge(tree, tuple(filter(None, conflicts)))

    def commit(self, tree: str, parents: tuple[str, ...], message: str, when: float) -> str:
        """The same arguments give the same commit, so a tick can be repeated."""
        return _commit(self.path, tree, parents, message, f"@{int(when)} +0000")


# Commits never change, so these answers hold for ever, and a settled tick starts no process.


@lru_cache(maxsize=512)
def _immutable(mirror: Path, *args: str) -> str:
    done = Mirror(mirror).git.attempt(*args)
    # Exit 1 is an answer: no common ancestor, or a merge with conflicts.
    if done.code not in (0, 1) or (done.code and done.errors):
        raise failure(args[0], done)
    return done.output.removesuffix("\n")


@lru_cache(maxsize=256)
def _commit(mirror: Path, tree: str, parents: tuple[str, ...], message: str, date: str) -> str:
    git = Mirror(mirror).git.using(GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)
    return git("commit-tree", tree, *(f"-p{parent}" for parent in parents), stdin=message)
