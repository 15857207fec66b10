"""Commands about this machine's own things: logins and the audit log."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import BinaryIO

import click

from reconciler.cli import output, waiting
from reconciler.cli.client import Client
from schemas import api, durations
from schemas.errors import refusal
from state import audit_chain

EXPORT_PAGE_ROWS = 500

# With any of these, the CLI would use the operator's own credentials and store no login.
_VENDOR_VARIABLES = ("ANTHROPIC_", "CLAUDE", "OPENAI_", "CODEX_", "OPENCODE_")


@click.group()
def account() -> None:
    """Sign agents in."""


@account.command()
@click.argument("name", default="claude")
@click.argument("vendor_options", nargs=-1)
@output.formats()
def login(name: str, vendor_options: tuple[str, ...], format: str) -> int:
    """Run the vendor's own sign-in, in the account's own directory. yard never reads the login.

    \b
    Example:
      yard account login claude
      yard account login claude -- --console
    """
    client = Client()
    command = client.call(api.LOGIN({"ref": f"account/{name.removeprefix('account/')}"}))
    env = {
        name: value for name, value in os.environ.items() if not name.startswith(_VENDOR_VARIABLES)
    }
    try:
        argv = [*command["argv"], *vendor_options]
        stdout = sys.stderr if format == "json" else None
        code = subprocess.call(argv, env=env | command["env"], stdout=stdout)
    except FileNotFoundError:
        fix = f"install it, or set `binary` in {command['ref']}"
        raise refusal(f"{command['argv'][0]} was not found", fix) from None
    client.call(api.RECHECK({"ref": command["ref"]}))
    if not code and not client.offline:
        code = waiting.until(client, {command["ref"]: "Ready"}, timeout=90)
    if format == "json":
        output.show_json({"ref": command["ref"], "signedIn": not code})
    else:
        output.say(f"{command['ref']} is {'not ' if code else ''}signed in")
    return int(bool(code))


@click.group()
def audit() -> None:
    """Search, export and check the audit log."""


@audit.command("list")
@click.option("--actor", metavar="GLOB", help="Who acted, such as yard or 'person/*'.")
@click.option("--action", metavar="GLOB", help="What was done, such as 'secret.*'.")
@click.option("--subject", metavar="GLOB", help="What it was done to, such as work/fix-rounding.")
@click.option("--since", metavar="WHEN", help="A duration such as 2h, or a date or time.")
@click.option("--tail", default=200, show_default=True, help="How many of the newest to show.")
@output.formats()
def list_rows(
    actor: str | None,
    action: str | None,
    subject: str | None,
    since: str | None,
    tail: int,
    format: str,
) -> None:
    """Show the rows that match every filter, oldest first.

    \b
    Example:
      yard audit list --actor 'person/*' --since 24h
    """
    start = None if since is None else _moment(since)
    query = api.AuditQuery(actor=actor, action=action, subject=subject, since=start, limit=tail)
    found = Client().call(api.SEARCH_AUDIT(query))
    if format == "json":
        output.show_json(found)
    elif rows := found["items"]:
        cells = [{name: str(value) for name, value in row.items()} for row in rows]
        output.show_table(cells, without=("data", "hash"))
    else:
        output.say("No rows match.")


@audit.command()
@output.formats()
def export(format: str) -> None:
    """Print every row with its hash, as JSON Lines.

    \b
    Example:
      yard audit export > audit.jsonl
    """
    sys.stdout.buffer.writelines(audit_chain.export(_every_row(Client())))


@audit.command()
@click.option("--file", type=click.File("rb"), metavar="EXPORT", help="Check this export instead.")
@output.formats()
def verify(file: BinaryIO | None, format: str) -> int:
    """Recompute the hash chain, and compare it with its copy and anchor. Exits 1 if it is broken.

    \b
    Example:
      yard audit verify
      yard audit verify --file audit.jsonl
    """
    if file:
        checked = audit_chain.verify_export(file, file.name)
    else:
        checked = Client().call(api.VERIFY_AUDIT({}))
    if format == "json":
        output.show_json(checked)
    elif checked["fault"]:
        output.show(f"The audit log is broken: {checked['fault']}.", fg="red")
    else:
        output.show(f"The audit log is intact: {checked['rows']} rows.")
    return int(bool(checked["fault"]))


def _every_row(client: Client) -> Iterator[api.Json]:
    query = api.AuditQuery(after=0, limit=EXPORT_PAGE_ROWS)
    while True:
        page = client.call(api.SEARCH_AUDIT(query))["items"]
        yield from page
        if len(page) < EXPORT_PAGE_ROWS:
            return
        query["after"] = page[-1]["seq"]


def _moment(when: str) -> str:
    """A time without a zone is local."""
    for parse in (datetime.fromisoformat, _ago):
        with suppress(ValueError, OverflowError):
            moment = parse(when).astimezone(UTC)
            return moment.isoformat(timespec="microseconds").replace("+00:00", "Z")
    fix = "give a duration such as 2h, or a time such as 2027-01-31 or 2027-01-31T09:00"
    raise refusal(f'--since is "{when}", which is not a time', fix)


def _ago(duration: str) -> datetime:
    return datetime.now(UTC) - timedelta(seconds=durations.seconds(duration))
