"""From adding an item until an idle seat has its prompt."""

from contextlib import contextmanager
from datetime import datetime
from functools import partial
from itertools import repeat

from schemas import api
from tests.bench.report import Row, milliseconds
from tests.bench.sampling import Absent, medians
from tests.bench.yards import running_yard, stamped_at
from tests.support import agent_clis
from tests.support.model_server import ModelServer, say
from tests.support.yard import spec


def run(peers):
    with running_yard() as yard, claude_sampler() as claude, peers.cao(seats=1) as cao:
        yard.staff(seats=1)
        samplers = {
            "Item added to prompt received, `command` agent": yard.command_dispatch_seconds,
            "Item added to prompt received, Claude Code": claude,
            "`yard work add` started to prompt received, `command` agent": partial(
                yard.dispatch_seconds, yard.add_by_command, stamped_at
            ),
        }
        *ours, theirs = medians(*samplers.values(), cao.dispatch_seconds, rounds=11)
    for measure, seconds in zip(samplers, ours, strict=True):
        yield Row(measure, milliseconds, seconds, theirs, "CAO", times_better=5)


@contextmanager
def claude_sampler():
    if not agent_clis.is_current():
        yield Absent("Claude Code is not installed")
        return
    with ModelServer(repeat(say("RESULT: ok"))) as model, running_yard() as yard:
        staff_with_claude(yard, model)
        yield partial(yard.dispatch_seconds, yard.add_by_api, partial(acknowledged_at, yard))


def staff_with_claude(yard, model, replicas=1):
    (yard.root / "key.txt").write_text("sk-ant-dummy-0123456789abcdefghij\n")
    binary = str(agent_clis.find("claude"))
    account = {"binary": binary, "baseUrl": model.url, "apiKeyFile": "key.txt"}
    seats = [{"name": "dev", "agent": "claude", "account": "scripted", "replicas": replicas}]
    yard.shop("true")
    yard.apply(
        spec("Host", "local", capacity={"seats": replicas}),
        spec("Account", "scripted", agent="claude", **account),
        spec("Crew", "crew", repos=["shop"], seats=seats),
    )
    yard.wait("crew/crew")
    yard.until_idle(replicas)


def acknowledged_at(yard, item):
    """Claude Code's UserPromptSubmit hook is what sets an item running."""
    request = {"about": f"work/{item['metadata']['name']}", "after": None, "limit": 100}
    events = yard.call(api.EVENTS(request))["items"]
    [running] = (event for event in events if event["action"] == "work.running")
    return datetime.fromisoformat(running["at"]).timestamp()
