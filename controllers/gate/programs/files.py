"""The common programs that write files, and which of their arguments they open."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from controllers.gate.actions import Action, Inspect, Remove, Write, does, unclear
from controllers.gate.command import Command
from controllers.gate.find import parse_find
from controllers.gate.options import Arguments, Usage
from controllers.gate.programs.listed import reads
from controllers.gate.programs.patches import patch_actions
from controllers.gate.shell.outputs import temporary_path
from controllers.gate.text import HIDDEN_NAMES, folded, is_known

_SOME_ENTRY = "…"
"""Stands for a name that a program picks inside the folder it is given."""
_OPEN_MODE = re.compile(
    r"0+|0?[0-7]{2}[2367]|[2-7][0-7]{3}|(.*,)?(\w*[ao]\w*[+=]\w*w|\w*[+=]\w*s).*"
)
_SED_TAIL = 200  # Bounds the search; the commands looked for end a script.
_SED_RUNS = re.compile(r"(^|[;\n])\s*[\d$]*e(\s|$)|^s(.).*\3.*\3[gip]*e[gip]*$")
_SED_OPENS = re.compile(r"(?:^|;)\s*(?:[\d,$]*|/[^/]*/|s/[^/]*/[^/]*/[gpi]*)\s*([rw])\s+(\S+)$")
_REMOTE = re.compile(r"[^/]*:")


def writes(command: Command, paths: Iterable[str]) -> list[Action]:
    return [Write(command.path(path)) for path in paths if path != "-"]  # `-` is standard output.


def _removes(command: Command, paths: Iterable[str]) -> list[Action]:
    return [Remove(command.path(path)) for path in paths]


def _fills(command: Command, folders: Iterable[str]) -> list[Action]:
    return writes(command, (posixpath.join(folder, _SOME_ENTRY) for folder in folders))


@dataclass(frozen=True)
class _Writer:
    """A program whose usage alone says what it writes. Lists are space-separated."""

    valued: str = ""
    operands: tuple[int, int | None] = (0, None)
    """The range of operands that it writes."""
    files: str = ""
    """Options that name a file it writes."""
    inert: str = ""
    """Options with which it writes nothing."""

    def __call__(self, command: Command) -> Iterator[Action]:
        arguments = Usage(f"{self.valued} {self.files}").parse(command.args)
        if not arguments.has(self.inert):
            paths = [*arguments.operands[slice(*self.operands)], *arguments.values(self.files)]
            yield from writes(command, paths)


def _rm(command: Command) -> list[Action]:
    return _removes(command, Usage().parse(command.args).operands)


def _chmod(command: Command) -> list[Action]:
    """Also chown and chgrp. The first operand is the mode or owner, unless an option gives it."""
    arguments = Usage("--reference").parse(command.args)
    first = 0 if arguments.has("--reference -r -w -x") else 1
    is_open = any(_OPEN_MODE.fullmatch(mode[:64]) for mode in arguments.operands[:first])
    opened: list[Action] = [does("permissions", command)] if is_open else []
    return writes(command, arguments.operands[first:]) + opened


_TARGET_FOLDER = "-t --target-directory"
_COPY = Usage(f"{_TARGET_FOLDER} -S --suffix")
_INSTALL = Usage(f"{_COPY.valued} -m -o -g --mode --owner --group")


def _placed(command: Command, sources: Sequence[str], destination: str) -> list[Action]:
    """Judged as if the destination were a folder, which is no looser if it is a file."""
    names = (posixpath.basename(source.rstrip("/")) for source in sources)
    entries = (name if is_known(name) and name.strip(".*") else _SOME_ENTRY for name in names)
    if destination.startswith("/dev/"):
        return writes(command, [destination])
    return writes(command, (posixpath.join(destination, entry) for entry in entries))


def _ends(arguments: Arguments) -> tuple[Sequence[str], str]:
    """The sources and the destination."""
    operands = arguments.operands
    if folders := arguments.values(_TARGET_FOLDER):
        return operands, folders[-1]
    if len(operands) > 1:
        return operands[:-1], operands[-1]
    # A lone unknown word may be several. A lone known one is linked into this folder.
    return operands, operands[0] if operands and not is_known(operands[0]) else "."


def _cp(command: Command) -> list[Action]:
    sources, destination = _ends(_COPY.parse(command.args))
    return reads(command, sources) + _placed(command, sources, destination)


def _ln(command: Command) -> list[Action]:
    """A link into `.git` is a way to write there under another name."""
    sources, _ = _ends(_COPY.parse(command.args))
    return _cp(command) + writes(command, (it for it in sources if ".git" in folded(it).split("/")))


def _mv(command: Command) -> list[Action]:
    sources, destination = _ends(_COPY.parse(command.args))
    replaced = [destination] if destination.startswith("/dev/") else []
    return _removes(command, [*sources, *replaced]) + _placed(command, sources, destination)


def _install(command: Command) -> list[Action]:
    arguments = _INSTALL.parse(command.args)
    if arguments.has("-d --directory"):
        return writes(command, arguments.operands)
    return _placed(command, *_ends(arguments))


_RSYNC = Usage(
    "-e -f -T --rsh --filter --exclude --include --exclude-from --include-from --files-from"
    " --chmod --chown --link-dest --log-file --temp-dir --timeout --port --bwlimit --max-size"
)


def _rsync(command: Command) -> Iterator[Action]:
    arguments = _RSYNC.parse(command.args)
    yield from writes(command, arguments.values("--log-file"))
    sources, destination = _ends(arguments)
    yield from reads(command, sources)
    if any(map(_REMOTE.match, arguments.operands)):
        yield does("remote-shell", command)
    if not _REMOTE.match(destination):
        yield from _placed(command, sources, destination)
        if any(name.startswith("--del") for name, _ in arguments.options):
            yield from _removes(command, [f"{destination}/"])
    if arguments.has("--remove-source-files"):
        yield from _removes(command, (path for path in sources if not _REMOTE.match(path)))


def _scp(command: Command) -> list[Action]:
    sources, destination = _ends(Usage("-P -i -o -F -J -l -c -S").parse(command.args))
    return [] if _REMOTE.match(destination) else _placed(command, sources, destination)


@dataclass(frozen=True)
class _Editor:
    """A program that runs a script over files, and rewrites them when given `-i`."""

    scripts: str
    valued: str
    in_place: str = "-i --in-place"

    def __call__(self, command: Command) -> list[Action]:
        usage = Usage(f"{self.scripts} {self.valued}", switches=self.in_place)
        arguments = usage.parse(command.args)
        if not arguments.has(usage.switches):
            return []
        operands = arguments.operands
        # BSD sed takes the backup suffix as a word of its own.
        if len(operands) > 1 and re.fullmatch(r"(\.\w+)?", operands[0]) and operands[0] != ".git":
            operands = operands[1:]
        operands = operands[operands[:1] in (("inplace",), ("eval",), ("e",)) :]  # awk and yq
        return writes(command, operands[0 if arguments.has(self.scripts) else 1 :])


_SED = _Editor("-e -f --expression --file", "-l --line-length")


def _sed(command: Command) -> Iterator[Action]:
    yield from _SED(command)
    arguments = Usage(_SED.scripts, switches="-i").parse(command.args)
    for script in arguments.values("-e --expression") or arguments.operands[:1]:
        for verb, path in _SED_OPENS.findall(script[-_SED_TAIL:]):
            yield from (reads if verb == "r" else writes)(command, [path])
        if _SED_RUNS.search(script[-_SED_TAIL:]):
            yield unclear("sed's `e` runs its text as a command")


def _jq(command: Command) -> list[Action]:
    """Its options that bind a variable take two words, which the table cannot say."""
    others, files = [], []
    words = iter(command.args)
    for word in words:
        if word in ("--arg", "--argjson", "--rawfile", "--slurpfile"):
            _name, value = next(words, ""), next(words, "")
            files += [value] if word.endswith("file") else []
        else:
            others.append(word)
    arguments = Usage("-L --indent").parse(others)
    return reads(command, [*files, *arguments.operands[not arguments.has("-f --from-file") :]])


def _dd(command: Command) -> list[Action]:
    words = (word for word in command.args if word.startswith("of=") or not is_known(word[:1]))
    return writes(command, (word.removeprefix("of=") for word in words))


_TAR = Usage("-f -C -T -X -I --file --directory --exclude --files-from --strip-components")


def _tar(command: Command) -> Iterator[Action]:
    arguments = _TAR.parse(_with_dashes(command.args))
    if arguments.has("-x --extract --get"):
        if not arguments.has("-O --to-stdout"):
            yield from _fills(command.inside(*arguments.values("-C --directory")), ["."])
    elif arguments.has("-c -r -u -A --create --append --update --delete"):
        yield from writes(command, arguments.values("-f --file"))
        if arguments.has("--remove-files"):
            yield from _removes(command, arguments.operands)


def _with_dashes(args: Sequence[str]) -> Sequence[str]:
    """Spells tar's old style, `xfC a b`, as `-x -f a -C b`."""
    if not args or args[0].startswith("-"):
        return args
    letters, *rest = args
    words = iter(rest)
    spelled = []
    for letter in letters:
        spelled += [f"-{letter}", next(words, "")] if letter in "fCTXI" else [f"-{letter}"]
    return [*spelled, *words]


def _unzip(command: Command) -> list[Action]:
    arguments = Usage("-d -P").parse(command.args)
    return (
        [] if arguments.has("-l -t -p -v -Z") else _fills(command, arguments.values("-d") or ["."])
    )


def _zip(command: Command) -> list[Action]:
    arguments = Usage("-x").parse(command.args)
    moved = arguments.operands[1:] if arguments.has("-m --move") else ()
    return writes(command, arguments.operands[:1]) + _removes(command, moved)


def _patch(command: Command) -> list[Action]:
    arguments = Usage("-d -i -o -p -F --directory --input --output --strip").parse(command.args)
    command = command.inside(*arguments.values("-d --directory"))
    paths = arguments.values("-o --output") or arguments.operands[:1] or [_SOME_ENTRY]
    return [] if arguments.has("--dry-run") else writes(command, paths)


def _find(command: Command) -> list[Action]:
    find = parse_find(command.args)
    sought = (it for it in find.matches if not it.endswith(HIDDEN_NAMES))
    looks: list[Action] = [Inspect(command.path(it)) for it in (*find.roots, *sought)]
    removals = _removes(command, find.matches if find.deletes else ())
    return looks + writes(command, find.reports) + removals


FILE_PROGRAMS: dict[str, Callable[[Command], Iterable[Action]]] = {
    **dict.fromkeys(("rm", "rmdir", "unlink", "trash", "rimraf", "del-cli", "srm"), _rm),
    **dict.fromkeys(("chmod", "chown", "chgrp"), _chmod),
    **dict.fromkeys(("cp", "ditto"), _cp),
    **dict.fromkeys(("jq", "gojq", "jaq"), _jq),
    **dict.fromkeys(("sed", "gsed"), _sed),
    **dict.fromkeys(("perl", "ruby"), _Editor("-e -E", "-I -M -m -r")),
    **dict.fromkeys(("mkdir", "mkfifo"), _Writer("-m --mode")),
    **dict.fromkeys(("tee", "sponge"), _Writer()),
    **dict.fromkeys(("tar", "gtar", "bsdtar"), _tar),
    **dict.fromkeys(
        ("gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz"),
        _Writer("-S -T --suffix", inert="-c -l -t --stdout --list --test"),
    ),
    "apply_patch": lambda command: patch_actions(
        "\n".join(command.args) or command.stdin, command.cwd
    ),
    "dd": _dd,
    "find": _find,
    "install": _install,
    "ln": _ln,
    "mktemp": lambda command: writes(command, [temporary_path(command)]),
    "mv": _mv,
    "patch": _patch,
    "rsync": _rsync,
    "scp": _scp,
    "shred": _rm,
    "sort": _Writer("-k -t -S -T", operands=(0, 0), files="-o --output"),
    "touch": _Writer("-d -r -t --date --reference"),
    "truncate": _Writer("-s -r --size --reference"),
    **dict.fromkeys(("uniq", "xxd", "split"), _Writer("-b -c -f -g -l -n -s -w", operands=(1, 2))),
    **dict.fromkeys(
        ("iconv", "base64", "shuf", "tree"), _Writer(operands=(0, 0), files="-o --output")
    ),
    **dict.fromkeys(("dos2unix", "unix2dos"), _Writer()),
    **dict.fromkeys(("awk", "gawk", "yq"), _Editor("-f --from-file", "-F -v", "-i --inplace")),
    **dict.fromkeys(("7z", "7za", "7zz"), _Writer(operands=(0, 0), files="-o")),
    "sd": _Writer(operands=(2, None)),
    "unzip": _unzip,
    "zip": _zip,
}
