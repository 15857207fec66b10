"""`yard demo`."""

import re
import time

import click

from reconciler.cli import output
from schemas.api import Event


@click.command()
@click.option(
    "--agent",
    type=click.Choice(["claude", "codex", "opencode"]),
    help="Use your signed-in account, not the script.",
)
@output.formats()
def demo(agent: str | None, format: str) -> int:
    """Watch three seats take three items to main, in a throwaway repository and yard.

    \b
    Example:
      yard demo
    """
    from reconciler.demo import show

    who = f"{agent}, on your account" if agent else "a small scripted program, not a model"
    output.say(f"The agent is {who}. The daemon, gate, checks and git are real.\n", bold=True)
    started = time.monotonic()

    def tell(event: Event) -> None:
        if format != "json" and (line := _line(event)):
            text, colour = line
            clock = output.styled(f"{time.monotonic() - started:5.1f}s", dim=True)
            name = event["subject"].removeprefix("work/")
            click.echo(f"{clock}  {name:<14} {output.styled(text, fg=colour)}")

    items, log = show.run(agent, tell, lambda text: output.say(text, fg="yellow"))
    landed = sum("landedCommit" in item["status"] for item in items)
    if format == "json":
        output.show_json({"items": items})
    else:
        output.show("\nmain is now:", bold=True)
        output.show(output.indented(log, 2))
        output.show(f"\n{landed} of {len(items)} changes landed.", bold=True)
    return int(landed < len(items))


def _line(event: Event) -> tuple[str, str | None] | None:
    detail = event["detail"]
    rule, _, call = detail.partition("\n")[0].partition(": ")
    match event["action"]:
        case "work.running":
            return f"claimed by {event['actor']}", "cyan"
        case "gate.allow":
            return f"  {call[:80]}", None
        case "gate.deny" | "gate.ask":
            return f"the gate refused `{call[:80]}` ({rule})", "red"
        case "work.reported":
            said = re.sub(r"RESULT: \w+\W*$", "", detail).strip().rpartition("\n")[2]
            return f'the agent says: "{said[:100]}"', None
        case "work.refused":
            why = re.search(r"^(FAIL|ERROR): \S+", detail, re.MULTILINE)
            return f"the checks say otherwise; handed back. {why[0] if why else rule}", "yellow"
        case "work.checked":
            return "verified in a fresh checkout", "green"
        case "work.done":
            return re.sub(r"(?<=\b[0-9a-f]{7})[0-9a-f]{33}\b", "", detail), "green"
        case "decision.asked" | "work.failed" | "seat.failed":
            return detail, "red"
    return None
