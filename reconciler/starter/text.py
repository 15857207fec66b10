"""The starter spec's text."""

import json
import os
import re
from pathlib import Path

from reconciler.starter.project import Project, Trial
from schemas.repo import CHECKS_FILE

DEFAULT_AGENT = "claude"


def starter(project: Project, folder: Path, trial: Trial | None) -> str:
    name, agent = project.name, next(iter(project.agents), DEFAULT_AGENT)
    missing = "" if project.agents else f" # {agent} was not found on PATH"
    return f"""\
# `yard explain repo.spec` tells what each field means.
apiVersion: yard/v1
kind: Repo
metadata: {{name: {name}}}
spec:
  # Changes land in this checkout, around your uncommitted files. Any git URL will do instead.
  url: {_scalar(os.path.relpath(project.root, folder))}
  branch: {_scalar(project.branch)}
{_checks(project, trial)}
  land:
    approval: person # `yard approve` shows each diff; with `auto`, what passes lands by itself
---
apiVersion: yard/v1
kind: Crew
metadata: {{name: {name}}}
spec:
  repos: [{name}]
  policy: {name}
  seats:
    - {{name: dev, agent: {agent}, replicas: 1}}{missing}
---
apiVersion: yard/v1
kind: Policy
metadata: {{name: {name}}}
spec:
  sandbox:
    # What the set-up and checks reached when tried. Any other host waits for your approval.
    hosts: [{", ".join(map(_scalar, trial.hosts if trial else ()))}]
"""


def first_steps(project: Project) -> list[str]:
    install = [] if project.agents else ["npm install -g @anthropic-ai/claude-code"]
    return [*install, f"yard account login {next(iter(project.agents), DEFAULT_AGENT)}"]


def _checks(project: Project, trial: Trial | None) -> str:
    if not (recipe := project.recipe):
        example = "  # checks:\n  #   - {name: test, run: make test}"
        return f"  # No tests were found, and nothing lands without checks:\n{example}"
    outcome = (
        "not tried" if not trial else "FAILED when tried" if trial.failure else "passed when tried"
    )
    lines = [f"# Guessed from the repository's files; {outcome} on a fresh checkout."]
    lines += [f"setup: {_scalar(recipe.setup)}"] if recipe.setup else []
    if recipe.check:
        lines += ["checks:", "  - name: test", f"    run: {_scalar(recipe.check)}"]
    else:
        lines += [f"# The checks are those in {CHECKS_FILE}."]
    return "\n".join(f"  {line}" for line in lines)


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z./][\w./ '\[\]&=-]*", text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)
