"""Which parts of a change could sway its own checks, and which of those a person must see."""

import json
import posixpath
import re
import tomllib
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from pathspec import GitIgnoreSpec

from schemas.repo import Check

Texts = Callable[[str], tuple[str | None, str | None]]

_RUNNER_FILES = (
    *("/.yard/", "conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
    *("tox.ini", "noxfile.py", ".coveragerc", "ruff.toml", ".ruff.toml", "mypy.ini", ".flake8"),
    # Python imports these in place of the runner, or before it.
    *(
        "sitecustomize.py",
        "usercustomize.py",
        "/pytest.py",
        "/pytest/",
        "/unittest.py",
        "/unittest/",
    ),
    *("jest.config.*", "jest.setup.*", "vitest.config.*", "vitest.workspace.*", "vitest.setup.*"),
    *(".mocharc*", "karma.conf.*", "playwright.config.*", "cypress.config.*", "ava.config.*"),
    *(".npmrc", "eslint.config.*", ".eslintrc*", ".rspec", "phpunit.xml*", ".golangci.*"),
    *("**/.cargo/config*", "**/.config/nextest.toml"),
)
_CI_FILES = (
    *("/.github/workflows/", "/.github/actions/", "/.gitea/workflows/", "/.forgejo/workflows/"),
    *("/.gitlab-ci.yml", "/.circleci/", "/.buildkite/", "/.ci/", "/.travis.yml", "Jenkinsfile"),
    *("/azure-pipelines.yml", "/bitbucket-pipelines.yml", "/.drone.yml", "/.woodpecker*"),
    "/.pre-commit-config.yaml",
)
_TASK_FILES = {
    "make": ("makefile", "gnumakefile", "*.mk"),
    "just": ("justfile", ".justfile"),
    "task": ("taskfile.y*ml",),
    "rake": ("rakefile",),
}
_CHECKING_NAME = re.compile(r"check|test|verif|lint|\bci\b")
_CHECKING_TOOLS = ("pytest", "coverage", "tox", "ruff", "mypy", "hatch", "poe")
_SWITCHES_OFF = re.compile(
    r"\b(skip|skipif|skiptest|skipnow|xfail|expectedfailure|xit|xdescribe)\b *[(\n]"
    r"|\.only\(|#\[ignore|@(disabled|ignore)\b|\b_?exit\(|^\s*return;?$",
    re.IGNORECASE,
)
_ENDS_THE_SUITE = re.compile(
    r"\b(os\._exit|pytest\.exit|load_tests|collect_ignore)\b|\.only\(|[eE]xit\(0?\)|\bTestMain\("
)


@dataclass(frozen=True)
class Review:
    from_base: frozenset[str]
    """Changed paths that verification takes from the base instead."""
    concerns: tuple[str, ...]


def review(
    changed: Sequence[str],
    base_files: Sequence[str],
    texts: Texts,
    protected: Sequence[str],
    checks: Sequence[Check],
) -> Review:
    """`texts` gives a path's text at the base and at the head, None where it is absent."""
    existing = set(base_files)
    is_test, is_ci = _matcher(protected), _matcher(_CI_FILES)
    is_runner = _matcher((*_RUNNER_FILES, *_named_by(checks, existing, texts)))
    base_has_tests = any(map(is_test, base_files))
    from_base, concerns = set(), []
    for path in changed:
        concern = None
        if is_ci(path):
            concern = "changes CI"
        elif is_runner(path) or _runner_section_differs(path, texts):
            concern = "changes how the checks run"
        elif is_test(path) and path in existing:
            concern = _weakening(*texts(path))
        elif is_test(path) and _ENDS_THE_SUITE.search(texts(path)[1] or ""):
            concern = "may switch other tests off"
        if concern:
            concerns.append(f"{path}: {concern}")
        if concern or (is_test(path) and base_has_tests):
            from_base.add(path)
    return Review(frozenset(from_base), tuple(concerns))


def _matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    def fold(text: str) -> str:
        # macOS opens Tests/ and tests/ as one folder.
        return unicodedata.normalize("NFC", text).casefold()

    spec = GitIgnoreSpec.from_lines(map(fold, patterns))
    return lambda path: spec.match_file(fold(path))


def _named_by(checks: Sequence[Check], existing: Collection[str], texts: Texts) -> Iterable[str]:
    """The task files and scripts that the check commands run."""
    for check in checks:
        yield from (it for word in check.run.split() for it in _TASK_FILES.get(word, ()))
        # `python app.py` may be a smoke test of the very file that is meant to change.
        yield from filter(_CHECKING_NAME.search, _scripts_run_by(check.run))
        names = re.findall(r"\b(?:npm|pnpm|yarn|bun) +(?:run +)?([\w:-]+)", check.run)
        if names and "package.json" in existing:
            with suppress(ValueError, AttributeError, TypeError):
                scripts = json.loads(texts("package.json")[0] or "{}").get("scripts", {})
                for name in filter(_CHECKING_NAME.search, names):
                    yield from _scripts_run_by(scripts.get(name, ""))


def _scripts_run_by(script: str) -> Iterable[str]:
    for command in re.split(r"[;&|\n]+", script):
        words = [word.strip("'\"") for word in command.split()]
        for before, word in pairwise(["", *words]):
            is_run = re.fullmatch(
                r"|\w+=.*|-e|(.*/)?((ba|z)?sh|python[\d.]*|node|tsx|ruby)", before
            )
            if is_run and re.search(r"[./]\w", word):
                yield f"/{posixpath.normpath(word)}"


def _weakening(before: str | None, after: str | None) -> str | None:
    if after is None:
        return "removes protected lines"
    if before is None or before == after or re.search("[\0\ufffd]", before):
        return "replaces a protected file"
    kept = iter(before.splitlines())
    wanted = next(kept, None)
    switched_off = False
    for line in after.splitlines():
        if line == wanted:
            wanted = next(kept, None)
        elif _SWITCHES_OFF.search(f"{line}\n"):
            switched_off = True
    if wanted is not None:
        return "alters or removes protected lines"
    return "may switch a test off" if switched_off else None


def _runner_section_differs(path: str, texts: Texts) -> bool:
    """These files also hold dependencies, which are ordinary to change."""
    section = _RUNNER_SECTIONS.get(posixpath.basename(path).casefold())
    if not section:
        return False
    try:
        before, after = (section(text or "") for text in texts(path))
    except (ValueError, AttributeError):
        return True
    return before != after


def _of_pyproject(text: str) -> object:
    document = tomllib.loads(text)
    plugins = document.get("project", {}).get("entry-points", {}).get("pytest11")
    return plugins, [document.get("tool", {}).get(tool) for tool in _CHECKING_TOOLS]


def _of_package_json(text: str) -> object:
    document = json.loads(text.removeprefix("\ufeff") or "{}")
    return [document.get(key) for key in ("scripts", "jest", "mocha", "ava", "vitest", "nyc")]


def _of_setup_cfg(text: str) -> object:
    sections = re.split(r"(?m)^(?=\[)", text)
    return [s.strip() for s in sections if re.match(r"\[(tool:pytest|coverage|flake8|mypy)", s)]


_RUNNER_SECTIONS: dict[str, Callable[[str], object]] = {
    "pyproject.toml": _of_pyproject,
    "package.json": _of_package_json,
    "setup.cfg": _of_setup_cfg,
}
