"""Running a Repo's checks on one commit, for verification and for landing alike."""

import hashlib
import os
import re
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from controllers.host import spawn
from controllers.host.environment import Operator, Quarters, cleared, setup_script
from controllers.host.git import Git
from controllers.host.jobs import Failed, Jobs, Run
from controllers.host.mirror import Mirror
from controllers.host.spawn import Cell
from schemas import durations
from schemas.documents import read_model
from schemas.records import Job
from schemas.repo import CHECKS_FILE, Check, ChecksFile, Repo
from state.home import Home
from state.redact import redact

SETUP_TIMEOUT = "30m"
TAIL_CHARACTERS = 4000
_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\))|[\x00-\x08\x0b-\x1f]")


def declared(repo: Repo, mirror: Mirror, commit: str) -> tuple[Check, ...]:
    """Raises Refusal if the commit's declaration cannot be read."""
    return repo.spec.checks or _declared_at(mirror, commit)


@lru_cache(maxsize=128)
def _declared_at(mirror: Mirror, commit: str) -> tuple[Check, ...]:
    text = mirror.read(commit, CHECKS_FILE)
    return read_model(ChecksFile, text, CHECKS_FILE, list_field="checks").checks if text else ()


def relevant(checks: tuple[Check, ...], changed: list[str]) -> tuple[Check, ...]:
    """With nothing changed there is only the agent's word, so every check is run."""
    return tuple(
        check
        for check in checks
        if not (check.paths and changed)
        or any(GitIgnoreSpec.from_lines(check.paths).match_files(changed))
    )


def perform(cell: Cell, label: str, script: str, timeout: str, run: Run) -> None:
    # With -e and pipefail, neither a later line nor `| tail` can hide a failure.
    command = cell.confine("bash", "-e", "-o", "pipefail", "-c", script)
    done = spawn.run(command, durations.seconds(timeout), tail_bytes=65536, on_start=run.on_start)
    if done.code or done.timed_out:
        how = f"timed out after {timeout}" if done.timed_out else f"exited {done.code}"
        # Redacted before it is cut, or half a key would no longer look like one.
        tail = redact(_ESCAPES.sub("", done.output))[-TAIL_CHARACTERS:].strip()
        raise Failed(f"{label} {how}:\n$ {script.strip()}\n{tail}")


@dataclass(frozen=True)
class Checker:
    home: Home
    jobs: Jobs
    operator: Operator

    def ensure(self, repo: Repo, commit: str, checks: tuple[Check, ...], pool: str) -> Job:
        """The job's id is the tree and all that is run on it, so no tree is checked twice."""
        mirror = Mirror(self.home.mirror(repo.name))
        inputs = [mirror.tree(commit), repo.spec.setup, sorted(repo.spec.env.items()), checks]
        id = f"check/{repo.name}/{hashlib.sha256(repr(inputs).encode()).hexdigest()[:20]}"
        job = self.jobs.ensure(
            id, lambda run: self._check(repo, commit, checks, run), pool=pool, slots=slots(repo)
        )
        if job.state == "crashed":
            # That is yard's failure and not the change's: the loop reports it and tries again.
            self.jobs.forget(id)
            raise RuntimeError(f"the checks could not be run: {job.output}")
        return job

    def _check(self, repo: Repo, commit: str, checks: tuple[Check, ...], run: Run) -> str:
        if not checks:
            return ""
        self.home.checkouts.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.home.checkouts, ignore_cleanup_errors=True) as at:
            root = Path(at)
            cache = self.home.check_cache(repo.name)
            quarters = Quarters(root / "home", root / "tmp", cache, root / "venv")
            quarters.create()
            env = {"CI": "true"} | cleared(self.operator, quarters, repo.spec)
            cell = Cell(root / "src" / repo.name, env)
            cell.cwd.mkdir(parents=True)
            git = Git.confined(cell)
            git("clone", "--quiet", "--shared", "-n", str(self.home.mirror(repo.name)), ".")
            git("checkout", "--quiet", "--detach", commit)
            if script := setup_script(repo.spec):
                perform(cell, "The set-up", script, SETUP_TIMEOUT, run)
            for check in checks:
                perform(cell, f'Check "{check.name}"', check.run, check.timeout, run)
        return ", ".join(check.name for check in checks)


def slots(repo: Repo) -> int:
    return repo.spec.land.slots or max(1, (os.cpu_count() or 1) // 2)
