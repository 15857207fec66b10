"""Running the demo, and telling of it as it happens."""

import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from controllers.host.cells import Cells, Tenant
from controllers.host.environment import Operator
from reconciler.cli import lifecycle, waiting
from reconciler.cli.client import Client
from reconciler.demo import stage
from schemas import api
from schemas.api import Event, Json
from schemas.errors import refusal
from schemas.policy import PolicySpec
from state.home import Home

SCRIPT_SECONDS = 120
MODEL_SECONDS = 1200


def run(
    agent: str | None, tell: Callable[[Event], None], warn: Callable[[str], None]
) -> tuple[list[Json], str]:
    """Returns the items as they ended, and the log of main."""
    with (
        tempfile.TemporaryDirectory(prefix="yard-demo-") as scratch,
        _yard(Path(scratch)) as client,
    ):
        repository = Path(scratch).resolve() / "shop"
        git = stage.make_repository(repository)
        account = _borrow_account(agent, client.home) if agent else None
        problem = Cells(client.home, Operator.observe()).problem(Tenant("", "", None, PolicySpec()))
        if problem and agent:
            raise refusal(problem)
        if problem:
            warn(f"The script runs with the sandbox turned off, because {problem}")
        client.call(api.APPLY({"files": [stage.specs(repository, account, not problem)]}))
        if agent and waiting.until(client, {f"account/{agent}": "Ready"}, timeout=60):
            raise refusal(f"account/{agent} cannot be used", f"run `yard account login {agent}`")
        items = _watch(client, tell, MODEL_SECONDS if agent else SCRIPT_SECONDS)
        return items, git("log", "--first-parent", "--format=%h %s", "main")


@contextmanager
def _yard(scratch: Path) -> Iterator[Client]:
    client = Client(Home(scratch.resolve() / "yard"))
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        lifecycle.start(client)
        yield client
    finally:
        lifecycle.stop(client, seats=True)


def _borrow_account(agent: str, demo: Home) -> Json:
    """Use the operator's account where it is: a copy of a login would sign the original out."""
    own = Client()
    listed = own.call(api.LIST({"kind": "account", "names": []}))["items"]
    spec: Json = next((it["spec"] for it in listed if it["metadata"]["name"] == agent), {})
    if not spec:
        raise refusal(f"there is no account/{agent} yet", f"run `yard account login {agent}`")
    own.home.account(agent).mkdir(mode=0o700, parents=True, exist_ok=True)
    demo.account(agent).parent.mkdir()
    demo.account(agent).symlink_to(own.home.account(agent))
    return spec


def _watch(client: Client, tell: Callable[[Event], None], seconds: float) -> list[Json]:
    deadline, after = time.monotonic() + seconds, 0
    while True:
        items = client.call(api.LIST({"kind": "work", "names": []}))["items"]
        asked = {question["about"] for question in client.call(api.STATUS({}))["questions"]}
        over = time.monotonic() > deadline or all(
            it["status"]["state"] in ("Done", "Failed") or f"work/{it['metadata']['name']}" in asked
            for it in items
        )
        request = api.EVENTS(
            {"about": None, "after": after, "limit": 1000, "holdSeconds": 0 if over else 1}
        )
        for event in client.call(request)["items"]:
            after = event["seq"]
            tell(event)
        if over:
            return items
