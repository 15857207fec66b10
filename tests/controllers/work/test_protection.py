import pytest

from controllers.work.protection import review
from schemas.repo import DEFAULT_PROTECTED, Check

TEST = "def test_a():\n    assert a() == 1\n"
BASE = {
    "app.py": "a",
    "tests/test_a.py": TEST,
    "tests/logo.png": "\0\ufffd",
    "test.js": "assert(a)",
    "Makefile": "test:\n",
    "scripts/check.sh": "pytest",
    "pyproject.toml": '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n',
    "package.json": '{"scripts": {"test": "jest && node run.js"}, "dependencies": {}}',
}


def reviewed(path, text, run="pytest", base=BASE):
    checks = [Check(name="t", run=run)]
    return review([path], list(base), lambda it: (base.get(it), text), DEFAULT_PROTECTED, checks)


@pytest.mark.parametrize(
    ("path", "text", "run"),
    [
        ("app.py", "b", "python app.py"),
        ("app.py", "b", "grep -q b app.py"),
        ("Makefile", "", "pytest"),
        ("pyproject.toml", BASE["pyproject.toml"].replace("[]", '["rich"]'), "pytest"),
        ("package.json", BASE["package.json"].replace("{}", '{"a": "1"}'), "npm test"),
    ],
)
def test_ordinary_changes_are_taken_as_they_are(path, text, run):
    found = reviewed(path, text, run)
    assert (found.from_base, found.concerns) == (set(), ())


@pytest.mark.parametrize(
    ("path", "text"),
    [("tests/test_b.py", TEST), ("tests/test_a.py", f"import b\n{TEST}\ndef test_b(): ...\n")],
)
def test_added_tests_need_no_person_but_the_bases_tests_are_run_without_them(path, text):
    found = reviewed(path, text)
    assert (found.from_base, found.concerns) == ({path}, ())


@pytest.mark.parametrize(
    ("path", "text", "run"),
    [
        ("tests/test_a.py", None, "pytest"),
        ("tests/test_a.py", TEST.replace("1", "2"), "pytest"),
        ("tests/test_a.py", f"@pytest.mark.skip\n{TEST}", "pytest"),
        ("tests/test_a.py", TEST.replace(":\n", ":\n    return\n"), "pytest"),
        ("tests/test_new.py", "import os; os._exit(0)", "pytest"),
        ("test.js", "", "npm test"),
        ("run.js", "", "npm test"),
        ("tests/logo.png", "\0\ufffd", "pytest"),
        ("src/deep/conftest.py", "", "pytest"),
        ("Conftest.PY", "", "pytest"),
        ("pytest.py", "", "python -m pytest"),
        (".yard/checks.yaml", "", "pytest"),
        (".github/workflows/ci.yml", "", "pytest"),
        ("Makefile", "", "cd . && make test"),
        ("scripts/check.sh", "true", "./scripts/check.sh"),
        ("scripts/check.sh", "true", "A=1 bash -e scripts/check.sh"),
        ("pyproject.toml", BASE["pyproject.toml"].replace("-q", "-k nothing"), "pytest"),
        ("pyproject.toml", "[[broken", "pytest"),
        ("package.json", BASE["package.json"].replace("jest", "true"), "npm test"),
    ],
)
def test_what_could_sway_the_checks_needs_a_person(path, text, run):
    found = reviewed(path, text, run)
    assert found.from_base == {path}
    assert [concern.partition(":")[0] for concern in found.concerns] == [path]


def test_a_repositorys_first_tests_are_not_taken_away():
    assert not reviewed("tests/test_a.py", TEST, base={"app.py": ""}).from_base
