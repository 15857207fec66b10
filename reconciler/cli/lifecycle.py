"""Starting and stopping the daemon."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import click

from reconciler import lock
from reconciler.cli import output
from reconciler.cli.client import Client
from schemas import api
from schemas.errors import Problem, Refusal, refusal
from state.home import Home

PATIENCE_SECONDS = 90


@click.command()
@output.formats()
def up(format: str) -> None:
    """Start the daemon in the background, and return when it is ready.

    Seats and checks get the PATH and toolchains of the shell that runs this.

    \b
    Example:
      yard up
    """
    client = Client()
    already = client.daemon() is not None
    pid = start(client)
    if format == "json":
        output.show_json({"pid": pid, "home": str(client.home.root)})
    else:
        output.say(
            f"yard is {'already ' if already else ''}up (pid {pid}, home {client.home.root})"
        )


@click.command()
@click.option("--seats", is_flag=True, help="Stop the agents too. They resume at the next `up`.")
@output.formats()
def down(seats: bool, format: str) -> None:
    """Stop the daemon. Seats live on, but every tool call is refused until it is back.

    \b
    Example:
      yard down --seats
    """
    was_up = stop(Client(), seats)
    if format == "json":
        output.show_json({"stopped": was_up, "seats": seats})
    else:
        state = "yard is down" if was_up else "yard was not running"
        output.say(f"{state}; its seats are stopped" if seats else state)


@click.command()
@output.formats()
def daemon(format: str) -> None:
    """Run the daemon in the foreground.

    \b
    Example:
      yard daemon
    """
    from reconciler.daemon import serve

    serve(Home.from_environment())


def start(client: Client) -> int:
    """Returns the daemon's pid once it answers."""
    home = client.home
    if not client.daemon():
        home.create()
        with home.log.open("ab") as log:
            said_before = log.tell()
            child = subprocess.Popen(
                [sys.executable, "-I", "-m", "reconciler", "daemon"],
                # Each thread would otherwise get a heap of its own from glibc.
                env={"MALLOC_ARENA_MAX": "1", **os.environ, "YARD_HOME": str(home.root)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not lock.published(home):
            if child.poll() is not None or time.monotonic() > deadline:
                said = home.log.read_bytes()[said_before:].decode(errors="replace").strip()
                raise Refusal([Problem("the daemon did not start")], said)
            time.sleep(0.01)
    pid = client.call(api.STATUS({}))["pid"]
    if client.offline or not pid:
        raise refusal("the daemon stopped as soon as it had started", f"see {home.log}")
    return pid


def stop(client: Client, seats: bool) -> bool:
    """Returns whether the daemon was up."""
    if endpoint := client.daemon():
        with suppress(ProcessLookupError):
            os.kill(endpoint.pid, signal.SIGTERM)
        _await_exit(client.home, endpoint.pid)
    if seats:
        client.call(api.STOP_SEATS({}))
    return endpoint is not None


def _await_exit(home: Home, pid: int) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with lock.try_lock(home) as locked:
            if locked:
                return
        time.sleep(0.01)
    raise refusal(f"the daemon (pid {pid}) has not stopped", f"`kill -9 {pid}` loses nothing")
