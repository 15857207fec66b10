import pytest

from reconciler.starter.recipes import Recipe, guess

PYTEST = "python -m pytest -q"
TEST = {"tests/test_a.py": "def test_a(): ..."}
NODE = {"package.json": '{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}'}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"README.md": ""}, None),
        ({"package.json": "{"}, None),
        ({"package.json": '{"scripts": {"test": "echo Error: no test specified"}}'}, None),
        (NODE, Recipe("npm install --no-package-lock", "npm test")),
        (NODE | {"package-lock.json": ""}, Recipe("npm ci", "npm test")),
        (NODE | {"package-lock.json": "", ".yard/checks.yaml": ""}, Recipe("npm ci", None)),
        (TEST, Recipe("pip install pytest", PYTEST)),
        (
            TEST | {"requirements-dev.txt": ""},
            Recipe("pip install -r requirements-dev.txt pytest", PYTEST),
        ),
        (
            TEST | {"pyproject.toml": "[project.optional-dependencies]\ntest = []"},
            Recipe("pip install -e '.[test]' pytest", PYTEST),
        ),
        (
            {"tests/test_a.py": "import unittest"},
            Recipe(None, "python3 -m unittest discover -s tests"),
        ),
        ({"go.mod": ""}, Recipe(None, "go test ./...")),
        ({"Makefile": "check: all\n"}, Recipe(None, "make check")),
    ],
)
def test_the_guess_follows_the_files(files, expected):
    assert guess(files, files.__getitem__) == expected
