from pathlib import Path

from controllers.host import spawn
from controllers.host.environment import Operator, Quarters, cleared, setup_script
from controllers.host.spawn import Cell
from schemas.repo import RepoSpec


def quarters(root):
    return Quarters(*(root / name for name in ("home", "tmp", "cache", "venv")))


def test_toolchains_are_passed_on_and_credentials_are_not(tmp_path, monkeypatch):
    (tmp_path / ".rustup").mkdir()
    monkeypatch.delenv("RUSTUP_HOME", raising=False)
    given = {"HOME": str(tmp_path), "JAVA_HOME": "/jdk", "SSH_AUTH_SOCK": "/a", "GH_TOKEN": "t"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)

    env = cleared(Operator.observe(), quarters(Path("/q")), RepoSpec(url="/r", env={"A": "1"}))

    assert not {"SSH_AUTH_SOCK", "GH_TOKEN"} & env.keys()
    assert (env["JAVA_HOME"], env["RUSTUP_HOME"]) == ("/jdk", str(tmp_path / ".rustup"))
    assert (env["HOME"], env["PIP_CACHE_DIR"], env["A"]) == ("/q/home", "/q/cache/pip", "1")


def test_a_bare_pip_install_goes_into_a_virtualenv_of_the_checkouts_own(tmp_path):
    repo = RepoSpec(url="/r", setup="pip install --no-index pip >&2; command -v pip python3")
    cell = Cell(tmp_path, cleared(Operator.observe(), quarters(tmp_path), repo))
    done = spawn.run(cell.confine("bash", "-ec", setup_script(repo)), 120)
    assert done.output.split() == [f"{tmp_path}/venv/bin/{name}" for name in ("pip", "python3")]
