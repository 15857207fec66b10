"""What the gate adds to one allowed Bash call."""

import json
import shlex
from functools import partial

from tests.bench import costs
from tests.bench.peers.packages import NAH, SAFETY_NET, cleared_environment
from tests.bench.report import Row, milliseconds
from tests.bench.sampling import WARM_UP_ROUNDS, Absent, medians
from tests.bench.yards import running_yard
from tests.support.yard import eventually

ROUNDS = 21
COMMAND = "git status --short && git diff --stat | tail -n 5"
PEER_HOOKS = {NAH: "nah _claude-hook", SAFETY_NET: "cc-safety-net hook --claude-code"}
# It keeps its claim while the benchmark calls the hook with the environment of its launch.
LENDING_AGENT = """python -c 'import json, os; print(json.dumps(dict(os.environ)))' > launch.json
exec sleep 600"""


def run(peers):
    with running_yard() as yard:
        clone = yard.home / "seats/crew-bot-1/clones/shop"
        env = claimed_launch(yard, clone)
        relay = Hook(env["YARD_HOOK"], env, clone)
        rivals = [peer_hook(peers, package, yard.root, clone) for package in PEER_HOOKS]
        hooks, daemon = [relay, *rivals], yard.daemon()

        # Over the whole run, since the daemon copies each audit row after it has answered.
        before = costs.cpu_seconds(daemon)
        client_cpu, *their_cpu = medians(*(it.cpu_seconds for it in hooks), rounds=ROUNDS)
        daemon_cpu = (costs.cpu_seconds(daemon) - before) / (WARM_UP_ROUNDS + ROUNDS)
        wall, *their_wall = medians(*(it.wall_seconds for it in hooks), rounds=ROUNDS)

    total_cpu, names = client_cpu + daemon_cpu, [package.name for package in PEER_HOOKS]
    for name, cpu in zip(names, their_cpu, strict=True):
        yield Row("Hook CPU, relay and daemon", milliseconds, total_cpu, cpu, name, times_better=5)
    yield Row("Hook CPU, the daemon's part", milliseconds, daemon_cpu)
    for name, seconds in zip(names, their_wall, strict=True):
        yield Row("Hook wall time", milliseconds, wall, seconds, name)


def claimed_launch(yard, clone):
    yard.staff(seats=1, script=LENDING_AGENT)
    yard.add("hold-a-claim")
    lent = clone / "launch.json"
    return json.loads(eventually(lambda: lent.exists() and lent.read_text()))


def peer_hook(peers, package, scratch, clone):
    programs = peers.programs(package)
    if isinstance(programs, Absent):
        return programs
    return Hook(PEER_HOOKS[package], cleared_environment(scratch / package.name, programs), clone)


class Hook:
    def __init__(self, command, env, clone):
        event = {
            "hook_event_name": "PreToolUse",
            "session_id": "bench",
            "cwd": str(clone),
            "tool_name": "Bash",
            "tool_input": {"command": COMMAND},
        }
        self._call = partial(
            costs.of_command, *shlex.split(command), env=env, cwd=clone, stdin=json.dumps(event)
        )

    def cpu_seconds(self):
        return self._allowed_call().cpu_seconds

    def wall_seconds(self):
        return self._allowed_call().wall_seconds

    def _allowed_call(self):
        cost = self._call()
        if cost.output:  # Silence is consent too.
            answer = json.loads(cost.output)["hookSpecificOutput"]
            assert answer["permissionDecision"] == "allow", answer
        return cost
