"""The demo's repository and specs."""

import json
import shlex
import shutil
import sys
from pathlib import Path

from controllers.host.git import Git
from schemas.api import Json, SpecFile

TASKS = {
    "fix-rounding": "Totals drop half a cent: 0.05 with 10% tax should be 0.06. Fix and test it.",
    "add-discounts": "Add shop/discounts.py with percent_off(amount, percent), and a test.",
    "show-currency": "Make receipt lines show a dollar sign, as in 'tea: $2.50'. Add a test.",
}


def make_repository(path: Path) -> Git:
    source = Path(__file__).with_name("shop")
    shutil.copytree(source, path, ignore=shutil.ignore_patterns("__pycache__"))
    git = Git.trusted(path)
    git("init", "--quiet", "--initial-branch=main")
    git("add", "--all", "--force")
    git("commit", "--quiet", "--message=Open the shop")
    return git


def specs(repository: Path, account: Json | None, sandboxed: bool) -> SpecFile:
    """With an account's spec, the seats run its agent; without, the script."""
    script = [sys.executable, "-I", str(Path(__file__).with_name("agent.py"))]
    occupant = {"agent": account["agent"]} if account else {"agent": "command", "command": script}
    check = {"name": "tests", "run": f"{shlex.quote(sys.executable)} -m unittest -q"}
    objects = [
        ("Policy", "demo", {"sandbox": {"enabled": sandboxed}}),
        ("Repo", "shop", {"url": str(repository), "checks": [check], "land": {"approval": "auto"}}),
        (
            "Crew",
            "demo",
            {
                "repos": ["shop"],
                "policy": "demo",
                "seats": [{"name": "dev", "replicas": 3, **occupant}],
            },
        ),
        *((("Account", account["agent"], account),) if account else ()),
        *(("Work", name, {"repo": "shop", "prompt": prompt}) for name, prompt in TASKS.items()),
    ]
    documents = (
        json.dumps(
            {"apiVersion": "yard/v1", "kind": kind, "metadata": {"name": name}, "spec": spec},
            ensure_ascii=False,
        )
        for kind, name, spec in objects
    )
    return SpecFile(name="demo", folder=str(repository), text="\n---\n".join(documents))
