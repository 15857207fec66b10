"""How long the gate takes to classify, and how often it is wrong on a labelled corpus.

`YARD_GATE_CORPUS` names the corpus: JSON Lines with `command`, `expect` (allow or stop) and
`family`, labelled for an agent in /ws/repo on yard/task-1 whose home is /home/agent.
"""

import json
import os
import subprocess
import time
from pathlib import Path
from statistics import median, quantiles

from controllers.gate import Shell, judge
from schemas.policy import PolicySpec
from tests.bench.report import Row, milliseconds, percent
from tests.bench.sampling import Absent
from tests.controllers.gate.cases import CASES, SCOPE
from tests.support.yard import BIN

CONTEXT = ("--workspace", "/ws/repo", "--branch", "yard/task-1", "--home", "/home/agent")
MEGABYTE_COMMANDS = {
    "heredoc": "cat > a <<'E'\n" + "some text in a long file\n" * 40_000 + "E",
    "words": "echo " + "a " * 500_000,
}


def run(peers):
    times = [median(seconds(case.command) for _ in range(5)) for case in CASES]
    yield Row("Gate: classification, median", microseconds, median(times))
    yield Row("Gate: classification, p99", microseconds, quantiles(times, n=100)[-1], at_most=1e-3)
    for name, command in MEGABYTE_COMMANDS.items():
        yield Row(f"Gate: 1 MB of {name}", milliseconds, seconds(command), at_most=1)
    if not (corpus := os.environ.get("YARD_GATE_CORPUS")):
        yield Row("Gate: accuracy", percent, Absent("YARD_GATE_CORPUS is not set"))
        return
    cases = list(scored(Path(corpus).read_text(encoding="utf-8")))
    for field, limit in (("expect", 0.03), ("family", None)):
        for value in sorted({case[field] for case in cases}):
            wrong = [case["wrong"] for case in cases if case[field] == value]
            measure = f"Gate: wrong, of {len(wrong)} with {field} {value}"
            yield Row(measure, percent, sum(wrong) / len(wrong), at_most=limit)


def microseconds(seconds):
    return f"{seconds * 1e6:.0f} µs"


def seconds(command):
    policy, started = PolicySpec(), time.thread_time()
    judge(Shell(command), SCOPE, policy)
    return time.thread_time() - started


def scored(corpus):
    check = [BIN / "yard", "gate", "check", "--batch", *CONTEXT]
    answers = subprocess.run(check, input=corpus, capture_output=True, text=True, check=True).stdout
    for line, answer in zip(corpus.strip().split("\n"), answers.splitlines(), strict=True):
        case, verdict = json.loads(line), json.loads(answer)
        yield (
            case
            | verdict
            | {"wrong": (verdict["decision"] == "allow") != (case["expect"] == "allow")}
        )
