"""Repo: a git repository, how to check it, and how changes land on it."""

import re
from collections import Counter
from functools import lru_cache
from typing import Annotated, ClassVar, Literal

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, Field, WithJsonSchema

from schemas.backoff import Backoff
from schemas.base import Duration, Filled, Model
from schemas.objects import Object, Status
from schemas.origin import GitUrl
from schemas.secret import Environment

CHECKS_FILE = ".yard/checks.yaml"
DEFAULT_PROTECTED = (
    *("tests/", "test/", "__tests__/", "spec/", "testdata/", "fixtures/", "__snapshots__/"),
    *("test_*.py", "*_test.*", "*.test.*", "*.spec.*", "*_spec.rb", "tests.py"),
    *("test.py", "test.sh", "test.*[jt]s", "tests.*[jt]s", "test-*.*[jt]s", "*-test.*[jt]s"),
)


@lru_cache(maxsize=1024)
def _pattern(pattern: str) -> str:
    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        raise ValueError("is not a gitignore-style pattern") from None
    return pattern


Patterns = tuple[Annotated[Filled, AfterValidator(lambda pattern: _pattern(pattern))], ...]


class Check(Model):
    """A command that must exit 0 before a change may land."""

    name: Filled
    """Shown when it fails."""
    run: Filled
    """A bash command, run at the top of a fresh checkout."""
    timeout: Duration = "30m"
    """It fails after this long."""
    paths: Patterns = ()
    """Run only when a changed file matches one of these gitignore-style patterns."""


def _named_once(checks: tuple[Check, ...]) -> tuple[Check, ...]:
    for name, count in Counter(check.name for check in checks).items():
        if count > 1:
            raise ValueError(f'has two checks named "{name}"')
    return checks


def _ref_name(name: str) -> str:
    parts = name.split("/")
    if ".." in name or any(not p or p[0] == "." or p.endswith((".", ".lock")) for p in parts):
        raise ValueError("is not a name that git accepts")
    return name


Checks = Annotated[tuple[Check, ...], AfterValidator(_named_once)]
RefName = Annotated[
    str,
    Field(pattern=r"^[^\s~^:?*\[\\-][^\s~^:?*\[\\]*$"),
    AfterValidator(_ref_name),
    WithJsonSchema({"type": ["string", "number"]}),
]


class ChecksFile(Model):
    """The content of `.yard/checks.yaml`."""

    checks: Checks = ()
    """What must pass before a change may land."""


class Land(Model):
    """How verified changes reach the branch."""

    approval: Literal["person", "auto"] = "person"
    """Whether each change waits for `yard approve`."""
    slots: Annotated[int, Field(ge=1, le=64)] | None = None
    """How many merges are built at once, and how many verifications. Default: half the cores."""


class RepoSpec(Model):
    """Where the repository is and what a change must pass."""

    url: GitUrl
    """Any git URL, or a path relative to this file."""
    branch: RefName | None = None
    """The branch that changes land on. Default: the remote's HEAD when it was first fetched."""
    setup: Filled | None = None
    """A bash command run before the checks, and once in each seat's clone."""
    env: Environment = {}
    """Variables for the set-up, the checks and seats. A value may be `{secret: NAME}`."""
    checks: Checks = ()
    """What must pass. Default: `.yard/checks.yaml` at the base. With neither, nothing lands."""
    protected: Patterns = DEFAULT_PROTECTED
    """Gitignore-style patterns for the tests. Verification takes these from the base."""
    land: Land = Land()
    """How verified changes reach the branch."""

    @property
    def scripts(self) -> tuple[str, ...]:
        return *filter(None, [self.setup]), *(check.run for check in self.checks)


class RepoStatus(Status):
    """What yard has observed. It is ignored when applied."""

    url: str = ""
    branch: str = ""
    head: str = ""
    """The branch's commit when `url` was last fetched."""
    fetched: str = ""
    """The revision of the spec under which the latest fetch succeeded."""
    backoff: Backoff | None = None


class Repo(Object):
    """A git repository that seats work on."""

    plural: ClassVar[str] = "repos"

    kind: Literal["Repo"] = "Repo"
    """What the document declares."""
    spec: RepoSpec
    status: RepoStatus = RepoStatus()

    @property
    def tip(self) -> str | None:
        """The last known commit of the branch that the spec names now."""
        same = self.status.url == self.spec.url and self.spec.branch in (None, self.status.branch)
        return self.status.head if same else None

    def columns(self) -> dict[str, str]:
        return {"branch": self.status.branch, "head": self.status.head[:10], "url": self.spec.url}
