"""yard as a user gets it: installed as an application, away from this checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from controllers.host.git import Git
from tests.support.agent_clis import binary
from tests.support.model_server import ModelServer, bash, say
from tests.support.remote import Remote
from tests.support.tools import require
from tests.support.yard import BIN, Yard, spec

PROJECT = Path(__file__).parents[2]


def uv(*arguments, **env):
    program = require(os.environ.get("UV") or shutil.which("uv") or PROJECT / ".tools/uv/bin/uv")
    subprocess.run([program, "--quiet", *arguments], env=os.environ | env, check=True)


def snapshot(folder):
    """The project as it is now, committed or not, in a repository of its own."""
    for name in Git.trusted(PROJECT).fields("ls-files", "-zco", "--exclude-standard"):
        if (PROJECT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, folder / name)
    for command in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Snapshot")):
        Git.trusted(folder)(*command)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_install(tmp_path, source):
    project = snapshot(tmp_path / "project")
    if source == "wheel":
        uv("build", "--wheel", "--python", BIN / "python", "--out-dir", tmp_path, project)
    package = next(tmp_path.glob("*.whl"), f"git+file://{project}")
    places = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    uv(
        "tool",
        "install",
        "--python",
        BIN / "python",
        "-c",
        PROJECT / "constraints.txt",
        package,
        **places,
    )
    shutil.rmtree(project)

    yard = Yard(tmp_path, command=tmp_path / "bin/yard")
    done = yard.run("demo")

    assert "scripted program, not a model" in done.stderr
    for expected in (
        "refused `git push --force",
        "All tests pass",
        "handed back",
        "3 of 3 changes",
    ):
        assert expected in done.stdout
    assert done.stdout.partition("the agent says")[0].count("claimed by") == 3
    assert not yard.home.exists()


def test_the_demo_can_use_the_operators_account(yard):
    assert "yard account login claude" in yard.run("demo", "--agent", "claude", code=2).stderr

    def model_step(request):
        has_acted = "tool_result" in str(request["messages"]).rpartition("[yard ")[2]
        return say("RESULT: ok") if has_acted else bash("mktemp note.XXXXXX")

    with ModelServer([model_step] * 20) as model:
        yard.apply(scripted_account(yard, model))
        assert "3 of 3 changes landed" in yard.run("demo", "--agent", "claude").stdout


def scripted_account(yard, model):
    (yard.root / "key").write_text("dummy-key-0123456789abcdefghij")
    return spec(
        "Account",
        "claude",
        agent="claude",
        binary=str(binary("claude")),
        baseUrl=model.url,
        apiKeyFile="key",
    )


def test_the_readmes_first_change_lands_as_written(yard):
    section = (
        (PROJECT / "README.md")
        .read_text()
        .partition("## Your first change")[2]
        .partition("\n## ")[0]
    )
    [specs], [_login, commands, approval] = (
        re.findall(rf"```{kind}\n(.*?)```", section, re.S) for kind in ("yaml", "sh")
    )
    remote = Remote(yard.root / "shop", bare=False)
    (remote.checkout / "specs").mkdir()
    (remote.checkout / "specs/shop.yaml").write_text(specs)

    def run(script):
        subprocess.run(
            ["bash", "-ec", script],
            cwd=remote.checkout,
            env=yard.env,
            stdin=subprocess.DEVNULL,
            check=True,
        )

    fix = bash("sed -i.bak s/ROUND_DOWN/ROUND_HALF_UP/g shop/money.py && rm shop/money.py.bak")
    with ModelServer([fix, say("RESULT: ok")]) as model:
        # This stands in for the login, which needs a browser and a subscription.
        yard.apply(scripted_account(yard, model))
        run(commands)
        run(approval)

    assert "ROUND_HALF_UP" in (remote.checkout / "shop/money.py").read_text()


@pytest.mark.parametrize(
    "example", sorted((PROJECT / "specs").iterdir()), ids=lambda path: path.name
)
def test_every_example_applies_and_then_shows_no_difference(yard, example):
    assert "created" in yard.run("apply", "-f", example).stdout
    yard.run("diff", "-f", example)
