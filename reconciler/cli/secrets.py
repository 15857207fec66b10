"""`yard secret`: values that specs name, and never hold."""

import codecs
import sys
from pathlib import Path

import click

from reconciler.cli import output
from reconciler.cli.client import Client
from schemas import api
from schemas.errors import refusal

# Enough to tell that a value is too long, whatever is dropped from its ends.
_MOST_BYTES_READ = 2 * api.MAX_SECRET_BYTES


@click.group()
def secret() -> None:
    """Keep sealed values that specs refer to by name."""


# Stray arguments are caught here, since click's own error would repeat them.
@secret.command("set", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.argument("name")
@click.option("--from-file", type=Path, metavar="FILE", help="Read the value from this file.")
@output.formats()
def set_secret(name: str, from_file: Path | None, format: str) -> None:
    """Seal a value from stdin, a hidden prompt or a file. One trailing newline is dropped.

    \b
    Example:
      yard secret set team-webhook
      yard secret set deploy-token --from-file token.txt
    """
    if click.get_current_context().args:
        cause = "`secret set` takes one name and no value: other users can see a command line"
        raise refusal(cause, "pipe the value in, type it at the prompt or use --from-file")
    Client().call(api.SET_SECRET({"name": name, "value": _value(from_file)}))
    _tell(name, "set", format)


@secret.command("list")
@output.formats()
def list_secrets(format: str) -> None:
    """Show each secret's name, and when it was created and last set.

    \b
    Example:
      yard secret list
    """
    found = Client().call(api.LIST_SECRETS({}))
    if format == "json":
        output.show_json(found)
    elif items := found["items"]:
        output.show_table(
            [{"name": it["name"], "created": it["createdAt"], "set": it["setAt"]} for it in items]
        )
    else:
        output.say("There are no secrets.")


@secret.command("delete")
@click.argument("name")
@output.formats()
def delete_secret(name: str, format: str) -> None:
    """Forget a secret. Whatever names it waits until it is set again.

    \b
    Example:
      yard secret delete deploy-token
    """
    Client().call(api.DELETE_SECRET({"name": name}))
    _tell(name, "deleted", format)


def _value(file: Path | None) -> str:
    if not file and sys.stdin.isatty():
        return str(click.prompt("Value", "", hide_input=True, show_default=False, err=True))
    try:
        with file.open("rb") if file else sys.stdin.buffer as source:
            content = source.read(_MOST_BYTES_READ)
        decoder = codecs.getincrementaldecoder("utf-8-sig")()
        text = decoder.decode(content, final=len(content) < _MOST_BYTES_READ)
    except OSError as error:
        cause = f"cannot read {file or 'stdin'}: {error.strerror}"
        raise refusal(cause, "check the path and its permissions") from None
    except UnicodeDecodeError:
        raise refusal("the value is not UTF-8 text", "encode it, such as in base64") from None
    return text.removesuffix("\r\n" if text.endswith("\r\n") else "\n")


def _tell(name: str, action: str, format: str) -> None:
    if format == "json":
        output.show_json({"name": name, "action": action})
    else:
        output.show(f"secret/{name} {action}")
