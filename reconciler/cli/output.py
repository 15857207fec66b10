"""Data goes to stdout and messages to stderr. Text from agents never steers the terminal."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import click

from schemas.errors import Refusal

Function = TypeVar("Function", bound=Callable[..., Any])

MAX_PROBLEMS_SHOWN = 100
_CONTROLS = "[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_errors_as_json = False


def formats(*others: str) -> Callable[[Function], Function]:
    """The -o option. Every command has `json`."""

    def remember(context: click.Context, option: click.Parameter, value: str) -> str:
        global _errors_as_json
        _errors_as_json = value == "json"
        return value

    choices = click.Choice(("text", "json", *others), case_sensitive=False)
    return click.option(
        "-o",
        "--output",
        "format",
        type=choices,
        default="text",
        callback=remember,
        is_eager=True,
        help="How to print the result.",
    )


def plain(text: str) -> str:
    """Control characters are shown, not obeyed: a diff must not be able to hide a line."""
    if text.isprintable():
        return text
    return re.sub(_CONTROLS, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def show(text: str = "", **style: Any) -> None:
    click.echo(styled(text, **style))


def say(text: str, **style: Any) -> None:
    click.echo(styled(text, **style), err=True)


def styled(text: str, **style: Any) -> str:
    return (
        click.style(plain(text), **style)
        if style and not os.environ.get("NO_COLOR")
        else plain(text)
    )


def show_json(data: object, one_line: bool = False) -> None:
    click.echo(json.dumps(data, indent=None if one_line or not sys.stdout.isatty() else 2))


def show_yaml(documents: Iterable[object]) -> None:
    from ruamel.yaml import YAML

    yaml = YAML(typ="safe")
    yaml.default_flow_style = False
    yaml.width = 100
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.add_representer(
        str,
        lambda representer, text: representer.represent_scalar(
            "tag:yaml.org,2002:str", text, style="|" if "\n" in text else None
        ),
    )
    yaml.dump_all(documents, sys.stdout)
    sys.stdout.flush()


class LiveTable:
    """A table that is printed a batch of rows at a time. Its columns only ever widen."""

    def __init__(self, without: Sequence[str] = (), indent: str = "") -> None:
        self._without = without
        self._indent = indent
        self._widths: list[int] = []

    def add(self, rows: Sequence[dict[str, str]]) -> None:
        if not rows:
            return
        header = [name.upper() for name in rows[0] if name not in self._without]
        cells = [[plain(row[name.lower()]).replace("\n", " ") for name in header] for row in rows]
        is_first, widest = not self._widths, [" " * width for width in self._widths] or header
        self._widths = [max(map(len, column)) for column in zip(widest, *cells, strict=True)]
        if is_first:
            show(self._line(header), dim=True)
        click.echo("\n".join(map(self._line, cells)))

    def _line(self, cells: list[str]) -> str:
        return self._indent + "  ".join(map(str.ljust, cells, self._widths)).rstrip()


def show_table(
    rows: Sequence[dict[str, str]], without: Sequence[str] = (), indent: str = ""
) -> None:
    LiveTable(without, indent).add(rows)


def show_patch(lines: Iterable[str], indent: str = "") -> None:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    click.echo("\n".join(styled(indent + line, fg=colours.get(line[:1])) for line in lines))


def indented(text: str, by: int = 4) -> str:
    return "\n".join(" " * by + line for line in text.split("\n"))


def refuse(refused: Refusal) -> None:
    if _errors_as_json:
        click.echo(json.dumps(refused.as_json()), err=True)
        return
    for problem in refused.problems[:MAX_PROBLEMS_SHOWN]:
        label = styled("error:", fg="red", bold=True)
        click.echo(f"{plain(problem.place)}{label} {plain(problem.cause)}", err=True)
        if problem.fix:
            say(f"  fix: {problem.fix}")
    if (more := len(refused.problems) - MAX_PROBLEMS_SHOWN) > 0:
        say(f"There are {more} more; `-o json` lists them all.")
    if refused.outcome:
        say(refused.outcome)
