"""The command line. A command's module is imported only when it is run, to keep the start quick."""

import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from reconciler.cli import output
from schemas.errors import Problem, Refusal, closest

COMMANDS = {
    command: module
    for module, commands in {
        "lifecycle": ("up", "down", "daemon"),
        "specs": ("validate", "diff", "apply", "delete", "work"),
        "authoring": ("init", "scale"),
        "explaining": ("explain", "schema"),
        "gitops": ("bootstrap", "sync", "suspend", "resume"),
        "viewing": ("status", "get", "describe", "why"),
        "history": ("events", "logs", "history"),
        "terminal": ("attach", "screen"),
        "errands": ("send", "heavy"),
        "waiting": ("wait",),
        "deciding": ("approvals", "approve", "deny"),
        "gate": ("gate",),
        "host": ("account", "audit"),
        "secrets": ("secret",),
        "egress": ("egress",),
        "demo": ("demo",),
    }.items()
    for command in commands
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            meant = closest(cmd_name, COMMANDS)
            ctx.fail(
                f'No such command "{cmd_name}".' + (f' Did you mean "{meant}"?' if meant else "")
            )
        command: click.Command = getattr(
            import_module(f"{__name__}.{COMMANDS[cmd_name]}"), cmd_name
        )
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="yard-reconciler")
def yard() -> None:
    """Run coding agents from specs: every action gated, and only verified work landed.

    \b
    Example:
      yard up && yard apply -f specs/
      yard wait work/fix-rounding --for=condition=Landed
    """


def run() -> NoReturn:
    """Exit 0 for yes, 1 for no, 2 for an error, and 130 when interrupted."""
    try:
        with yard.make_context("yard", sys.argv[1:]) as context:
            code = yard.invoke(context) or 0
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        code = done.exit_code
    except click.ClickException as misuse:
        misuse.show()
        code = 2
    except (click.Abort, KeyboardInterrupt):
        code = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    except Refusal as refused:
        output.refuse(refused)
        code = 2
    except Exception as error:
        if os.environ.get("YARD_DEBUG"):
            import traceback

            traceback.print_exc()
        fix = "set YARD_DEBUG=1 to see where"
        output.refuse(Refusal([Problem(f"{type(error).__name__}: {error}", fix)]))
        code = 2
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # Tearing the interpreter down would be a fifth of a command's cost, and a daemon's worker may
    # still be waiting on a hung process.
    os._exit(code)
