"""`yard attach` and `yard screen`: a seat's terminal."""

import sys

import click

from reconciler.cli import output
from reconciler.cli.client import Client
from schemas import api
from schemas.errors import refusal


@click.command()
@click.argument("seat")
@output.formats()
def screen(seat: str, format: str) -> None:
    """Print what a seat's terminal shows now.

    \b
    Example:
      yard screen builders-dev-1
    """
    seen = _look(Client(), seat)
    if format == "json":
        output.show_json(seen)
        return
    output.show("\n".join(seen["lines"]).rstrip())
    if not seen["running"]:
        output.say("Its agent has ended; this is its last screen.", dim=True)


@click.command()
@click.argument("seat")
@click.option("--read-only", is_flag=True, help="Watch, without typing or resizing.")
def attach(seat: str, read_only: bool) -> None:
    """Work in a seat's terminal. Ctrl-] detaches, and the agent carries on.

    \b
    Example:
      yard attach builders-dev-1 --read-only
    """
    # Imported here, so that `yard screen` and `yard --help` do not pay for them.
    from controllers.host.tokens import Tokens
    from controllers.seats.desk import Desk
    from controllers.seats.holder.client import HolderError
    from reconciler.cli.viewer import Viewer

    client = Client()
    seen = _look(client, seat)
    ref, name = seen["ref"], seen["ref"].partition("/")[2]
    if not seen["running"]:
        raise refusal(
            f"{ref} has no running agent", f"see `yard why {ref}` or `yard screen {name}`"
        )
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise refusal("attaching needs a terminal", f"print the screen with `yard screen {name}`")
    try:
        Viewer(ref, Desk(client.home, name).holder(Tokens.load(client.home)), read_only).run()
    except HolderError as error:
        fix = f"use `yard screen {name}`, or `yard down --seats && yard up` for new holders"
        raise refusal(f"{ref}: {error}", fix) from None
    output.say(f"Detached from {ref}.")


def _look(client: Client, seat: str) -> api.Screen:
    return client.call(api.SCREEN({"ref": seat}))
