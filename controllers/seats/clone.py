"""A seat's clone of one repository. It borrows the mirror's objects, and is never trusted."""

import hashlib
import re
import shlex
import shutil
import time
from dataclasses import dataclass, replace

from controllers.context import Context
from controllers.host import checks, spawn
from controllers.host.environment import setup_script
from controllers.host.git import LOCAL_TIMEOUT_SECONDS, Git, failure
from controllers.host.jobs import Run
from controllers.host.mirror import Mirror
from controllers.host.spawn import Cell
from controllers.seats.desk import Desk
from controllers.seats.warmth import Warmth
from schemas.repo import Repo, RepoSpec
from schemas.seat import Seat
from schemas.work import Work
from state.secrets import Vault

_NEVER_COMMITTED = (
    *("__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", "*.egg-info/"),
    *("node_modules/", ".DS_Store"),
)
# The usual case in one sandbox rather than three, since an idle seat's next prompt waits for it.
_SWITCH = """dirty=$(git status --porcelain --untracked-files=normal); [ -z "$dirty" ]
git checkout --quiet -B "$1" "$2" </dev/null; git update-ref --stdin"""
_NO_PUSH = "yard-lands-your-work-for-you://"


@dataclass(frozen=True)
class Clone:
    desk: Desk
    repo: str
    mirror: Mirror
    cell: Cell

    @classmethod
    def of(cls, context: Context, seat: Seat, repo: str, spec: RepoSpec | None = None) -> "Clone":
        desk, tenant = (
            Desk(context.home, seat.name),
            context.tenant(seat.ref, repo, seat.spec.policy),
        )
        cell = context.cells.of(tenant, desk.clone(repo), desk.quarters(repo), spec)
        return cls(desk, repo, context.mirror(repo), cell)

    @property
    def git(self) -> Git:
        # Without GIT_DIR, git would take a missing .git to mean some repository further up.
        return Git.confined(self.cell).using(GIT_DIR=".git", GIT_WORK_TREE=".")

    def is_ready(self, repo: Repo) -> bool:
        stamp = self.desk.setup_stamp(self.repo)
        return (
            stamp.exists()
            and stamp.read_text().startswith(setup_hash(repo))
            and self.cell.cwd.is_dir()
        )

    def is_intact(self) -> bool:
        return self.cell.cwd.is_dir() and not self.git.attempt("rev-parse", "HEAD^{tree}").code

    def prepare(self, repo: Repo, vault: Vault, path: str, run: Run) -> str:
        """Clone if need be, and run the set-up on the base. `path` is the daemon's own PATH."""
        self.desk.quarters(self.repo).create()
        if self.cell.cwd.exists() and not self.is_intact():
            self.desk.park(self.repo)
        if is_new := not self.cell.cwd.exists():
            self._create()
        self.tidy()
        self.git("checkout", "--quiet", "--detach", str(repo.tip))
        made = []
        if script := setup_script(repo.spec):
            warmth = Warmth(self.desk.home.warm(self.repo) / setup_hash(repo), {"PATH": path})
            try:
                if is_new:
                    warmth.give_to(self.cell.cwd)
                cell = self.cell.with_env(vault.fill(repo.spec.env))
                checks.perform(cell, "The set-up", script, checks.SETUP_TIMEOUT, run.on_start)
                if is_new:
                    warmth.keep_from(self.cell.cwd)
            finally:
                made = self._disown_leavings()
        self.desk.setup_stamp(self.repo).write_text("\0".join((setup_hash(repo), *made)))
        return ""

    def check_out(self, work: Work, repo: Repo) -> tuple[str, ...]:
        """Put the item's branch in place, up to date with the base. Returns any conflicts."""
        tip, branch, head, base = (
            str(repo.tip),
            repo.status.branch,
            work.status.head,
            work.status.base,
        )
        if head and base and not self.mirror.contains(tip, base):
            # A merge would bring back the commits that the base has dropped.
            own = self.mirror.commit(self.mirror.tree(head), (base,), work.title, when=time.time())
            start, catch_up = tip, ["cherry-pick", "--keep-redundant-commits", own]
        elif head and self.mirror.merge_base(tip, head):
            start, catch_up = head, ["merge", "--quiet", "--ff", "-m", f"Merge {branch}", tip]
        else:
            start, catch_up = head or tip, []
        refs = (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")
        updates = "".join(f"update {ref} {tip}\n" for ref in refs)
        if (
            any(self.cell.cwd.glob(".git/rebase-*"))
            or self.git.script(_SWITCH, work.branch, start, stdin=updates).code
        ):
            self.tidy()
            self.git("checkout", "--quiet", "--force", "-B", work.branch, start)
            self.git("update-ref", "--stdin", stdin=updates)
        if not catch_up or not (done := self.git.attempt(*catch_up)).code:
            return ()
        if conflicts := self.git.fields("diff", "-z", "--name-only", "--diff-filter=U"):
            return tuple(conflicts)
        raise failure(catch_up[0], done)

    def gather(self, work: Work) -> None:
        """Commit whatever is uncommitted onto the item's branch, wherever the agent ended up."""
        self.commit(work.title)
        if self.git("branch", "--show-current") != work.branch:
            # Any conflict is committed as it stands, and verification hands it back.
            if self.git.attempt("rev-parse", "--verify", f"refs/heads/{work.branch}").code == 0:
                self.git.attempt("merge", "--ff", "--no-edit", self.git("rev-parse", work.branch))
                self.commit(work.title)
            self.git("checkout", "--quiet", "-B", work.branch)

    def commit(self, message: str) -> None:
        if changed := self._changed_leavings():
            self.git("--literal-pathspecs", "add", "--force", "--", *changed)
        if not (any(self.cell.cwd.glob(".git/MERGE_HEAD")) or self.is_dirty()):
            return
        if self.git.attempt("add", "--all").code:
            self._clear_the_way()
            self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "-F-", stdin=message)

    def copy_head(self, ref: str) -> str:
        self._copy_to_mirror(f"+HEAD:{ref}")
        return self.mirror.git("rev-parse", ref)

    def is_dirty(self) -> bool:
        git = self.git.using(GIT_OPTIONAL_LOCKS="0")
        return bool(git("status", "--porcelain", "--untracked-files=normal"))

    def commits_beyond(self, commit: str | None, since: float = 0) -> list[str]:
        """On any branch, in a stash or left behind detached. None means all that the mirror has."""
        limits = (f"--max-age={int(since)}", "--not", commit or "--alternate-refs")
        return self.git("rev-list", "--all", "--reflog", *limits).split()

    def save_commits(self, since: float = 0) -> str | None:
        """Returns the prefix of the mirror's refs that now hold what only the clone had."""
        if not (commits := self.commits_beyond(None, since)):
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
        git = Git.confined(
            replace(self.cell, cwd=draft).allowing(lambda it: it.plus("write", draft))
        )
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

    def tidy(self) -> None:
        """Between items, save anything that was written after the last turn ended."""
        if self.is_dirty():
            self.commit("Save stray files")
            self.copy_head(f"refs/yard/saved/{self.desk.seat}/{int(time.time())}")
        if any(self.cell.cwd.glob(".git/rebase-*")):
            self.git("rebase", "--quit")

    def _clear_the_way(self) -> None:
        """Two things make `git add` fail: the lock of a git that was killed, and a folder where
        `git init` was run (as `cargo new` does) but nothing committed.
        """
        self._run("rm", "-f", ".git/index.lock")
        for path in self.git.fields("ls-files", "-z", "--others", "--exclude-standard"):
            if path.endswith("/") and not self.git("--git-dir", f"{path}.git", "rev-list", "--all"):
                self._run("rm", "-rf", "--", f"{path}.git")

    def _changed_leavings(self) -> list[str]:
        """A file from the set-up, such as a lock file, is the agent's once it has changed it."""
        stamp = self.desk.setup_stamp(self.repo)
        if not stamp.exists():
            return []
        made = ((name, self.cell.cwd / name) for name in stamp.read_text().split("\0")[1:])
        set_up_at = stamp.stat().st_mtime_ns
        return [
            name for name, path in made if path.is_file() and path.lstat().st_mtime_ns > set_up_at
        ]

    def _run(self, *argv: str, stdin: str = "") -> None:
        spawn.run(self.cell.offline().confine(*argv), LOCAL_TIMEOUT_SECONDS, stdin=stdin)

    def _disown_leavings(self) -> list[str]:
        """What the set-up leaves is not the agent's work, and must not land with it."""
        others = ("--others", "--directory", "--no-empty-directory", "--exclude-standard")
        made = self.git.fields("ls-files", "-z", *others)
        patterns = (re.sub(r"[][*?\\ ]", r"\\\g<0>", path) for path in made)
        self._run("tee", "-a", ".git/info/exclude", stdin="".join(f"/{it}\n" for it in patterns))
        self.git("reset", "--quiet", "--hard")
        return made

    def _copy_to_mirror(self, *refspecs: str) -> None:
        env = f"PATH={self.cell.env['PATH']}", "GIT_PROTOCOL=version=2"
        serve = shlex.join(
            self.cell.offline().confine("env", "-i", *env, "git", "upload-pack").argv
        )
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", f"--upload-pack={serve}")
        strict = ("-c", "fetch.fsckObjects=true", "-c", "protocol.version=2")
        self.mirror.git(*strict, "fetch", *options, str(self.cell.cwd), *refspecs)


def setup_hash(repo: Repo) -> str:
    inputs = repo.spec.url, repo.spec.setup, sorted(repo.spec.env.items())
    return hashlib.sha256(repr(inputs).encode()).hexdigest()
