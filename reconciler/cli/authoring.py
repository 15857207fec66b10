"""The commands that write spec files."""

import os
import re
from pathlib import Path

import click

from reconciler.cli import files, output
from schemas.errors import refusal


@click.command()
@click.option("-f", "--filename", default=None, help="Default: specs/yard.yaml in the repository.")
@click.option(
    "--try/--no-try", "tries", default=True, help="Run the guessed commands once. On by default."
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@output.formats()
def init(filename: str | None, tries: bool, force: bool, format: str) -> None:
    """Write a starter spec for the repository that you are in.

    \b
    Example:
      yard init
    """
    from reconciler.starter import project, text

    found = project.look_at(Path.cwd())
    path = Path(filename).resolve() if filename else found.root / "specs/yard.yaml"
    shown = os.path.relpath(path)
    if path.exists() and not force:
        raise refusal(
            f"{shown} already exists", "pass --force to replace it, or -f for another file"
        )
    trial = None
    if tries and found.recipe:
        output.say(f"Trying the checks once, on a fresh checkout of {found.branch}…")
        trial = project.try_out(found)
    failure = trial.failure if trial else None
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text.starter(found, path.parent, trial), encoding="utf-8")
    if format == "json":
        passed = failure is None if trial else None
        output.show_json({"file": str(path), "checksPassed": passed, "failure": failure})
        return
    if failure:
        output.say(
            f"{failure}\nMend that, or the commands in {shown}, before adding work.", fg="yellow"
        )
    elif not found.recipe:
        output.say(f"No tests were found. Nothing can land until {shown} has checks.", fg="yellow")
    output.show(f"Wrote {shown}. Next:\n")
    steps = [
        *text.first_steps(found),
        f"yard up && yard apply -f {shown}",
        'yard work add "What to do"',
    ]
    output.show(output.indented("\n".join(steps), 2))


@click.command()
@click.argument("crew", metavar="crew/NAME")
@click.argument("counts", nargs=-1, required=True, metavar="SEAT=N...")
@files.option()
@output.formats()
def scale(crew: str, counts: tuple[str, ...], paths: tuple[str, ...], format: str) -> None:
    """Set a crew's replicas in its spec file, changing nothing else in it. It does not apply.

    \b
    Example:
      yard scale crew/builders dev=5 -f specs/
    """
    from reconciler.specs import scaling

    pairs = [re.fullmatch(r"([^=]+)=([0-9]{1,9})", count) for count in counts]
    kind, _, name = crew.rpartition("/")
    if not all(pairs) or kind.lower() not in ("", "crew", "crews") or "-" in paths:
        raise click.UsageError("Write crew/NAME, then SEAT=N, and give -f a file or folder.")
    wanted = {pair[1]: int(pair[2]) for pair in pairs if pair}
    edited = scaling.scale(files.read(paths), name, wanted)
    if format == "json":
        output.show_json({"file": edited, "replicas": wanted})
    else:
        output.show(f"crew/{name} scaled in {edited}")
        output.say(f"Commit it, or run `yard apply -f {edited}`.")
