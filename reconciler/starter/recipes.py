"""Guessing how a project is set up and tested, from its files. Pure."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

from schemas.repo import CHECKS_FILE

Read = Callable[[str], str]


@dataclass(frozen=True)
class Recipe:
    setup: str | None
    check: str | None
    """None when the repository declares its own."""


_BY_FILE = {
    "Cargo.toml": Recipe(None, "cargo test"),
    "go.mod": Recipe(None, "go test ./..."),
    "gradlew": Recipe(None, "./gradlew test"),
    "mvnw": Recipe(None, "./mvnw -q test"),
    "pom.xml": Recipe(None, "mvn -q test"),
    "mix.exs": Recipe("mix deps.get", "mix test"),
    "Package.swift": Recipe(None, "swift test"),
    ".rspec": Recipe(
        "bundle config set --local path vendor/bundle && bundle install", "bundle exec rspec"
    ),
    "composer.json": Recipe("composer install", "vendor/bin/phpunit"),
}
_NODE_INSTALLERS = {
    "pnpm-lock.yaml": ("pnpm install --frozen-lockfile", "pnpm test"),
    "yarn.lock": ("yarn install --frozen-lockfile", "yarn test"),
    "bun.lock": ("bun install --frozen-lockfile", "bun run test"),
    "package-lock.json": ("npm ci", "npm test"),
}
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = (
    r"(requirements([-_](dev|tests?))?|(dev|tests?)[-_]requirements|requirements/(dev|tests?))\.txt"
)


def guess(files: Collection[str], read: Read) -> Recipe | None:
    found = next((recipe for name, recipe in _BY_FILE.items() if name in files), None)
    with suppress(ValueError, AttributeError):  # A manifest that cannot be read offers no guess.
        found = found or _python(files, read) or _node(files, read)
    if (
        not found
        and "Makefile" in files
        and (target := re.search(r"(?m)^(test|check) *:", read("Makefile")))
    ):
        found = Recipe(None, f"make {target[1]}")
    return Recipe(found.setup if found else None, None) if CHECKS_FILE in files else found


def _node(files: Collection[str], read: Read) -> Recipe | None:
    package = json.loads(read("package.json")) if "package.json" in files else {}
    if "no test specified" in package.get("scripts", {}).get("test", "no test specified"):
        return None
    has_dependencies = package.get("dependencies") or package.get("devDependencies")
    unlocked = ("npm install --no-package-lock" if has_dependencies else None, "npm test")
    return Recipe(*next((it for lock, it in _NODE_INSTALLERS.items() if lock in files), unlocked))


def _python(files: Collection[str], read: Read) -> Recipe | None:
    tests = sorted(path for path in files if re.search(r"(^|/)(test[^/]*|[^/]*_test)\.py$", path))
    if not tests:
        return None
    if "uv.lock" in files:
        return Recipe("uv sync --all-extras", "uv run --with pytest pytest -q")
    if "poetry.lock" in files:
        return Recipe("poetry install", "poetry run pytest -q")
    wanted = [
        *_own_package(files, read),
        *(f"-r {it}" for it in sorted(files) if re.fullmatch(_REQUIREMENTS, it)),
    ]
    plain = all("unittest" in read(path) and "pytest" not in read(path) for path in tests[:5])
    if not plain or "pytest" in (read("pyproject.toml") if "pyproject.toml" in files else ""):
        return Recipe(f"pip install {' '.join((*wanted, 'pytest'))}", "python -m pytest -q")
    setup = f"pip install {' '.join(wanted)}" if wanted else None
    folder = tests[0].rpartition("/")[0]
    discoverable = not folder or f"{folder}/__init__.py" in files
    return Recipe(setup, "python3 -m unittest" + ("" if discoverable else f" discover -s {folder}"))


def _own_package(files: Collection[str], read: Read) -> list[str]:
    pyproject = tomllib.loads(read("pyproject.toml")) if "pyproject.toml" in files else {}
    if not ({"project", "build-system"} & pyproject.keys() or "setup.py" in files):
        return []
    extras = pyproject.get("project", {}).get("optional-dependencies", {})
    if extra := next((name for name in _TEST_GROUPS if name in extras), None):
        return [f"-e '.[{extra}]'"]
    groups = pyproject.get("dependency-groups", {})
    group: list[object] = next((groups[name] for name in _TEST_GROUPS if name in groups), [])
    return ["-e .", *(shlex.quote(it) for it in group if isinstance(it, str) and it != "pytest")]
