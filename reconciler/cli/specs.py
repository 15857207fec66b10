"""The commands that take specs in."""

import sys

import click

from reconciler.cli import diffs, files, output, waiting
from reconciler.cli.client import Client
from schemas import api
from schemas.api import Applied

_DAEMON_DOWN = "The daemon is not running: this takes effect at `yard up`."


@click.command()
@files.option()
@output.formats()
def validate(paths: tuple[str, ...], format: str) -> None:
    """Check specs and their references, changing nothing. It needs no daemon.

    \b
    Example:
      yard validate -f specs/
    """
    refs = [item["ref"] for item in Client().call(api.DIFF({"files": files.read(paths)}))["items"]]
    if format == "json":
        output.show_json({"valid": True, "items": refs})
    else:
        output.say(f"{len(refs)} object{' is' if len(refs) == 1 else 's are'} valid.")


@click.command()
@files.option()
@output.formats()
def diff(paths: tuple[str, ...], format: str) -> int:
    """Show what `apply` would change. Exits 0 if nothing, 1 if something, 2 on an error.

    \b
    Example:
      yard diff -f specs/
    """
    planned = Client().call(api.DIFF({"files": files.read(paths)}))
    if format == "json":
        output.show_json(planned)
    else:
        diffs.show(planned)
    return int(any(item["action"] != "unchanged" for item in planned["items"]))


@click.command()
@files.option()
@output.formats()
def apply(paths: tuple[str, ...], format: str) -> None:
    """Store specs, all or none. The controllers then make the host match.

    \b
    Example:
      yard apply -f specs/
    """
    client = Client()
    _tell(client, client.call(api.APPLY({"files": files.read(paths)})), format)


@click.command()
@click.argument("names", nargs=-1, metavar="[KIND/NAME]...")
@files.option(required=False)
@click.option("--wait/--no-wait", default=True, help="Wait until they are gone. On by default.")
@waiting.timeout_option("60s")
@output.formats()
def delete(
    names: tuple[str, ...], paths: tuple[str, ...], wait: bool, timeout: float, format: str
) -> int:
    """Delete objects. A seat's commits and files are saved first.

    \b
    Example:
      yard delete crew/builders
    """
    if not (names or paths):
        raise click.UsageError("Name an object, or give -f.")
    client = Client()
    deleted = client.call(api.DELETE({"refs": waiting.refs(names), "files": files.read(paths)}))
    _tell(client, deleted, format)
    # A crew makes its seat anew at once, so that name may never be seen to be free.
    refs = [item["ref"] for item in deleted["items"] if not item["notes"]]
    return waiting.until(client, refs, None, timeout) if wait and not client.offline else 0


@click.group()
def work() -> None:
    """Add work without writing a spec."""


@work.command()
@click.argument("prompt")
@click.option("--name", help="Default: made from the prompt.")
@click.option("--repo", help="Default: the only Repo.")
@click.option("--crew", help="Only this crew may take it.")
@click.option("--seat", help="Only this seat may take it.")
@click.option("--pod", help="Only seats in this pod may take it.")
@click.option("--stage", help="Picks the role that takes it. Default: implement.")
@click.option("--priority", type=int, help="Higher goes first. Default: 0.")
@click.option("--attempts", type=int, help="Default: 3.")
@output.formats("name")
def add(prompt: str, name: str | None, format: str, **fields: str | int | None) -> None:
    """Make a Work from a prompt, or from stdin with -.

    \b
    Example:
      yard work add "Fix the rounding of totals." --crew builders
    """
    spec = {field: value for field, value in fields.items() if value is not None}
    spec["prompt"] = sys.stdin.read() if prompt == "-" else prompt
    client = Client()
    added = client.call(api.ADD_WORK({"name": name, "spec": spec}))
    ref = added["items"][0]["ref"]
    if format == "json":
        output.show_json(client.call(api.LIST({"kind": "work", "names": [ref[5:]]}))["items"][0])
    elif format == "name":
        output.show(ref)
    else:
        _tell(client, added, format)


def _tell(client: Client, applied: Applied, format: str) -> None:
    if format == "json":
        output.show_json(applied)
    elif applied["items"]:
        output.show("\n".join(map(diffs.headline, applied["items"])))
    if client.offline:
        output.say(_DAEMON_DOWN)
