"""The commands by which a person decides."""

import sys

import click

from reconciler.cli import output, waiting
from reconciler.cli.client import Client
from schemas import api
from schemas.api import Review
from schemas.errors import refusal


@click.command()
@output.formats()
def approvals(format: str) -> None:
    """List all that waits for you: changes, commands, hosts, retries and mass deletions.

    \b
    Example:
      yard approvals
    """
    found = Client().call(api.QUESTIONS({}))
    if format == "json":
        output.show_json(found)
    elif found["items"]:
        output.show_table(
            [
                {
                    "name": it["ref"],
                    "kind": it["kind"],
                    "for": it["about"],
                    "question": it["question"],
                }
                for it in found["items"]
            ]
        )
    else:
        output.say("Nothing is waiting for you.")


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="KIND/NAME...")
@click.option("-y", "--yes", is_flag=True, help="Do not ask. Off a terminal, it never does.")
@click.option("--commit", metavar="SHA", help="Refuse unless the change is this commit.")
@click.option("--always", is_flag=True, help="Also print the Policy rule that would allow it.")
@output.formats()
def approve(
    names: tuple[str, ...], yes: bool, commit: str | None, always: bool, format: str
) -> int:
    """See a change, a command or a host, and allow it; or let a blocked item try again.

    \b
    Example:
      yard approve work/fix-rounding
      yard approve approval/3f9c2a71d0 --always
    """
    client = Client()
    approved = []
    for review in _reviews(client, names):
        if commit and not (len(commit) >= 7 and review["id"].startswith(commit)):
            raise refusal(f"{review['ref']} is now at {review['id']}", "look at it again")
        if always and not review["rule"]:
            raise refusal(
                f"no Policy rule can allow {review['ref']}", "approve it without --always"
            )
        if format != "json":
            show_review(review)
        asks = sys.stdin.isatty() and not yes and format != "json"
        if asks and not click.confirm(output.plain(review["question"]), err=True):
            return 1
        approved.append(_answer(client, review, True, format))
        if always and format != "json":
            _show_rule(review)
    if format == "json":
        output.show_json({"items": approved})
    return 0


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="KIND/NAME...")
@output.formats()
def deny(names: tuple[str, ...], format: str) -> None:
    """Refuse what is waiting for you. A change ends as Denied; an agent is told, and goes on.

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


def _show_rule(review: Review) -> None:
    named = f"policy/{review['policy']}" if review["policy"] else "a Policy that its crew names"
    output.say(f"To allow it from now on, add this to {named}, and commit it:")
    output.show_yaml([{"spec": review["rule"]}])


def _reviews(client: Client, names: tuple[str, ...]) -> list[Review]:
    is_kind_and_names = names[0] in ("work", "source", "approval")
    refs = waiting.refs(names) if is_kind_and_names else names
    return [client.call(api.REVIEW({"ref": ref})) for ref in refs]


def _answer(client: Client, review: Review, approved: bool, format: str) -> Review:
    client.call(api.ANSWER({"ref": review["ref"], "id": review["id"], "approved": approved}))
    if format != "json":
        output.show(f"{review['ref']} {'approved' if approved else 'denied'}")
    return review
