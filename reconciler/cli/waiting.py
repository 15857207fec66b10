"""Waiting for a condition."""

import time
from collections.abc import Callable, Sequence

import click

from reconciler.cli import output
from reconciler.cli.client import Client, DaemonLost
from reconciler.cli.output import Function
from schemas import api, durations
from schemas.api import Waited, WaitRequest

OFFLINE_POLL_SECONDS = 0.5


def timeout_option(default: str) -> Callable[[Function], Function]:
    help = "How long to wait, such as 90s or 10m."
    return click.option(
        "--timeout",
        type=durations.seconds,
        default=default,
        metavar="DURATION",
        show_default=True,
        help=help,
    )


def refs(words: Sequence[str]) -> list[str]:
    """`KIND/NAME...`, or `KIND NAME...`."""
    if len(words) > 1 and "/" not in words[0]:
        return [f"{words[0]}/{name}" for name in words[1:]]
    return list(words)


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="KIND/NAME...")
@click.option("--for", "goal", required=True, help="`condition=TYPE[=STATUS]`, or `delete`.")
@timeout_option("1h")
@output.formats()
def wait(names: tuple[str, ...], goal: str, timeout: float, format: str) -> int:
    """Wait for a condition of the current spec. Exits 1 on timeout, or if a person is needed.

    \b
    Example:
      yard wait work/fix-rounding --for=condition=Landed --timeout=30m
    """
    word, _, rest = goal.partition("=")
    condition, _, status = rest.partition("=")
    valid = status.lower() in ("", "true", "false", "unknown")
    if goal != "delete" and not (word == "condition" and condition and valid):
        raise click.UsageError("--for takes condition=TYPE, condition=TYPE=False, or delete.")
    code = until(Client(), refs(names), condition or None, timeout, status or "True")
    if format == "json":
        output.show_json({"met": not code, "for": goal, "items": refs(names)})
    elif not code:
        output.show(
            "\n".join(f"{ref} {'condition met' if condition else 'deleted'}" for ref in refs(names))
        )
    return code


def until(
    client: Client, refs: Sequence[str], condition: str | None, timeout: float, status: str = "True"
) -> int:
    """Returns the exit code, and tells of progress on stderr."""
    deadline = time.monotonic() + timeout
    for ref in refs:
        request = WaitRequest(ref=ref, condition=condition, status=status, seen="")
        waited = _follow(client, request, deadline)
        if not waited["met"]:
            verdict = "gave up" if waited["hopeless"] else "timed out"
            goal = f"{condition}={status}" if condition else "deletion"
            output.say(f"{ref}: {verdict} waiting for {goal}: {waited['message']}", fg="red")
            return 1
    return 0


def _follow(client: Client, request: WaitRequest, deadline: float) -> Waited:
    said = ""
    while True:
        left = deadline - time.monotonic()
        try:
            waited = client.call(api.WAIT({**request, "holdSeconds": max(0, left)}))
        except DaemonLost:
            if left <= 0:
                raise
            continue
        request["seen"] = waited["message"]
        if client.offline:
            waited["message"] += " (the daemon is not running; start it with `yard up`)"
        if waited["met"] or waited["hopeless"] or time.monotonic() >= deadline:
            return waited
        if waited["message"] != said:
            output.say(f"{request['ref']}: {(said := waited['message'])}", dim=True)
        if client.offline:
            time.sleep(min(OFFLINE_POLL_SECONDS, left))
