"""What everyday commands print, or a stand-in that is judged the same."""

import posixpath
import re
from collections.abc import Sequence

from controllers.gate.command import Command
from controllers.gate.find import parse_find
from controllers.gate.options import Usage
from controllers.gate.text import (
    HIDDEN_NAMES,
    SOME_NAMES,
    UNKNOWN,
    collapsed,
    is_glob,
    is_known,
    is_within,
)

_MKTEMP = Usage("-p --suffix", switches="--tmpdir")
_GREP = Usage("-e -f -m -g -t -A -B -C --include --exclude --exclude-dir --glob --type")
_SELECTORS = ("sort", "uniq", "head", "tail", "grep", "egrep", "tac")
_SELECTING = Usage("-n -k -t -e")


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
        case ("basename", path, *suffix) if is_known(path):
            return posixpath.basename(path.rstrip("/")).removesuffix("".join(suffix)) or "/"
        case ("realpath", path) | ("readlink", "-f", path) if not path.startswith("-"):
            return command.path(path)
    return _text(command) or "\n".join(_listing(command)) or UNKNOWN


def _text(command: Command) -> str:
    match command.argv:
        case ("cat",) | ("cat", "-") | ("tee", *_):
            return command.stdin
        case ("echo", "-e" | "-n", *words) | ("echo", *words) if not _needs_decoding(words):
            return " ".join(words)
        case ("printf", "%s" | "%s\\n" as form, *words):
            return ("" if form == "%s" else "\n").join(words)
        case ("which", name) | ("command", "-v", name):
            return name
        case ("printf", text) if not re.search(r"%|\\[^n]", text):
            return text.replace("\\n", "\n")
        case (program, *args) if program in _SELECTORS and is_glob(command.stdin):
            # Some lines of a listing are a listing.
            arguments = _SELECTING.parse(args)
            reads_files = len(arguments.operands) > program.endswith("grep")
            if not (reads_files or " " in command.stdin or arguments.has("-o -c -r -R")):
                return command.stdin
    return ""


def _needs_decoding(words: Sequence[str]) -> bool:
    return any("\\" in word for word in words) or "".join(words[:1]).startswith("-")


def _listing(command: Command) -> list[str]:
    """Patterns that stand for the paths that it prints."""
    folders: Sequence[str] = ()
    names = [SOME_NAMES]
    match command.argv:
        case ("find", *args) if not {"-printf", "-exec", "-ls"}.intersection(args):
            return list(parse_find(args).matches)
        case ("git", "ls-files", *_):
            folders = ["."]
        case ("git", "diff" | "grep", *args) if {"--name-only", "-l"}.intersection(args):
            folders = ["."]
        case ("ls", *args) if not (arguments := Usage().parse(args)).has("-l -a -A -R"):
            if any(map(is_glob, arguments.operands)):
                return list(arguments.operands)
            folders = arguments.operands or ["."]
        case ("grep" | "rg", *args) if (arguments := _GREP.parse(args)).has("-l -L --files"):
            folders = arguments.operands[not arguments.has("-e -f --files") :] or ["."]
            if command.program == "rg" and arguments.has("--hidden -."):
                names.append(HIDDEN_NAMES)
        case ("fd", *args) if not (arguments := _GREP.parse(args)).has("-x -X -H -u --exec"):
            folders = arguments.operands[1:] or ["."]
    return [posixpath.join(folder, name) for folder in folders for name in names]


def temporary_path(mktemp: Command) -> str:
    arguments = _MKTEMP.parse(mktemp.args)
    template = arguments.operands[0] if arguments.operands else "tmp.XXXXXX"
    if arguments.operands and not arguments.has("-t -p --tmpdir"):
        return template
    folders = [mktemp.env.get("TMPDIR"), *arguments.values("-p --tmpdir")]
    return posixpath.join(next(filter(None, reversed(folders)), "/tmp"), template)


def _is_inside(command: Command, folder: str) -> bool:
    return is_known(command.cwd) and is_within(collapsed(command.cwd), folder)
