"""`yard send` and `yard heavy`."""

import sys

import click

from controllers.seats.slots import run_in_slot
from reconciler.cli import output
from reconciler.cli.client import Client
from schemas import api


@click.command()
@click.argument("seat")
@click.argument("text", nargs=-1, required=True)
@output.formats()
def send(seat: str, text: tuple[str, ...], format: str) -> None:
    """Send a seat's agent a message, which it gets once, between turns. `-` reads stdin.

    \b
    Example:
      yard send builders-dev-1 "The staging database is down today."
    """
    said = sys.stdin.read() if text == ("-",) else " ".join(text)
    sent = Client().call(api.SEND({"ref": seat, "text": said}))
    if format == "json":
        output.show_json(sent)
    else:
        output.say(f"Message {sent['id']} is queued; `yard events {sent['ref']}` shows it arrive.")


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
def heavy(command: tuple[str, ...]) -> int:
    """Run a build or a test suite once a heavy slot is free, and exit as it does.

    \b
    Example:
      yard heavy -- cargo test
    """

    def hold(id: str, keep: bool) -> bool:
        # A new client each time, since the daemon may restart under a long job.
        return Client().call(api.HEAVY({"id": id, "keep": keep}))["held"]

    return run_in_slot(command, hold)
