"""What the everyday command substitutions print, or a stand-in that is judged the same."""

import posixpath
import re

from controllers.gate.command import Command
from controllers.gate.options import Usage
from controllers.gate.text import UNKNOWN, collapsed, is_known, is_within

_MKTEMP = Usage("-p --suffix", switches="--tmpdir")


def output(command: Command, workspace: str) -> str:
    match command.argv:
        case ("pwd",) | ("pwd", "-P" | "-L"):
            return command.cwd
        case ("git", "rev-parse", "--show-toplevel") if _is_inside(command, workspace):
            return workspace
        case ("git", "branch", "--show-current") | (
            ("git", "rev-parse", "--abbrev-ref", "HEAD")
            | ("git", "symbolic-ref", "--short", "HEAD")
        ):
            return "HEAD"
        case ("mktemp", *_):
            return temporary_path(command)
        case ("seq", *bounds) if all(bound.isdigit() for bound in bounds):
            return " ".join(bounds)
        case ("date", form) | ("date", "-u", form) if re.fullmatch(
            r"\+([\w.:-]|%[YymdHMSsNFT])+", form
        ):
            return re.sub(r"%.", "0", form[1:])
        case ("dirname", path) if is_known(path):
            return posixpath.dirname(path.rstrip("/") or "/") or "."
        case ("basename", path) if is_known(path):
            return posixpath.basename(path.rstrip("/")) or "/"
    return UNKNOWN


def temporary_path(mktemp: Command) -> str:
    arguments = _MKTEMP.parse(mktemp.args)
    template = arguments.operands[0] if arguments.operands else "tmp.XXXXXX"
    if arguments.operands and not arguments.has("-t -p --tmpdir"):
        return template
    folders = [mktemp.env.get("TMPDIR"), *arguments.values("-p --tmpdir")]
    return posixpath.join(next(filter(None, reversed(folders)), "/tmp"), template)


def _is_inside(command: Command, folder: str) -> bool:
    return is_known(command.cwd) and is_within(collapsed(command.cwd), folder)
