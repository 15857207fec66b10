"""The commands that steer Sources."""

import json
import re
import time
from pathlib import Path

import click

from reconciler.cli import lifecycle, output, waiting
from reconciler.cli.client import Client
from schemas import api
from schemas.api import SpecFile, Waited
from schemas.errors import refusal
from state.home import write_private


@click.command()
@click.argument("url")
@click.option("--name", help="The Source's name. Default: the repository's.")
@click.option("--branch", help="Default: the remote's HEAD.")
@click.option("--tag", help="Follow a tag instead of a branch.")
@click.option("--path", default=".", help="The folder that holds the specs. Default: the top.")
@click.option("--interval", default="1m", show_default=True, help="How often to look.")
@click.option(
    "--prune/--no-prune", default=True, help="Delete what leaves the specs. On by default."
)
@click.option("--host", help="Name this host, as one of several that share the specs.")
@click.option("--signer", "signers", multiple=True, help="Take only commits signed by this key.")
@click.option("--take-over", is_flag=True, help="Take over objects applied from the command line.")
@click.option("--replace", is_flag=True, help="Change the Source of this name, if there is one.")
@waiting.timeout_option("5m")
@output.formats()
def bootstrap(
    url: str,
    name: str | None,
    host: str | None,
    take_over: bool,
    replace: bool,
    timeout: float,
    format: str,
    **spec: object,
) -> int:
    """Start the daemon, have it pull specs from a git repository, and wait for the first revision.

    \b
    Example:
      yard bootstrap git@github.com:acme/ops.git --path yard
    """
    if host and not re.fullmatch(r"[a-z0-9][a-z0-9._-]*", host):
        raise refusal(f'"{host}" cannot name a host', "use lower-case letters, digits, - and .")
    stem = re.split("[/:]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    name = name or "-".join(re.findall("[a-z0-9]+", stem.lower())) or "specs"
    spec |= {"url": url, "shared": host is not None, "takeOver": take_over}
    document = {"apiVersion": "yard/v1", "kind": "Source", "metadata": {"name": name}, "spec": spec}
    file = SpecFile(name="", folder=str(Path.cwd()), text=json.dumps(document, ensure_ascii=False))
    client = Client()
    # A set of its own, so that `apply --prune` never takes it for a leftover.
    request = api.DiffRequest(files=[file], owner="bootstrap", takeOver=replace)
    [planned] = client.call(api.DIFF(request))["items"]
    if planned["action"] == "configured" and not replace:
        changed = ", ".join(field["path"] for field in planned["fields"])
        fix = "pass --name to add another Source, or --replace to change this one"
        raise refusal(f"source/{name} exists, and this would change its {changed}", fix)
    if host:
        client.home.create()
        write_private(client.home.name_file, host)
    client.call(api.APPLY(request))
    lifecycle.start(client)
    return _sync(client, [f"source/{name}"], timeout, format)


@click.command()
@click.argument("names", nargs=-1, metavar="[source/NAME]...")
@waiting.timeout_option("5m")
@output.formats()
def sync(names: tuple[str, ...], timeout: float, format: str) -> int:
    """Pull now, from every Source or the named ones. Exits 1 if a revision was not applied.

    \b
    Example:
      yard sync source/ops
    """
    client = Client()
    return _sync(client, _refs(client, names), timeout, format)


@click.command()
@click.argument("names", nargs=-1, metavar="[KIND/NAME]...")
@click.option("-m", "--reason", default="", help="Shown, with who and when, until it is resumed.")
@output.formats()
def suspend(names: tuple[str, ...], reason: str, format: str) -> None:
    """Pause a Source's pulls, or a crew or seat once its turn ends. Enforcement never pauses.

    With no name, every Source. A suspended Source's objects may be edited from the command line.

    \b
    Example:
      yard suspend source/ops -m "hotfix by hand"
    """
    _set_suspension(names, True, reason, format)


@click.command()
@click.argument("names", nargs=-1, metavar="[KIND/NAME]...")
@output.formats()
def resume(names: tuple[str, ...], format: str) -> None:
    """Undo `suspend`. A Source then applies what is in git over any edits.

    \b
    Example:
      yard resume source/ops
    """
    _set_suspension(names, False, "", format)


def _refs(client: Client, names: tuple[str, ...]) -> list[str]:
    if names:
        return [ref if "/" in ref else f"source/{ref}" for ref in waiting.refs(names)]
    if sources := client.call(api.LIST({"kind": "source", "names": []}))["items"]:
        return list(map(waiting.ref_of, sources))
    raise refusal("there is no Source", "make one with `yard bootstrap URL`")


def _set_suspension(names: tuple[str, ...], on: bool, reason: str, format: str) -> None:
    client = Client()
    calls = (
        api.SUSPEND({"ref": ref, "suspend": on, "reason": reason}) for ref in _refs(client, names)
    )
    done = [client.call(call)["ref"] for call in calls]
    if format == "json":
        output.show_json({"items": done, "suspended": on})
    else:
        output.show("\n".join(f"{ref} {'suspended' if on else 'resumed'}" for ref in done))


def _sync(client: Client, refs: list[str], timeout: float, format: str) -> int:
    if not client.daemon():
        raise refusal("the daemon is not running, and it does the pulling", "run `yard up`")
    deadline = time.monotonic() + timeout
    tickets = [client.call(api.SYNC({"ref": ref})) for ref in refs]
    results = {ticket["ref"]: _outcome(client, ticket, deadline) for ticket in tickets}
    if format == "json":
        items = [
            {"ref": ref, "applied": it["met"], "message": it["message"]}
            for ref, it in results.items()
        ]
        output.show_json({"items": items})
    else:
        for ref, it in results.items():
            output.show(f"{ref}: {it['message']}", fg=None if it["met"] else "red")
    return int(not all(it["met"] for it in results.values()))


def _outcome(client: Client, ticket: api.Ticket, deadline: float) -> Waited:
    while (left := deadline - time.monotonic()) > 0:
        waited = client.hold(api.SYNCED({**ticket, "holdSeconds": left}))
        if waited and waited["final"]:
            return waited
    return Waited(met=False, hopeless=False, message="timed out", final=True)
