"""A scratch yard with its daemon up, watched through the API so that watching costs little."""

import time
from contextlib import contextmanager
from itertools import count
from tempfile import TemporaryDirectory

import psutil

from reconciler.cli.client import Client
from schemas import api
from state.home import Home
from tests.bench import costs
from tests.support.yard import Yard, condition, eventually, spec

# Python, because the shell and `date` of macOS know no fractions of a second.
STAMPING_AGENT = """exec python -I -S -c 'import time; print(time.time()); print("RESULT: ok")'"""
HANDS_OFF_SECONDS = 0.25


@contextmanager
def running_yard():
    with TemporaryDirectory(prefix="bench-") as root, BenchYard(root) as yard:
        yard.run("up")
        yield yard


class BenchYard(Yard):
    def __init__(self, root):
        super().__init__(root)
        self.call = Client(Home(self.home)).call
        self._names = (f"sample-{number}" for number in count())

    def staff(self, seats, script=STAMPING_AGENT):
        self.apply(spec("Host", "local", capacity={"seats": seats}))
        self.shop(script, replicas=seats)
        self.until_idle(seats)

    def until_idle(self, seats):
        def idle():
            rows = self.call(api.TABLE({"kind": "seats", "names": []}))["rows"]
            return sum(row["reason"] == "Idle" for row in rows) == seats

        eventually(idle, seconds=60)

    def add_by_api(self, name):
        self.call(api.ADD_WORK({"name": name, "spec": {"prompt": "Do it."}}))

    def add_by_command(self, name):
        self.run("work", "add", "Do it.", "--name", name)

    def dispatch_seconds(self, add, received_at):
        """From the start of `add(name)` until `received_at(item)`, with one seat that is idle."""
        name, started = next(self._names), time.time()
        add(name)
        time.sleep(HANDS_OFF_SECONDS)  # Polling would compete with what is being timed.
        item = eventually(lambda: self._finished(name))
        self.until_idle(1)
        return received_at(item) - started

    def command_dispatch_seconds(self):
        return self.dispatch_seconds(self.add_by_api, stamped_at)

    def cost_of(self, *args):
        return costs.of_command(self.command, *args, env=self.env, cwd=self.root)

    def daemon(self):
        return psutil.Process(self.pid)

    def _finished(self, name):
        [item] = self.call(api.LIST({"kind": "work", "names": [name]}))["items"]
        ready = condition(item, "Ready")
        return item if ready and ready["status"] == "True" else None


def stamped_at(item):
    """When the stamping agent had this item."""
    return float(item["status"]["report"].split()[0])
