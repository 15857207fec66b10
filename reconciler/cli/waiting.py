"""Waiting for a condition."""

import time
from collections.abc import Callable, Mapping, Sequence

import click

from reconciler.cli import output
from reconciler.cli.client import Client
from reconciler.cli.output import Function
from schemas import api, durations
from schemas.api import Waited, WaitRequest
from schemas.errors import refusal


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


selector_option = click.option(
    "-l", "--selector", help="Only objects with such labels, as in team=web,tier!=qa."
)


def selected(client: Client, words: Sequence[str], selector: str | None) -> list[str]:
    """As `refs`, or with a selector, the matching objects of one kind."""
    if selector is None:
        return refs(words)
    if len(words) != 1 or "/" in words[0] or not selector.strip():
        raise click.UsageError("-l takes some labels, and goes with one kind and no names.")
    found = client.call(api.LIST({"kind": words[0], "names": [], "selector": selector}))["items"]
    if not found:
        raise refusal(f"no {words[0]} matches {selector}", f"see `yard get {words[0]} -o yaml`")
    return list(map(ref_of, found))


def ref_of(it: api.Json) -> str:
    return f"{it['kind'].lower()}/{it['metadata']['name']}"


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="KIND/NAME...")
@click.option("--for", "goal", required=True, help="`condition=TYPE[=STATUS]`, or `delete`.")
@selector_option
@timeout_option("1h")
@output.formats()
def wait(
    names: tuple[str, ...], goal: str, selector: str | None, timeout: float, format: str
) -> int:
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
    client = Client()
    awaited = selected(client, names, selector)
    code = until(client, dict.fromkeys(awaited, condition or None), timeout, status or "True")
    if format == "json":
        output.show_json({"met": not code, "for": goal, "items": awaited})
    elif not code:
        output.show(
            "\n".join(f"{ref} {'condition met' if condition else 'deleted'}" for ref in awaited)
        )
    return code


def until(
    client: Client, goals: Mapping[str, str | None], timeout: float, status: str = "True"
) -> int:
    """Wait for each object's condition, or with None for it to go. Returns the exit code."""
    deadline = time.monotonic() + timeout
    for ref, condition in goals.items():
        request = WaitRequest(ref=ref, condition=condition, status=status, seen="")
        waited = _follow(client, request, deadline)
        if not waited["met"]:
            verdict = "gave up" if waited["hopeless"] else "timed out"
            goal = f"{condition}={status}" if condition else "deletion"
            output.say(f"{ref}: {verdict} waiting for {goal}: {waited['message']}", fg="red")
            output.say(f"See `yard why {ref}`.")
            return 1
    return 0


def _follow(client: Client, request: WaitRequest, deadline: float) -> Waited:
    said = ""
    waited = client.call(api.WAIT(request))
    while True:
        request["seen"] = waited["message"]
        if client.offline:
            waited["message"] += " (the daemon is not running; start it with `yard up`)"
        left = deadline - time.monotonic()
        if waited["met"] or waited["hopeless"] or left <= 0:
            return waited
        if (headline := waited["message"].partition("\n")[0]) != said:
            output.say(f"{request['ref']}: {(said := headline)}", dim=True)
        waited = client.hold(api.WAIT({**request, "holdSeconds": left})) or waited
