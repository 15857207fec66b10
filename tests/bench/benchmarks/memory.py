"""The memory of a yard that has done some work."""

import sys
from statistics import median

from tests.bench.report import Row, megabytes
from tests.bench.sampling import Absent
from tests.bench.yards import running_yard
from tests.support.yard import spec

SEATS = 15
ITEMS = [f"item-{number}" for number in range(SEATS)]
# It asks the gate, whose parser is part of a working daemon's memory.
AGENT = """sh -c "$YARD_HOOK" <<'EOF'
{"hook_event_name": "PreToolUse", "session_id": "bench",
 "tool_name": "Bash", "tool_input": {"command": "git status"}}
EOF
touch "$YARD_WORK"; echo; echo 'RESULT: ok'"""


def run(peers):
    with running_yard() as yard:
        yard.staff(SEATS, AGENT)
        yard.apply(*(spec("Work", name, repo="shop", prompt="Do it.") for name in ITEMS))
        refs = (f"work/{name}" for name in ITEMS)
        yard.run("wait", *refs, "--for=condition=Landed", "--timeout=120s")
        yard.until_idle(SEATS)

        measure = f"Daemon RSS, {SEATS} seats, {len(ITEMS)} items landed"
        yield Row(measure, megabytes, yard.daemon().memory_info().rss, at_most=78e6)
        yield Row("Holder PSS per seat", megabytes, median_pss(yard.holders()))


def median_pss(processes):
    if sys.platform != "linux":
        return Absent("only Linux has PSS")
    return median(process.memory_full_info().pss for process in processes)
