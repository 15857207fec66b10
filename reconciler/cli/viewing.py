"""The commands that show how things stand."""

import time
from collections.abc import Iterator

import click

from reconciler.cli import deciding, output, waiting
from reconciler.cli.client import Client, DaemonLost
from schemas import api
from schemas.api import Description, Event, ListRequest, Status

_DAEMON_DOWN = "The daemon is not running, so this is what it last stored."


@click.command()
@output.formats()
def status(format: str) -> int:
    """What needs you, and what every seat is doing. Exits 1 if the daemon is down.

    \b
    Example:
      yard status
    """
    client = Client()
    found = client.call(api.STATUS({}))
    if client.offline:
        found |= {"pid": None, "home": str(client.home.root)}
    if format == "json":
        output.show_json(found)
    else:
        _show_status(found)
    return int(client.offline)


@click.command()
@click.argument("kind")
@click.argument("names", nargs=-1)
@output.formats("yaml", "name", "wide")
def get(kind: str, names: tuple[str, ...], format: str) -> None:
    """List objects of a kind, or show some by name.

    \b
    Example:
      yard get seats
      yard get work fix-rounding -o yaml
    """
    kind, _, first = kind.partition("/")
    request = ListRequest(kind=kind, names=[n.rpartition("/")[2] for n in (first, *names) if n])
    client = Client()
    if format in ("text", "wide"):
        if rows := client.call(api.TABLE(request))["rows"]:
            output.show_table(rows, without=() if format == "wide" else ("message",))
        else:
            output.say("There are none.")
    else:
        listed = client.call(api.LIST(request))
        if format == "json":
            output.show_json(listed["items"][0] if len(request["names"]) == 1 else listed)
        elif format == "yaml":
            output.show_yaml(listed["items"])
        elif listed["items"]:
            output.show(
                "\n".join(
                    f"{it['kind'].lower()}/{it['metadata']['name']}" for it in listed["items"]
                )
            )
    if client.offline:
        output.say(_DAEMON_DOWN)


@click.command()
@click.argument("name", nargs=-1, required=True, metavar="KIND/NAME")
@output.formats()
def describe(name: tuple[str, ...], format: str) -> None:
    """Show an object's spec, status and recent events, and any change that awaits approval.

    \b
    Example:
      yard describe work/fix-rounding
    """
    client = Client()
    for ref in waiting.refs(name):
        described = client.call(api.DESCRIBE({"ref": ref}))
        if format == "json":
            output.show_json(described)
        else:
            _show_description(described)
    if client.offline:
        output.say(_DAEMON_DOWN)


@click.command()
@click.argument("name", nargs=-1, metavar="[KIND/NAME]")
@click.option("-f", "--follow", is_flag=True, help="Keep printing events as they happen.")
@click.option("--tail", default=200, show_default=True, help="How many events to start with.")
@output.formats()
def logs(name: tuple[str, ...], follow: bool, tail: int, format: str) -> None:
    """Show what has happened to an object, or to all. For a seat, its terminal follows.

    \b
    Example:
      yard logs work/fix-rounding --follow
      yard logs seat/builders-dev-1
    """
    client, ref = Client(), next(iter(waiting.refs(name)), None)
    events = client.call(api.EVENTS({"about": ref, "after": None, "limit": tail}))["items"]
    is_seat = ref and ref.lower().startswith("seat") and not follow
    terminal = (
        client.call(api.LOGS({"ref": ref}))["text"] if ref and (is_seat or not events) else ""
    )
    if format == "json" and not follow:
        output.show_json({"items": events, "terminal": terminal})
        return
    for event in followed(client, ref, events) if follow else events:
        if format == "json":
            output.show_json(event, one_line=True)
        else:
            _show_event(event, with_subject=event["subject"] != ref)
    if terminal:
        output.show("\nTerminal", bold=True)
        output.show(terminal)


def followed(client: Client, about: str | None, first: list[Event]) -> Iterator[Event]:
    events, after = first, 0
    while True:
        for event in events:
            after = event["seq"]
            yield event
        try:
            reply = client.call(
                api.EVENTS({"about": about, "after": after, "limit": 1000, "holdSeconds": 30})
            )
            events = reply["items"]
        except DaemonLost:
            events = []
        if client.offline:
            time.sleep(waiting.OFFLINE_POLL_SECONDS)


def _show_status(found: Status) -> None:
    if found["pid"]:
        output.show(f"yard is up (pid {found['pid']}, home {found['home']})", fg="green")
    else:
        output.show(
            f"yard is not running (home {found['home']}); start it with `yard up`", fg="red"
        )
    if found["questions"]:
        output.show("\nNeeds you (yard approve, yard deny)", bold=True, fg="yellow")
        for question in found["questions"]:
            output.show(f"  {question['ref']}  {question['question']}")
    if found["troubles"]:
        output.show("\nNot ready", bold=True, fg="red")
        for trouble in found["troubles"]:
            message = output.indented(trouble["message"]).lstrip()
            output.show(f"  {trouble['ref']}  {trouble['reason']}: {message}")
    if found["seats"]:
        output.show("\nSeats", bold=True)
        output.show_table(found["seats"], without=("message",), indent="  ")
    if found["work"]:
        output.show("\nWork", bold=True)
        output.show("  " + ", ".join(f"{n} {state}" for state, n in found["work"].items()))


def _show_description(described: Description) -> None:
    it = described["object"]
    conditions = it["status"].pop("conditions")
    output.show(f"{it['kind'].lower()}/{it['metadata']['name']}", bold=True)
    output.show_yaml([{part: _without_blanks(it[part]) for part in ("metadata", "spec", "status")}])
    if conditions:
        output.show("\nConditions", bold=True)
        columns = ("type", "status", "reason", "message")
        output.show_table([{name: c[name] for name in columns} for c in conditions], indent="  ")
    if described["waitingFor"]:
        output.show(f"\nPending: {described['waitingFor']}")
    if described["events"]:
        output.show("\nEvents", bold=True)
        for event in described["events"]:
            _show_event({**event, "detail": event["detail"].partition("\n")[0]}, with_subject=False)
    if review := described["review"]:
        output.show()
        deciding.show_review(review)
        output.show(f"{review['question']} Answer with `yard approve` or `yard deny`.", bold=True)


def _without_blanks(fields: api.Json) -> api.Json:
    return {name: value for name, value in fields.items() if value not in ("", [], {})}


def _show_event(event: Event, with_subject: bool) -> None:
    from datetime import datetime

    at = datetime.fromisoformat(event["at"]).astimezone().strftime("%b %d %H:%M:%S")
    subject = f"{event['subject']}  " if with_subject else ""
    detail = output.indented(event["detail"]).lstrip()
    click.echo(
        f"{output.styled(at, dim=True)}  {event['action']:<17} {subject}{output.plain(detail)}"
    )
