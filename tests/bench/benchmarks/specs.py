"""`diff` and `apply` on sets of growing size, and a pushed commit's way to the store."""

import time
from datetime import datetime
from functools import partial
from statistics import median

from tests.bench.benchmarks.growth import until_quiet
from tests.bench.report import Row, megabytes, milliseconds
from tests.bench.sampling import medians
from tests.bench.yards import running_yard
from tests.support.ops import Ops, policies
from tests.support.yard import eventually

INTERVAL_SECONDS = 0.5
REPO = """apiVersion: yard/v1
kind: Repo
metadata: {name: shop}
spec:
  url: shop.git
  checks: [{name: test, run: pytest -q}]
"""
POLICY = """apiVersion: yard/v1
kind: Policy
metadata: {{name: policy-{number}, labels: {{team: web}}}}
spec:
  deny: [terraform apply, npm publish, "{edit}"]
"""
WORK = """apiVersion: yard/v1
kind: Work
metadata:
  name: item-{number}
spec:
  repo: shop
  prompt: |
    Fix the rounding of totals in module {number}, and add a test that shows it.
    Keep the change small. {edit}
"""


def write(yard, objects, edit="first"):
    """One Repo; of the rest, one in ten is a Policy and the others Work."""
    rest = ((WORK if n % 10 else POLICY).format(number=n, edit=edit) for n in range(objects - 1))
    (yard.root / "specs.yaml").write_text("---\n".join((REPO, *rest)))


def wall_seconds(yard, command, code=0):
    started = time.perf_counter()
    yard.run(command, "-f", "specs.yaml", code=code)
    return time.perf_counter() - started


def run(peers):
    with running_yard() as yard:
        write(yard, 20)
        wall_seconds(yard, "apply")
        write(yard, 20, edit="second")
        for state, command in (("up", "up"), ("down", "down")):
            yard.run(command)
            [seconds] = medians(partial(wall_seconds, yard, "diff", code=1), rounds=7)
            yield Row(f"`diff` of 20 objects, daemon {state}", milliseconds, seconds, at_most=0.3)
    for objects in (1000, 10_000):
        with running_yard() as yard:
            write(yard, objects)
            seconds = wall_seconds(yard, "apply")
            yield Row(
                f"`apply` of {objects:,} objects", milliseconds, seconds, at_most=objects * 0.003
            )
            until_quiet(yard.daemon())
            yield Row(f"Daemon RSS after {objects:,}", megabytes, yard.daemon().memory_info().rss)
    with running_yard() as yard:
        measure = f"Push to applied, median, interval {INTERVAL_SECONDS} s"
        yield Row(measure, milliseconds, push_seconds(yard), at_most=INTERVAL_SECONDS)


def push_seconds(yard):
    ops = Ops(yard, {"yard/p.yaml": policies("p")})
    ops.pull(interval=f"{INTERVAL_SECONDS}s")
    samples = []
    for number in range(9):
        # Spread over the interval, or every push would come just after a poll.
        time.sleep(INTERVAL_SECONDS * number / 9)
        commit, pushed = ops.commit({"yard/p.yaml": policies("p", deny=[str(number)])}), time.time()
        eventually(lambda commit=commit: yard.status_of("source/ops")["appliedRevision"] == commit)
        at = yard.events("source/ops", "source.applied")[-1]["at"]
        samples.append(datetime.fromisoformat(at).timestamp() - pushed)
    return median(samples)
