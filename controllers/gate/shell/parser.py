"""Cuts a script into simple commands, and an outline of how they are joined.

tree-sitter-bash is dependable on structure but silently misreads words. It moves arguments that
follow a redirect, drops a `-` before a heredoc, splits words at a line continuation and in
`$a/$b.c`, overlooks substitutions in heredocs, and can join the line after a pipeline to it. So it
is shown only an outline, such as `if w0 ; then w1 | w2 ; fi`, in which none of that can happen.
"""

import re
from dataclasses import dataclass, field

from controllers.gate.shell.effort import Effort
from controllers.gate.shell.grammar import arrange
from controllers.gate.shell.scanner import Scanner
from controllers.gate.shell.syntax import (
    Block,
    Computed,
    Malformed,
    Node,
    Redirect,
    Simple,
    Text,
    UnreadableError,
    Word,
    bare_text,
)
from controllers.gate.text import UNKNOWN

_GAP = re.compile(r"(?:[ \t]++|\\\n)*+(?:#[^\n]*)?")
_OPERATOR = re.compile(r"&&|\|\||\|&|;;&|;;|;&|[;&|()\n]")
_REDIRECT = re.compile(r"(\d++|\{\w++\}|(?=[&<>]))(&>>?|<<<|<<-?|<[>&]|>[>&|]|[<>](?!\())")
_TEST_PUNCTUATION = re.compile(r"[ \t\n|&()<>]+")
_LINE = re.compile(r"(?!\Z)([^\n]*+)\n?")
_CONTINUED_LINE = re.compile(r"(?!\Z)((?:[^\n\\]++|\\.?)*+)\n?", re.DOTALL)
_TIME_KEYWORD = re.compile(r"time[ \t]++(?:-p[ \t]++)?(?!-)")

_OPENERS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "{"})
_HEADERS = frozenset({"for", "select", "case", "function"})
_CLOSERS = frozenset({"fi", "done", "esac", "}"})
_KEYWORDS = _OPENERS | _HEADERS | _CLOSERS
_CASE_ITEM_ENDS = frozenset({";;", ";&", ";;&"})


def parse(text: str, effort: Effort) -> Node:
    effort.spend(characters=len(text))
    return _Parser(text, effort).script()


@dataclass
class _Outline:
    tokens: list[str] = field(default_factory=list)
    commands: list[Simple] = field(default_factory=list)
    current: Simple | None = None
    """The command that further words and redirects belong to."""
    open_parentheses: int = 0
    follows_compound: bool = False
    in_pattern: bool = False
    """Between `in` or `;;` and the `)` of a case item."""

    def command(self) -> Simple:
        if self.current is None:
            if self.follows_compound:
                self.tokens.append(">")  # Only redirects may follow `done` and its like.
            self.tokens.append(f"w{len(self.commands)}")
            self.current = Simple()
            self.commands.append(self.current)
        return self.current

    def add_word(self, word: Word) -> None:
        text = bare_text(word)
        header = self.tokens[-2] if self.current and len(self.tokens) > 1 else ""
        if header == "case" and text == "in":
            self._punctuate(text)
            self.in_pattern = True
        elif header == "for" and text == "do" and len(self.command().words) <= 1:
            self._end_statement()  # `for name do` needs no semicolon.
            self._punctuate(text)
        elif self.in_pattern and text == "esac":
            self._punctuate(text)
            self.in_pattern = False
        elif text in _KEYWORDS and (self.at_command_start() or header == "function"):
            if text in _CLOSERS:
                self._end_statement()
            self._punctuate(text)
        elif text != "!" or not self.at_command_start():
            self.command().words.append(word)

    def add_operator(self, operator: str) -> None:
        if operator == "\n":
            self._end_statement()
        elif self.in_pattern and operator in ("(", "|"):
            pass  # The alternatives become the words of one command.
        elif self.in_pattern and operator == ")":
            self._punctuate(operator)
            self.in_pattern = False
        else:
            self._punctuate(operator)
            self.open_parentheses += (operator == "(") - (operator == ")")
            self.in_pattern = operator in _CASE_ITEM_ENDS

    def at_command_start(self) -> bool:
        return self.current is None and not self.in_pattern

    def expects_parenthesis(self) -> bool:
        return self.open_parentheses > 0 or self.in_pattern

    def _end_statement(self) -> None:
        if self.current or self.follows_compound:
            self._punctuate(";")

    def _punctuate(self, token: str) -> None:
        ends_subshell = token == ")" and not self.in_pattern and self.tokens[-1:] != ["("]
        self.follows_compound = ends_subshell or token in _CLOSERS
        self.tokens.append(token)
        self.current = None


@dataclass(frozen=True)
class _Heredoc:
    redirect: Redirect
    delimiter: str
    expands: bool


class _Parser(Scanner):
    def script(self, *, until_parenthesis: bool = False) -> Node:
        outline = _Outline()
        try:
            self._scan(outline, until_parenthesis)
        except UnreadableError as error:
            if until_parenthesis:
                raise
            # The shell runs the lines before a syntax error, so they are still judged.
            return Block((*outline.commands, Malformed(str(error))))
        return arrange(" ".join(outline.tokens), outline.commands, self.effort)

    def _scan(self, outline: _Outline, until_parenthesis: bool) -> None:
        heredocs: list[_Heredoc] = []
        while self.take(_GAP) and self.ahead():
            self.effort.spend()
            if outline.at_command_start() and self._special_command(outline):
                continue
            if redirect := self.take(_REDIRECT):
                outline.command().redirects.append(self._redirect(redirect, heredocs))
            elif operator := self.take(_OPERATOR):
                if until_parenthesis and operator[0] == ")" and not outline.expects_parenthesis():
                    if heredocs:
                        raise UnreadableError("a heredoc's body is outside its substitution")
                    return
                outline.add_operator(operator[0])
                while operator[0] == "\n" and heredocs:
                    self._heredoc_body(heredocs.pop(0), until_parenthesis)
            else:
                outline.add_word(self.word())
        if until_parenthesis or heredocs:
            raise UnreadableError("a substitution or heredoc is never closed")

    def _special_command(self, outline: _Outline) -> bool:
        """Scans `time`, `((…))` or `[[…]]`; in the last two, operators mean something else."""
        if self.take(_TIME_KEYWORD):
            return True
        start = self.at
        if arithmetic := self.arithmetic():
            outline.command().words += [(Text("let", quoted=True),), (arithmetic,)]
            return True
        if self.skip("[[") and self.ahead().isspace():
            outline.command().words += [(Text("test", quoted=True),), self._test_operands()]
            return True
        self.at = start
        return False

    def _test_operands(self) -> Word:
        inputs: Word = ()
        while True:
            self.effort.spend()
            word = self.word()
            if bare_text(word) == "]]":
                return (Computed(inputs, UNKNOWN),)
            if not (word or self.take(_TEST_PUNCTUATION)):
                raise UnreadableError("a `[[` is never closed")
            inputs += word

    def _redirect(self, opening: re.Match[str], heredocs: list[_Heredoc]) -> Redirect:
        descriptor, operator = opening.groups()
        self.take(_GAP)
        target = self.word()
        if not target:
            raise UnreadableError("a redirect has no target")
        redirect = Redirect(descriptor, operator, target)
        if operator in ("<<", "<<-"):
            texts = [part for part in target if isinstance(part, Text)]
            if len(texts) != len(target):
                raise UnreadableError("a heredoc's delimiter is not plain text")
            delimiter = "".join(part.text for part in texts)
            heredocs.append(_Heredoc(redirect, delimiter, not any(p.quoted for p in texts)))
        return redirect

    def _heredoc_body(self, heredoc: _Heredoc, in_substitution: bool) -> None:
        strips_tabs = heredoc.redirect.operator == "<<-"
        lines = []
        while found := self.take(_CONTINUED_LINE if heredoc.expands else _LINE):
            line = found[1].replace("\\\n", "")
            line = line.lstrip("\t") if strips_tabs else line
            if line == heredoc.delimiter:
                break
            if in_substitution and line.startswith(f"{heredoc.delimiter})"):
                # bash also ends the body at `EOF)`, where the parenthesis closes a substitution.
                self.at = found.end(1) - len(line) + len(heredoc.delimiter)
                break
            lines.append(f"{line}\n")
        else:
            raise UnreadableError("a heredoc is never closed")
        body = "".join(lines)
        heredoc.redirect.target = (
            _Parser(body, self.effort).interpolated("")
            if heredoc.expands
            else (Text(body, quoted=True),)
        )
