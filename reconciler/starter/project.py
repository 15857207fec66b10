"""Looking at a repository, and trying the guess about it."""

import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from controllers.context import Context
from controllers.host import checks
from controllers.host.git import Git, GitError
from controllers.host.jobs import Failed
from controllers.seats.drivers import VENDORS
from reconciler.starter import recipes
from reconciler.starter.recipes import Recipe
from schemas.controller import Transient
from schemas.errors import refusal
from schemas.objects import Metadata
from schemas.repo import Check, Repo, RepoSpec
from schemas.sandbox import HOST_PATTERN
from state.home import Home


@dataclass(frozen=True)
class Project:
    root: Path
    name: str
    branch: str
    recipe: Recipe | None
    agents: list[str]
    """The agent CLIs that are installed."""


def look_at(folder: Path) -> Project:
    try:
        root = Path(Git.trusted(folder)("rev-parse", "--show-toplevel"))
    except GitError as error:
        raise refusal(
            f"this is not a git checkout that can be used ({error})",
            "run `yard init` inside your repository",
        ) from None
    git = Git.trusted(root)
    branch = _base_branch(git)
    files = set(git.fields("ls-tree", "-rz", "--name-only", f"refs/heads/{branch}"))
    recipe = recipes.guess(
        files, lambda path: git("cat-file", "blob", f"refs/heads/{branch}:{path}")
    )
    name = "-".join(re.findall("[a-z0-9]+", root.name.lower()))[:40].strip("-") or "repo"
    return Project(root, name, branch, recipe, [agent for agent in VENDORS if shutil.which(agent)])


@dataclass(frozen=True)
class Trial:
    failure: str | None
    hosts: list[str]
    """The hosts that the set-up and the checks reached."""


def try_out(project: Project) -> Trial:
    """Run the recipe exactly as verification would, in a yard of its own, with any host allowed."""
    assert project.recipe
    run = project.recipe.check
    spec = RepoSpec(
        url=str(project.root),
        setup=project.recipe.setup,
        checks=(Check(name="test", run=run),) if run else (),
    )
    repo = Repo(metadata=Metadata(name=project.name), spec=spec)
    with tempfile.TemporaryDirectory(prefix="yard-init-") as scratch:
        home, failure = Home(Path(scratch).resolve()), None
        home.create()
        context, log = Context.open(home), home.root / "hosts"
        context = replace(context, cells=replace(context.cells, host_log=log))
        log.touch()
        try:
            mirror, tenant = context.mirror(repo.name), context.tenant(repo.ref, repo.name, None)
            tip = mirror.follow(spec.url, f"refs/heads/{project.branch}", None, None).commit
            context.checker.run(tenant, repo, tip, checks.declared(repo, mirror, tip))
        except (Failed, Transient) as error:
            failure = str(error)
        finally:
            context.store.close()
        reached = set(log.read_text().split())
        return Trial(failure, sorted(it for it in reached if re.match(HOST_PATTERN, it)))


def _base_branch(git: Git) -> str:
    """The branch that changes should land on, which need not be the one checked out."""
    local = git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
    of_origin = git.attempt("symbolic-ref", "--short", "refs/remotes/origin/HEAD").output.strip()
    current = git("branch", "--show-current")
    for branch in (of_origin.removeprefix("origin/"), "main", "master", current, *local):
        if branch and branch in local:
            return branch
    raise refusal("this repository has no commits", "commit something first")
