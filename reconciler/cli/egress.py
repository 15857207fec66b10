"""`yard egress`: what may leave this host."""

import os
import sys

import click

from reconciler.cli import output
from reconciler.cli.client import Client
from schemas import api
from schemas.errors import refusal
from schemas.files import decode

MAX_TEXT_BYTES = 2**20


@click.group()
def egress() -> None:
    """See what may leave this host."""


@egress.command()
@click.argument("text", default="-", metavar="[TEXT|-]")
@output.formats()
def preview(text: str, format: str) -> int:
    """Show exactly what would leave for this text, or for stdin. Exits 1 if nothing would.

    \b
    Example:
      yard egress preview "Land the fix for Project Falcon?"
    """
    content = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1) if text == "-" else os.fsencode(text)
    if len(content) > MAX_TEXT_BYTES:
        raise refusal(f"the text is over {MAX_TEXT_BYTES >> 20} MiB", "preview a part of it")
    seen = Client().call(api.PREVIEW_EGRESS({"text": decode(content, "the text")}))
    if format == "json":
        output.show_json(seen)
    elif seen["text"] is None:
        output.say(f"Nothing would leave: {seen['obstacle']}.", fg="red")
    else:
        output.show(seen["text"].removesuffix("\n"))
        output.say(f"Replaced: credentials {seen['credentials']}, terms {seen['terms']}.")
    return int(seen["text"] is None)
