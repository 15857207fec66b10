"""Finds the code that an interpreter is given, and the calls in it.

This is no parser. It sets string literals aside, so that quoted text is harmless, and then looks
for well-known function names in what remains.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from controllers.gate.command import Command
from controllers.gate.options import Usage
from controllers.gate.text import UNKNOWN


@dataclass(frozen=True)
class _Interpreter:
    code: str
    """Options whose value is code."""
    valued: str = ""
    inert: str = "-V -h --version --help"
    """Options with which no program of the caller's is run."""
    switches: str = ""


_NODE_VALUED = "-r -C --require --import --loader --input-type --env-file --conditions"
_INTERPRETERS = {
    **dict.fromkeys(("python", "pypy", "ipython"), _Interpreter("-c", "-W -X -m")),
    **dict.fromkeys(
        ("node", "nodejs", "tsx", "ts-node", "bun"),
        _Interpreter("-e -p --eval --print", _NODE_VALUED, "-v -c --version --help --test --run"),
    ),
    **dict.fromkeys(
        ("awk", "gawk", "mawk", "nawk"), _Interpreter("-e --source", "-F -v -f -i --include")
    ),
    "deno": _Interpreter(""),
    "perl": _Interpreter("-e -E", "-I -M -m", "-v -V --version", "-i"),
    "ruby": _Interpreter("-e", "-I -r -C", "-v -c -S --version", "-i"),
    "php": _Interpreter("-r", "-d -c", "-v -l -m -i -S --version --ini"),
    "lua": _Interpreter("-e", "-l", "-v"),
    "rscript": _Interpreter("-e"),
    "julia": _Interpreter("-e -E --eval"),
    "elixir": _Interpreter("-e --eval"),
}


@dataclass(frozen=True)
class Invocation:
    code: str = ""
    script: str = ""
    module: tuple[str, ...] = ()
    """What `python -m` runs, with its arguments."""


def invocation(command: Command) -> Invocation | None:
    """What the command interprets; None if it is no interpreter."""
    program = command.program
    if not (interpreter := _INTERPRETERS.get(program)):
        return None
    args = ["-p" if word == "-pe" and "-p" in interpreter.code else word for word in command.args]
    if program in ("python", "pypy") and (module := _module(args)):
        return Invocation(module=module)
    usage = Usage(f"{interpreter.code} {interpreter.valued}", interpreter.switches, True)
    arguments = usage.parse(args)
    first, *rest = arguments.operands or ("-",)
    if code := arguments.values(interpreter.code):
        return Invocation("\n".join(code))
    if program.endswith("awk"):
        return Invocation("" if arguments.has("-f") else first)
    if program in ("deno", "bun"):
        piped = command.stdin if "-" in command.args else ""
        return Invocation(" ".join(rest) if first == "eval" else piped)
    if arguments.has(interpreter.inert):
        return Invocation()
    return Invocation(command.stdin) if first in ("-", "/dev/stdin") else Invocation(script=first)


def _module(args: list[str]) -> tuple[str, ...]:
    for position, word in enumerate(args[:8]):
        if option := re.fullmatch(r"-[BEIOSbqsuv]*m(.*)", word):
            return (*filter(None, [option[1]]), *args[position + 1 :])
        if not (word.startswith("-") or args[position - 1] in ("-W", "-X")) or word == "-c":
            break
    return ()


_LITERAL = re.compile(
    r"""(?:^|(?<=\s))\#\ [^\n]*+ | (?:^|(?<=\s))//\ [^\n'"]{0,200}+$
    | '''(.*?)(?:'''|\Z) | \"\"\"(.*?)(?:\"\"\"|\Z)
    | (?<!\\)'((?:[^'\\\n]++|\\.)*+)' | (?<!\\)"((?:[^"\\\n]++|\\.)*+)" | `([^`]*+)`""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_BINDING = re.compile(r"\b(\w++) ?= ?(?:(?:pathlib\.)?Path\(§(\d+)\)|§(\d+))\s*?(?:[;\n]|$)")
_ARGUMENTS = re.compile(r"\s*+\(?[\s\[]*+((?:[$\w§]++[\s,\[\]]*+){0,64})(.?)", re.DOTALL)
_PATH_REMOVAL = re.compile(
    r"\b(?:Path\((§\d++)\)|(\w++))\.(?:unlink|rmdir)\((?:missing_ok=\w++)?\)"
)
_BACKTICKS_RUN = ("perl", "ruby", "php")


class Snippet:
    """In its `outline`, `§0` stands for the first of its `literals`."""

    def __init__(self, code: str, program: str) -> None:
        self.literals: list[str] = []
        self._backticks_run = program in _BACKTICKS_RUN
        outline = _LITERAL.sub(self._set_aside, code.replace("§", ""))
        # Spelt as a function, a method shows its path among the arguments.
        self.outline = _PATH_REMOVAL.sub(r"unlink(\1\2)", outline)
        if "sys.executable" in outline:
            self.outline = self.outline.replace("sys.executable", self._mark("python"))
        self._bound = {it[1]: f"§{it[2] or it[3]}" for it in _BINDING.finditer(self.outline)}

    def calls(self, functions: re.Pattern[str]) -> Iterator[list[str]]:
        """For each call, its leading arguments; none unless the first is a plain string."""
        for call in functions.finditer(self.outline):
            found = _ARGUMENTS.match(self.outline, call.end())
            assert found
            words = [self._bound.get(it, it) for it in re.findall(r"[\w§]+", found[1])]
            if found[2] == "=":  # The last word names a keyword argument.
                words = words[:-1]
            values = [self._value(word) for word in words]
            yield values if found[2] in ")=;{}\n" and values[:1] != [UNKNOWN] else []

    def _value(self, word: str) -> str:
        return self.literals[int(word[1:])] if re.fullmatch(r"§\d+", word) else UNKNOWN

    def _mark(self, literal: str) -> str:
        self.literals.append(literal)
        return f"§{len(self.literals) - 1}"

    def _set_aside(self, literal: re.Match[str]) -> str:
        if not literal.lastindex:
            return ""
        mark = self._mark(literal[literal.lastindex])
        return f" system({mark})" if self._backticks_run and literal[0][0] == "`" else mark


RUNS = re.compile(
    r"""\b(?:
      subprocess\.(?:run|call|check_call|check_output|getoutput|getstatusoutput) | [Pp]open\d?
    | (?<!platform\.)system2? | os\.(?:exec[lv]\w*|spawn\w+|execute) | exec(?:File)?Sync | execFile
    | spawn(?:Sync)? | shell_exec | passthru | proc_open | System\.cmd | Deno\.(?:run|Command)
    | (?<![\w.])exec(?=\s*\(?\s*§) | (?:child_process|cp|\))\.exec
    )(?=\s*[(§$"])""",
    re.VERBOSE,
)
