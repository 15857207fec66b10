"""A bare copy of a repository that only the daemon writes. Everything trusted is read from here."""

import io
import shutil
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from controllers.host.git import Git, GitError, failure
from controllers.host.spawn import OnStart

QUERY_TIMEOUT_SECONDS = 60
TRANSFER_TIMEOUT_SECONDS = 3600
MAX_PACKS = 50
MAX_LOOSE_OBJECTS = 6700


class NoSuchRef(GitError):
    pass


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
            raise NoSuchRef(f"{url} has no {ref}")
        raise GitError(f"{url} has no commits, or its HEAD is on no branch; set `branch`")

    def follow(self, url: str, ref: str | None, last: str | None, have: str | None) -> Tip:
        """Bring a remote's ref here, unless it is still at the commit that we `have`.

        With no `ref`, the remote's HEAD is followed, but only the first time and then `last` for as
        long as it exists: in someone's checkout, HEAD moves whenever they switch branch.
        """
        have = have if self.path.exists() else None
        try:
            tip = self.ask(url, ref or last)
        except NoSuchRef:
            if ref or not last:
                raise
            tip = self.ask(url, None)
        return tip if (tip.commit, tip.ref) == (have, last) else self._fetch(url, tip.ref)

    def _fetch(self, url: str, ref: str) -> Tip:
        options = (
            "--quiet",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--update-shallow",
        )
        self.git("fetch", *options, "--", url, f"+{ref}:{ref}", timeout=TRANSFER_TIMEOUT_SECONDS)
        if ref.startswith("refs/heads/"):
            self.git("symbolic-ref", "HEAD", ref)
        return Tip(ref, self.git("rev-parse", f"{ref}^{{commit}}"))

    def is_untidy(self) -> bool:
        """By the measures of `git gc --auto`, which looks at one folder of the 256."""
        packs, loose = self.path.glob("objects/pack/*.pack"), self.path.glob("objects/17/*")
        return len(list(packs)) > MAX_PACKS or len(list(loose)) > MAX_LOOSE_OBJECTS // 256

    def tidy(self) -> str:
        """Nothing is ever pruned: a clone may be borrowing what no ref here reaches."""
        self.git("repack", "-adq", "--keep-unreachable", timeout=TRANSFER_TIMEOUT_SECONDS)
        return ""

    def read(self, commit: str, path: str) -> str | None:
        """A file's text, following links within the tree."""
        [content] = self.read_all(commit, [path])
        return None if content is None else content.decode(errors="replace")

    def read_all(self, commit: str, paths: Sequence[str]) -> list[bytes | None]:
        """None for a path that is not a file, or that a link takes out of the tree."""
        query = "".join(f"{commit}:{path}\0" for path in paths)
        done = self.git.attempt("cat-file", "--batch", "-z", "--follow-symlinks", stdin=query)
        if done.code:
            raise failure("cat-file", done)
        answers, contents = io.BytesIO(done.raw), []
        for _ in paths:
            header = answers.readline().split()
            body = answers.read(int(header[-1]) + 1)[:-1] if header[-1].isdigit() else None
            contents.append(body if header[1:2] == [b"blob"] else None)
        return contents

    def files(self, commit: str) -> list[str]:
        return self.git.fields("ls-tree", "-r", "-z", "--name-only", commit)

    def links(self, commit: str) -> dict[str, str]:
        """Each symbolic link, and its target."""
        rows = (row.split("\t", 1) for row in self.git.fields("ls-tree", "-r", "-z", commit))
        blobs = {path: about.split()[2] for about, path in rows if about.startswith("120000")}
        return {
            path: _immutable(self.path, "cat-file", "blob", blob) for path, blob in blobs.items()
        }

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
