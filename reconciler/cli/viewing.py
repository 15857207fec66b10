"""The commands that show how things stand."""

from collections.abc import Iterator

import click

from reconciler.cli import deciding, history, output, waiting
from reconciler.cli.client import Client
from schemas import api
from schemas.api import Description, Happening, ListRequest, Status

_DAEMON_DOWN = "The daemon is not running, so this is what it last stored."


@click.command()
@output.formats()
def status(format: str) -> int:
    """What needs you, and what every seat is doing. Exits 1 if the daemon is down.

    \b
    Example:
      yard status
    """
    client = Client()
    found = client.call(api.STATUS({}))
    if client.offline:
        found |= {"pid": None, "home": str(client.home.root)}
    if format == "json":
        output.show_json(found)
    else:
        _show_status(found)
    return int(client.offline)


@click.command()
@click.argument("kind")
@click.argument("names", nargs=-1)
@waiting.selector_option
@click.option("-w", "--watch", is_flag=True, help="List, and then print each change.")
@click.option("--since", type=int, metavar="SEQ", help="With --watch, carry on from this `seq`.")
@output.formats("yaml", "name", "wide")
def get(
    kind: str,
    names: tuple[str, ...],
    selector: str | None,
    watch: bool,
    since: int | None,
    format: str,
) -> None:
    """List objects of a kind, or show some by name.

    \b
    Example:
      yard get seats -l team=web
      yard get work fix-rounding -o yaml
      yard get work --watch -o json
    """
    kind, _, first = kind.partition("/")
    named = [name.rpartition("/")[2] for name in (first, *names) if name]
    client, request = Client(), ListRequest(kind=kind, names=named, selector=selector)
    hidden = () if format == "wide" else ("message",)
    if watch:
        _watch(client, request, since, format, hidden)
    elif format in ("text", "wide"):
        if rows := client.call(api.TABLE(request))["rows"]:
            output.show_table(rows, without=hidden)
        else:
            output.say("There are none.")
    else:
        listed = client.call(api.LIST(request))
        if format == "json":
            output.show_json(listed["items"][0] if len(named) == 1 and listed["items"] else listed)
        elif format == "yaml":
            output.show_yaml(listed["items"])
        elif listed["items"]:
            output.show("\n".join(map(waiting.ref_of, listed["items"])))
    if client.offline:
        output.say(_DAEMON_DOWN)


def _watch(
    client: Client, request: ListRequest, since: int | None, format: str, hidden: tuple[str, ...]
) -> None:
    table, shown = output.LiveTable(hidden), set[str]()
    while True:
        if not (reply := client.hold(api.WATCH({**request, "since": since, "holdSeconds": 30}))):
            continue
        since, items = reply["seq"], list(_in_view(reply["items"], shown))
        if format in ("text", "wide"):
            table.add([{"event": it["type"], **it["row"]} for it in items])
            continue
        for it in items:
            happening = {"type": it["type"], "seq": it["seq"], "object": it["object"]}
            if format == "json":
                output.show_json(happening, one_line=True)
            elif format == "yaml":
                output.show("---")
                output.show_yaml([happening])
            else:
                output.show(waiting.ref_of(it["object"]))


@click.command()
@click.argument("name", nargs=-1, required=True, metavar="KIND/NAME")
@output.formats()
def describe(name: tuple[str, ...], format: str) -> None:
    """Show an object's spec, status and recent events, and any change that awaits approval.

    \b
    Example:
      yard describe work/fix-rounding
    """
    client = Client()
    for ref in waiting.refs(name):
        described = client.call(api.DESCRIBE({"ref": ref}))
        if format == "json":
            output.show_json(described)
        else:
            _show_description(described)
    if client.offline:
        output.say(_DAEMON_DOWN)


@click.command()
@click.argument("name", nargs=-1, required=True, metavar="KIND/NAME")
@output.formats()
def why(name: tuple[str, ...], format: str) -> None:
    """Show the evidence about an object, the decision taken, and what would move it on.

    \b
    Example:
      yard why seat/builders-dev-1
    """
    client = Client()
    for ref in waiting.refs(name):
        found = client.call(api.WHY({"ref": ref}))
        if client.offline:
            found |= {"waitingFor": "the daemon, which is not running", "command": "yard up"}
        if format == "json":
            output.show_json(found)
            continue
        output.show(found["ref"], bold=True)
        for label, text in {
            "Evidence": "\n".join(found["evidence"]),
            "Decision": found["decision"],
            "Waits for": found["waitingFor"] or "nothing",
            "Next try": found["retryAt"],
            "Run": found["command"],
        }.items():
            if text:
                output.show(f"  {label:<11}{output.indented(text, 13).lstrip()}")


def _in_view(happenings: list[Happening], shown: set[str]) -> Iterator[Happening]:
    """An object that a change of labels takes out of the selection is, to the watcher, deleted."""
    for it in happenings:
        name = it["object"]["metadata"]["name"]
        if it["selected"]:
            shown.add(name)
            yield it
        elif name in shown:
            shown.remove(name)
            yield it | {"type": "DELETED"}


def _show_status(found: Status) -> None:
    if found["pid"]:
        output.show(f"yard is up (pid {found['pid']}, home {found['home']})", fg="green")
    else:
        output.show(
            f"yard is not running (home {found['home']}); start it with `yard up`", fg="red"
        )
    if found["questions"]:
        output.show("\nNeeds you (yard approve, yard deny)", bold=True, fg="yellow")
        for question in found["questions"]:
            output.show(f"  {question['ref']}  {question['question']}")
    if found["troubles"]:
        output.show("\nNot ready", bold=True, fg="red")
        for trouble in found["troubles"]:
            message = output.indented(trouble["message"]).lstrip()
            output.show(f"  {trouble['ref']}  {trouble['reason']}: {message}")
    if found["seats"]:
        output.show("\nSeats", bold=True)
        output.show_table(found["seats"], without=("message",), indent="  ")
    if found["work"]:
        output.show("\nWork", bold=True)
        output.show("  " + ", ".join(f"{n} {state}" for state, n in found["work"].items()))


def _show_description(described: Description) -> None:
    it = described["object"]
    conditions = it["status"].pop("conditions")
    output.show(waiting.ref_of(it), bold=True)
    output.show_yaml([{part: _without_blanks(it[part]) for part in ("metadata", "spec", "status")}])
    if conditions:
        output.show("\nConditions", bold=True)
        columns = ("type", "status", "reason", "message")
        output.show_table([{name: c[name] for name in columns} for c in conditions], indent="  ")
    if described["waitingFor"]:
        output.show(f"\nPending: {described['waitingFor']}")
    if described["events"]:
        output.show("\nEvents", bold=True)
        for event in described["events"]:
            history.show_event(
                {**event, "detail": event["detail"].partition("\n")[0]}, with_subject=False
            )
    if review := described["review"]:
        output.show()
        deciding.show_review(review)
        output.show(f"{review['question']} Answer with `yard approve` or `yard deny`.", bold=True)


def _without_blanks(fields: api.Json) -> api.Json:
    return {name: value for name, value in fields.items() if value not in ("", [], {})}
