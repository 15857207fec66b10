"""The commands that tell what has happened."""

from collections.abc import Iterator
from datetime import datetime

import click

from reconciler.cli import output, waiting
from reconciler.cli.client import Client
from schemas import api
from schemas.api import Event, EventsRequest

_name = click.argument("name", nargs=-1, metavar="[KIND/NAME]")
_tail = click.option("--tail", default=200, show_default=True, help="How many events to show.")


@click.command()
@_name
@click.option("-w", "--watch", is_flag=True, help="Keep printing events as they happen.")
@click.option("--since", type=int, metavar="SEQ", help="Start after the event with this `seq`.")
@_tail
@output.formats()
def events(name: tuple[str, ...], watch: bool, since: int | None, tail: int, format: str) -> None:
    """Show what has happened, to everything or to one object.

    \b
    Example:
      yard events --watch
    """
    _tell(Client(), EventsRequest(about=_ref(name), after=since, limit=tail), watch, format)


@click.command()
@_name
@click.option("-f", "--follow", is_flag=True, help="Keep printing events as they happen.")
@_tail
@output.formats()
def logs(name: tuple[str, ...], follow: bool, tail: int, format: str) -> None:
    """Show an object's events and, for a seat, its terminal.

    \b
    Example:
      yard logs work/fix-rounding --follow
      yard logs seat/builders-dev-1
    """
    client, ref = Client(), _ref(name)
    is_seat = ref and ref.lower().startswith("seat") and not follow
    terminal = client.call(api.LOGS({"ref": ref}))["text"] if ref and is_seat else ""
    _tell(
        client, EventsRequest(about=ref, after=None, limit=tail), follow, format, terminal=terminal
    )
    if terminal and format != "json":
        output.show("\nTerminal", bold=True)
        output.show(terminal)


@click.command()
@_name
@_tail
@output.formats()
def history(name: tuple[str, ...], tail: int, format: str) -> None:
    """Show changes of spec, and each Source's revisions with their commit and author.

    \b
    Example:
      yard history source/ops
    """
    ref = _ref(name)
    about = f"source/{ref}" if ref and "/" not in ref else ref
    _tell(
        Client(), EventsRequest(about=about, after=None, limit=tail, specsOnly=True), False, format
    )


def show_event(event: Event, with_subject: bool) -> None:
    at = datetime.fromisoformat(event["at"]).astimezone().strftime("%b %d %H:%M:%S")
    subject = f"{event['subject']}  " if with_subject else ""
    by = f" [{event['actor']}]" if event["actor"].startswith("person") else ""
    detail = output.plain(output.indented(event["detail"]).lstrip() + by)
    click.echo(f"{output.styled(at, dim=True)}  {event['action']:<17} {subject}{detail}")


def _ref(words: tuple[str, ...]) -> str | None:
    return next(iter(waiting.refs(words)), None)


def _tell(client: Client, request: EventsRequest, follow: bool, format: str, **more: str) -> None:
    found = client.call(api.EVENTS(request))["items"]
    if format == "json" and not follow:
        output.show_json({"items": found, **more})
        return
    for event in _followed(client, request, found) if follow else found:
        if format == "json":
            output.show_json(event, one_line=True)
        else:
            show_event(event, with_subject=event["subject"] != request["about"])


def _followed(client: Client, request: EventsRequest, found: list[Event]) -> Iterator[Event]:
    after = request["after"] or 0
    while True:
        for event in found:
            after = event["seq"]
            yield event
        reply = client.hold(
            api.EVENTS({**request, "after": after, "limit": 1000, "holdSeconds": 30})
        )
        found = reply["items"] if reply else []
