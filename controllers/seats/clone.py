"""A seat's clone of one repository. It borrows the mirror's objects, and is never trusted."""

import hashlib
import re
import shlex
import shutil
import time
from dataclasses import dataclass, replace

from controllers.context import Context
from controllers.host import checks, spawn
from controllers.host.environment import cleared, setup_script
from controllers.host.git import Git, GitError, failure
from controllers.host.jobs import Run
from controllers.host.mirror import Mirror
from controllers.host.spawn import Cell
from controllers.seats.desk import Desk
from schemas.repo import Repo, RepoSpec
from schemas.work import Work

_NEVER_COMMITTED = (
    *("__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", "*.egg-info/"),
    *("node_modules/", ".DS_Store"),
)
_NO_PUSH = "yard-lands-your-work-for-you://"


@dataclass(frozen=True)
class Clone:
    desk: Desk
    repo: str
    mirror: Mirror
    cell: Cell

    @classmethod
    def of(cls, context: Context, seat: str, repo: str, spec: RepoSpec | None = None) -> "Clone":
        desk = Desk(context.home, seat)
        env = cleared(context.operator, desk.quarters(repo), spec)
        return cls(desk, repo, context.mirror(repo), Cell(desk.clone(repo), env))

    @property
    def git(self) -> Git:
        # Without GIT_DIR, git would take a missing .git to mean some repository further up.
        return Git.confined(self.cell).using(GIT_DIR=".git", GIT_WORK_TREE=".")

    def is_ready(self, repo: Repo) -> bool:
        stamp = self.desk.setup_stamp(self.repo)
        return stamp.exists() and stamp.read_text() == _setup_hash(repo) and self.cell.cwd.is_dir()

    def is_intact(self) -> bool:
        return self.cell.cwd.is_dir() and not self.git.attempt("rev-parse", "HEAD^{tree}").code

    def prepare(self, repo: Repo, run: Run) -> str:
        """Clone if need be, and run the set-up on the base."""
        self.desk.quarters(self.repo).create()
        if self.cell.cwd.exists() and not self.is_intact():
            self.desk.park(self.repo)
        if not self.cell.cwd.exists():
            self._create()
        self._tidy()
        self.git("checkout", "--quiet", "--detach", str(repo.tip))
        if script := setup_script(repo.spec):
            try:
                checks.perform(self.cell, "The set-up", script, checks.SETUP_TIMEOUT, run)
            finally:
                self._disown_leavings()
        self.desk.setup_stamp(self.repo).write_text(_setup_hash(repo))
        return ""

    def check_out(self, work: Work, repo: Repo) -> tuple[str, ...]:
        """Put the item's branch in place, up to date with the base. Returns any conflicts."""
        tip, base = str(repo.tip), repo.status.branch
        self._tidy()
        self.git("checkout", "--quiet", "--force", "-B", work.branch, work.status.head or tip)
        refs = (f"refs/heads/{base}", f"refs/remotes/origin/{base}")
        self.git("update-ref", "--stdin", stdin="".join(f"update {ref} {tip}\n" for ref in refs))
        if not work.status.head or not self.mirror.merge_base(tip, work.status.head):
            return ()
        done = self.git.attempt("merge", "--quiet", "--ff", "-m", f"Merge {base}", tip)
        if not done.code:
            return ()
        if conflicts := self.git.fields("diff", "-z", "--name-only", "--diff-filter=U"):
            return tuple(conflicts)
        raise failure("merge", done)

    def save(self, ref: str, message: str) -> str:
        """Commit whatever is uncommitted, and copy HEAD to a ref in the mirror."""
        self._commit(message)
        self._copy_to_mirror(f"+HEAD:{ref}")
        return self.mirror.git("rev-parse", ref)

    def unsaved_commits(self) -> list[str]:
        """Commits that only this clone has: on any branch, in a stash, or left behind detached."""
        return self.git("rev-list", "--all", "--reflog", "--not", "--alternate-refs").split()

    def save_everything(self) -> str | None:
        """Returns the prefix of the mirror's refs that now hold what only the clone had."""
        self._commit("Save uncommitted files")
        if not (commits := self.unsaved_commits()):
            return None
        tips = self.git("merge-base", "--independent", *commits).split()
        prefix = f"refs/yard/saved/{self.desk.seat}"
        self._copy_to_mirror(*(f"+{tip}:{prefix}/{tip[:12]}" for tip in tips))
        return prefix

    def _create(self) -> None:
        draft = self.desk.root / "cloning"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        options = ("--quiet", "--shared", "--no-checkout", "--single-branch", "--template=")
        git = Git.confined(replace(self.cell, cwd=draft))
        git(
            "clone",
            *options,
            f"--config=remote.origin.pushurl={_NO_PUSH}",
            str(self.mirror.path),
            ".",
        )
        git("reset", "--quiet", "--hard")
        (draft / ".git/info").mkdir(exist_ok=True)
        (draft / ".git/info/exclude").write_text("".join(f"{line}\n" for line in _NEVER_COMMITTED))
        self.cell.cwd.parent.mkdir(exist_ok=True)
        draft.rename(self.cell.cwd)

    def _tidy(self) -> None:
        """Between items, save anything that was written after the last turn ended."""
        if self._is_dirty():
            self.save(f"refs/yard/saved/{self.desk.seat}/{int(time.time())}", "Save stray files")
        if any(self.cell.cwd.glob(".git/rebase-*")):
            self.git("rebase", "--quit")

    def _is_dirty(self) -> bool:
        return bool(self.git("status", "--porcelain", "--untracked-files=normal"))

    def _commit(self, message: str) -> None:
        merging = (self.cell.cwd / ".git/MERGE_HEAD").exists()
        if not (merging or self._is_dirty()):
            return
        try:
            self.git("add", "--all")
        except GitError:
            # An agent that was stopped in the middle of a git command leaves its lock behind.
            spawn.run(self.cell.confine("rm", "-f", ".git/index.lock"), 60)
            self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "-F-", stdin=message)

    def _disown_leavings(self) -> None:
        """What the set-up leaves is not the agent's work, and must not land with it."""
        others = ("--others", "--directory", "--no-empty-directory", "--exclude-standard")
        made = [
            re.sub(r"[][*?\\ ]", r"\\\g<0>", p) for p in self.git.fields("ls-files", "-z", *others)
        ]
        patterns = "".join(f"/{path}\n" for path in made)
        spawn.run(self.cell.confine("tee", "-a", ".git/info/exclude"), 60, stdin=patterns)
        self.git("reset", "--quiet", "--hard")

    def _copy_to_mirror(self, *refspecs: str) -> None:
        env = f"PATH={self.cell.env['PATH']}", "GIT_PROTOCOL=version=2"
        serve = shlex.join(self.cell.confine("env", "-i", *env, "git", "upload-pack").argv)
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", f"--upload-pack={serve}")
        strict = ("-c", "fetch.fsckObjects=true", "-c", "protocol.version=2")
        self.mirror.git(*strict, "fetch", *options, str(self.cell.cwd / ".git"), *refspecs)


def _setup_hash(repo: Repo) -> str:
    inputs = repo.spec.url, repo.spec.setup, sorted(repo.spec.env.items())
    return hashlib.sha256(repr(inputs).encode()).hexdigest()
