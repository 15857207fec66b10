"""The commands by which a person decides."""

import sys

import click

from reconciler.cli import output, waiting
from reconciler.cli.client import Client
from schemas import api
from schemas.api import Review
from schemas.errors import refusal


@click.command()
@click.argument("names", nargs=-1, metavar="[KIND/NAME]...")
@click.option("-y", "--yes", is_flag=True, help="Do not ask. Off a terminal, it never does.")
@click.option("--commit", metavar="SHA", help="Refuse unless the change is this commit.")
@output.formats()
def approve(names: tuple[str, ...], yes: bool, commit: str | None, format: str) -> int:
    """See a change's diff and let it land, or let a blocked item try again.

    With no name, it lists what is waiting.

    \b
    Example:
      yard approve work/fix-rounding
    """
    client = Client()
    if not names:
        return _list_waiting(client, format)
    approved = []
    for review in _reviews(client, names):
        if commit and not (len(commit) >= 7 and review["id"].startswith(commit)):
            raise refusal(f"{review['ref']} is now at {review['id']}", "look at it again")
        if format != "json":
            show_review(review)
        asks = sys.stdin.isatty() and not yes and format != "json"
        if asks and not click.confirm(output.plain(review["question"]), err=True):
            return 1
        approved.append(_answer(client, review, True, format))
    if format == "json":
        output.show_json({"items": approved})
    return 0


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="KIND/NAME...")
@output.formats()
def deny(names: tuple[str, ...], format: str) -> None:
    """Refuse what is waiting for you. The item ends as Denied, and its commits are kept.

    \b
    Example:
      yard deny work/fix-rounding
    """
    client = Client()
    denied = [_answer(client, review, False, format) for review in _reviews(client, names)]
    if format == "json":
        output.show_json({"items": denied})


def show_review(review: Review) -> None:
    if review["evidence"]:
        output.show(review["evidence"] + "\n")
    if review["diff"]:
        output.show_patch(review["diff"].split("\n"))
    for concern in review["concerns"]:
        output.show(f"Look closely: {concern}", fg="yellow", bold=True)


def _reviews(client: Client, names: tuple[str, ...]) -> list[Review]:
    refs = (ref if "/" in ref else f"work/{ref}" for ref in waiting.refs(names))
    return [client.call(api.REVIEW({"ref": ref})) for ref in refs]


def _answer(client: Client, review: Review, approved: bool, format: str) -> Review:
    client.call(api.ANSWER({"ref": review["ref"], "id": review["id"], "approved": approved}))
    if format != "json":
        output.show(f"{review['ref']} {'approved' if approved else 'denied'}")
    return review


def _list_waiting(client: Client, format: str) -> int:
    questions = client.call(api.STATUS({}))["questions"]
    if format == "json":
        output.show_json({"items": questions})
    elif questions:
        output.show_table([{"name": it["ref"], "question": it["question"]} for it in questions])
    else:
        output.say("Nothing is waiting for you.")
    return 0
