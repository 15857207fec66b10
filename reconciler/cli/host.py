"""Commands about this machine's own things: logins and the audit log."""

import os
import subprocess
import sys

import click

from reconciler.cli import output, waiting
from reconciler.cli.client import Client
from schemas import api
from schemas.errors import refusal

# With any of these, the CLI would use the operator's own credentials and store no login.
_VENDOR_VARIABLES = ("ANTHROPIC_", "CLAUDE")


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
    """Check the audit log."""


@audit.command()
@output.formats()
def verify(format: str) -> int:
    """Recompute the hash chain, and compare it with its copy. Exits 1 if it is broken.

    \b
    Example:
      yard audit verify
    """
    checked = Client().call(api.VERIFY_AUDIT({}))
    if format == "json":
        output.show_json(checked)
    elif checked["fault"]:
        output.show(f"The audit log is broken: {checked['fault']}.", fg="red")
    else:
        output.show(f"The audit log is intact: {checked['rows']} rows.")
    return int(bool(checked["fault"]))
