"""Moving a plain git remote's branch, by compare-and-swap."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from controllers.host.git import Git, GitError, failure
from controllers.host.mirror import TRANSFER_TIMEOUT_SECONDS, Mirror
from schemas.origin import is_local

_IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


@dataclass(frozen=True)
class Obstacle:
    reason: str
    message: str
    is_local: bool = False


def move(mirror: Mirror, url: str, branch: str, expected: str, commit: str) -> Obstacle | None:
    """None means that there is no more to do: the branch is no longer at `expected`."""
    ref = f"refs/heads/{branch}"
    try:
        if checkout := _checkout_of(url, ref):
            return _fast_forward(checkout, mirror, expected, commit)
        lease = f"--force-with-lease={ref}:{expected}"
        options = ("--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", lease)
        done = mirror.git.attempt(
            "push", *options, "--", url, f"{commit}:{ref}", timeout=TRANSFER_TIMEOUT_SECONDS
        )
        if mirror.ask(url, ref).commit != expected:
            return None
    except GitError as error:
        return Obstacle("PushFailed", str(error))
    said = (
        failure("push", done)
        if done.code
        else f"the remote accepted the push, but {branch} did not move"
    )
    return Obstacle("PushRefused", str(said))


def _checkout_of(url: str, ref: str) -> Path | None:
    """The working tree that has the branch checked out, if the remote is a folder with one."""
    path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    if not (is_local(path) and Path(path).is_dir()):
        return None
    worktree = None
    for field in Git.trusted(Path(path)).fields("worktree", "list", "--porcelain", "-z"):
        if field.startswith("worktree "):
            worktree = Path(field.removeprefix("worktree "))
        elif field == f"branch {ref}":
            return worktree
    return None


def _fast_forward(checkout: Path, mirror: Mirror, expected: str, commit: str) -> Obstacle | None:
    """A push would leave a checked-out branch's files behind, so git refuses it."""
    git = Git.trusted(checkout).using(GIT_OPTIONAL_LOCKS="0")
    head, git_dir = git("rev-parse", "HEAD", "--absolute-git-dir").split("\n", 1)
    if head != expected:
        return None
    if any(Path(git_dir, marker).exists() for marker in _IN_PROGRESS):
        message = f"{checkout} is in the middle of a merge, rebase or pick; finish or abort it"
        return Obstacle("CheckoutBusy", message, is_local=True)
    status = git.fields("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    if shared := sorted({row[3:] for row in status} & set(mirror.changed(expected, commit))):
        files = ", ".join(shared[:5])
        message = f"{checkout} has uncommitted changes to {files}; commit or stash them"
        return Obstacle("CheckoutDirty", message, is_local=True)
    git("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", str(mirror.path), commit)
    # An ignored file, such as .env, is the operator's too, and by default git would overwrite it.
    options = ("--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash", "--quiet")
    done = git.attempt("merge", *options, "--no-verify-signatures", commit)
    if done.code:
        return Obstacle("CheckoutDirty", f"in {checkout}, {failure('merge', done)}", is_local=True)
    return None
