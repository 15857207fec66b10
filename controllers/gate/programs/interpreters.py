"""What an interpreter is told to do. The commands that its code runs are the shell reader's."""

import re
from collections import Counter
from collections.abc import Iterator

from controllers.gate.actions import Action, Read, Remove, Run, Write, does, unclear
from controllers.gate.command import Command
from controllers.gate.inline import RUNS, Snippet, invocation
from controllers.gate.shell.wrappers import script_file
from controllers.gate.text import UNKNOWN

_REMOVES = re.compile(
    r"""\b(?:rmtree | remove_tree | os\.remove(?:dirs)? | unlink(?:Sync)? | rmdir(?:Sync)? | rmSync
    | (?:fs|promises|FileUtils|File|\))\.rm(?:_rf|_r|_f)? | File\.delete | remove_(?:dir|entry\w*)
    | Deno\.remove\w* | file\.remove | shutil\.move | os\.(?:rename|replace) | renameSync
    )\b(?=\s*[(§$@]|\s+\w+[(\[])""",
    re.VERBOSE,
)
_WRITES = re.compile(
    r"""\b(?:write_(?:text|bytes) | (?:write|append)(?:Text)?File(?:Sync)? | createWriteStream
    | (?:File|IO|Bun)\.write | file_put_contents | copy(?:file|tree|2|FileSync) | shutil\.copy
    | makedirs | mkdir(?:Sync)? | truncate(?:Sync)? | symlink\w* | chmod(?:Sync)?)\b""",
    re.VERBOSE,
)
_OPENS = re.compile(r"\bf?open(?:Sync)?\b")
_WRITING_MODE = re.compile(r"[wax][bt+]*|r[bt]?\+b?|>>?.*")
_READS = re.compile(r"open|read|load|file_get|getline|copy|slurp|dotenv|source", re.IGNORECASE)
_HANDLES_TEXT = re.compile(r"(?<!\bos)\.(?:replace|replaceAll|sub|split|(?:starts|ends)[wW]ith)\b")
_LOOKS_UP = re.compile(r"(?<=[)\]])\[(?=§\d+\])")
_UNFOLLOWED = re.compile(
    r"""(?<![\w.])(?:eval|exec|Function)\s*\((?!\s*§) | (?<![\w.])eval\s*[(§$]
    | \b(?:qx|%x)[({/\[] | (?:window|global\w*|builtins|Kernel)\.eval\b
    | \b(?:os|process|Process)\.(?:kill|killpg|fork|setuid|chown)\b | \bpty\.spawn | \bdup2\b
    | \b(?:requests|httpx|axios)\.(?:post|put|patch|delete)\b | \bsmtplib\b | \bftplib\b
    | \.connect\(\( | \bTCPSocket\b | \bfsockopen\b | \bsockaddr_in\b
    | \bgetattr\(\s*(?:os|shutil|__)
    | \bfrom\s+(?:os|subprocess)\s+import\s+[\w, ]{0,80}?(?:remove|run|call|check_\w+|\*)
    | \bimport\s+(?:os|subprocess)\s+as\b | __import__\(§\d+\)\.(?:remove|run|call)""",
    re.VERBOSE,
)
_AWK_PIPE = re.compile(r"(?<!\|)\|&?\s*(?:§|getline)")
_AWK_OUTPUT = re.compile(r"\bprintf?\b[^;}\n>]{0,200}>>?(?=\s*§)")
_LEADS_OUTSIDE = re.compile(
    r"(~|\.\./|/(etc|usr|bin|var|opt|home|root|Users|dev|Library)\b|(.*/)?\.git(/|$))\S*"
)
_NAMES_HOME = re.compile(r"\b(?:home|homedir)\b|\bHOME\b")


def interpreter_actions(command: Command) -> Iterator[Action]:
    found = invocation(command)
    if script := (found.script if found else script_file(command)):
        yield Run(command.path(script))
    if found and found.code:
        if found.code.startswith(UNKNOWN):
            yield unclear(f"{command.program} is given code that is not known yet")
        yield from _effects(Snippet(found.code, command.program), command)


def _effects(snippet: Snippet, command: Command) -> Iterator[Action]:
    def path(literal: str) -> str:
        return command.path(command.with_home(literal))

    outline, is_awk = snippet.outline, command.program.endswith("awk")
    removals = list(snippet.calls(_REMOVES))
    is_followed = all(removals) and all(snippet.calls(RUNS)) and not _UNFOLLOWED.search(outline)
    if not is_followed or (is_awk and _AWK_PIPE.search(outline)):
        yield does("inline-code", command)
    yield from (Remove(path(it)) for arguments in removals for it in arguments)
    if is_awk:
        yield from (Write(path(it[0])) for it in snippet.calls(_AWK_OUTPUT) if it)

    # Which literal reaches which call is not followed, so each counts if it looks like a path.
    prose = Counter(it for arguments in snippet.calls(_HANDLES_TEXT) for it in arguments)
    prose += Counter(it for keys in snippet.calls(_LOOKS_UP) for it in keys)
    others = Counter(snippet.literals) - prose
    names = [it.lstrip("<>") for it in others if it.strip("/.*") and not re.search(r"\s|://", it)]
    if _NAMES_HOME.search(outline) or "HOME" in names:
        names += [f"~/{it.lstrip('/')}" for it in names if it.lstrip("/").startswith(".")]
    if _READS.search(outline):
        yield from (Read(path(it)) for it in names if it != "~")
    opens_to_write = _OPENS.search(outline) and any(map(_WRITING_MODE.fullmatch, snippet.literals))
    if opens_to_write or _WRITES.search(outline):
        yield from (Write(path(it)) for it in names if _LEADS_OUTSIDE.fullmatch(it))
