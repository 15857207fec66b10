"""The commands that take specs in."""

import sys

import click

from reconciler.cli import diffs, files, output, waiting
from reconciler.cli.client import Client
from schemas import api
from schemas.api import Applied, ApplyRequest, SpecFile

_TAKES_EFFECT_LATER = "The daemon is not running: this takes effect at `yard up`."

_host = click.option("--host", help="Read the specs as the host of this name would.")
_prune = click.option(
    "--prune", is_flag=True, help="Delete what this owner applied and the specs no longer declare."
)
_owner = click.option(
    "--owner",
    metavar="NAME",
    help="Name this set of specs, so that pruning it leaves other sets alone.",
)
_take_over = click.option(
    "--take-over", is_flag=True, help="Take ownership of objects that have another owner."
)


@click.command()
@files.option()
@_host
@output.formats()
def validate(paths: tuple[str, ...], host: str | None, format: str) -> None:
    """Check specs and their references, changing nothing. It needs no daemon.

    \b
    Example:
      yard validate -f specs/
    """
    request = ApplyRequest(files=files.read(paths), host=host)
    refs = [item["ref"] for item in Client().call(api.VALIDATE(request))["items"]]
    if format == "json":
        output.show_json({"valid": True, "items": refs})
    else:
        output.say(f"{len(refs)} object{' is' if len(refs) == 1 else 's are'} valid.")


@click.command()
@files.option()
@_prune
@_owner
@_take_over
@click.option("--source", metavar="NAME", help="Show what this Source would do with the files.")
@_host
@output.formats("markdown")
def diff(
    paths: tuple[str, ...],
    prune: bool,
    owner: str | None,
    take_over: bool,
    source: str | None,
    host: str | None,
    format: str,
) -> int:
    """Show what `apply` would change, and what would follow. Exits 0 same, 1 different, 2 error.

    \b
    Example:
      yard diff -f specs/ --prune
      yard diff -f yard/ --source ops -o markdown
    """
    client = Client()
    request = ApplyRequest(
        files=files.read(paths), prune=prune, owner=owner, takeOver=take_over, host=host
    )
    planned = client.call(api.DIFF({**request, "source": source}))
    if format == "json":
        output.show_json(planned)
    else:
        (diffs.show_markdown if format == "markdown" else diffs.show)(planned)
    if client.offline:
        output.say("The daemon is not running, so this is against what it last stored.")
    return int(bool(diffs.changed(planned)))


@click.command()
@files.option()
@_prune
@_owner
@_take_over
@click.option("--expect", metavar="DIGEST", help="Refuse if anything has moved since that diff.")
@click.option("--dry-run", is_flag=True, help="Say what would be done, and do nothing.")
@click.option("--wait", is_flag=True, help="Wait until every object is Ready.")
@click.option("--watch", is_flag=True, help="Apply again whenever the files are saved.")
@waiting.timeout_option("1h")
@output.formats()
def apply(
    paths: tuple[str, ...],
    prune: bool,
    owner: str | None,
    take_over: bool,
    expect: str | None,
    dry_run: bool,
    wait: bool,
    watch: bool,
    timeout: float,
    format: str,
) -> int:
    """Store specs, all or none. The controllers then make the host match.

    \b
    Example:
      yard apply -f specs/ --prune --wait
    """
    if watch and (wait or expect or "-" in paths):
        raise click.UsageError(
            "--watch goes with files or folders, and not with --wait or --expect."
        )
    client, method = Client(), api.PLAN if dry_run else api.APPLY

    def once(read: list[SpecFile]) -> Applied:
        request = ApplyRequest(
            files=read, prune=prune, owner=owner, takeOver=take_over, expect=expect
        )
        applied = client.call(method(request))
        tell(client, applied, format, dry_run)
        return applied

    if watch:
        from reconciler.cli import watching

        watching.watch(paths, once)
    applied = once(files.read(paths))
    return _converge(client, applied, timeout) if wait and not dry_run else 0


@click.command()
@click.argument("names", nargs=-1, metavar="[KIND/NAME]...")
@files.option(required=False)
@waiting.selector_option
@click.option("--wait/--no-wait", default=True, help="Wait until they are gone. On by default.")
@click.option("--force", is_flag=True, help="Remove an object that is stuck being deleted.")
@waiting.timeout_option("60s")
@output.formats()
def delete(
    names: tuple[str, ...],
    paths: tuple[str, ...],
    selector: str | None,
    wait: bool,
    force: bool,
    timeout: float,
    format: str,
) -> int:
    """Delete objects. A seat's commits and files are saved first.

    \b
    Example:
      yard delete crew/builders
      yard delete work -l batch=monday
    """
    if not (names or paths):
        raise click.UsageError("Name an object, or give -f.")
    client = Client()
    refs = waiting.selected(client, names, selector)
    deleted = client.call(api.DELETE({"refs": refs, "files": files.read(paths), "force": force}))
    tell(client, deleted, format)
    return _converge(client, deleted, timeout) if wait and not client.offline else 0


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
        tell(client, added, format)


def tell(client: Client, applied: Applied, format: str, dry_run: bool = False) -> None:
    if format == "json":
        output.show_json(applied)
    elif applied["items"]:
        suffix = " (dry run)" if dry_run else ""
        output.show("\n".join(diffs.headline(item) + suffix for item in applied["items"]))
    if client.offline:
        output.say("The daemon is not running." if dry_run else _TAKES_EFFECT_LATER)


def _converge(client: Client, applied: Applied, timeout: float) -> int:
    awaited = set(applied["awaited"])
    goals = {
        item["ref"]: None if item["action"] == "deleted" else "Ready"
        for item in applied["items"]
        if item["ref"] in awaited
    }
    return waiting.until(client, goals, timeout)
