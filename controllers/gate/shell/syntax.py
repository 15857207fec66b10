"""The syntax tree of a script, reduced to what decides which commands run."""

from __future__ import annotations

from dataclasses import dataclass, field


class UnreadableError(Exception):
    """The text is malformed, or too large or deep to follow."""


@dataclass(frozen=True)
class Text:
    text: str
    quoted: bool


@dataclass(frozen=True)
class Parameter:
    """`$name`, or a form such as `${name:-other}` that equals it unless the value is empty."""

    name: str
    quoted: bool
    fallback: Word = ()


@dataclass(frozen=True)
class Substitution:
    body: Node
    quoted: bool


@dataclass(frozen=True)
class Computed:
    """An expansion that is not evaluated. Substitutions among its inputs still run."""

    inputs: Word
    stand_in: str


@dataclass(frozen=True)
class Edited:
    """`${name%pattern}`, `${name#pattern}` or `${name/old/new}`, and their doubled forms."""

    name: str
    operator: str
    operand: Word
    quoted: bool


@dataclass(frozen=True)
class Array:
    """The `(a b)` of an assignment."""

    elements: tuple[Word, ...]


@dataclass(frozen=True)
class Elements:
    """`${name[@]}`."""

    name: str
    quoted: bool


Part = Text | Parameter | Edited | Substitution | Computed | Array | Elements
Word = tuple[Part, ...]


def bare_text(word: Word) -> str:
    """The word's text if none of it is quoted or expanded, as with a keyword; else empty."""
    match word:
        case (Text(text, quoted=False),):
            return text
    return ""


@dataclass
class Redirect:
    descriptor: str
    operator: str
    target: Word
    """For a heredoc, its body: filled in when the line has ended."""


@dataclass
class Simple:
    words: list[Word] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)


@dataclass(frozen=True)
class Block:
    """One after another, in the same shell."""

    body: tuple[Node, ...]


@dataclass(frozen=True)
class Subshell:
    """Runs apart, like a background job: its `cd` and variables are lost."""

    body: Node


@dataclass(frozen=True)
class Pipeline:
    stages: tuple[Node, ...]


@dataclass(frozen=True)
class Redirected:
    """A compound command, and the redirects that follow it."""

    redirects: tuple[Redirect, ...]
    body: Node


@dataclass(frozen=True)
class Chain:
    """Commands joined by `&&` and `||`."""

    first: Node
    rest: tuple[tuple[str, Node], ...]


@dataclass(frozen=True)
class Choice:
    """Exactly one of the branches runs."""

    branches: tuple[Node, ...]


@dataclass(frozen=True)
class Loop:
    body: Node
    is_counted: bool = False


@dataclass(frozen=True)
class ForEach:
    name: str
    values: tuple[Word, ...]
    body: Node


@dataclass(frozen=True)
class Function:
    name: str
    body: Node


@dataclass(frozen=True)
class Malformed:
    why: str


Node = (
    Simple
    | Block
    | Subshell
    | Pipeline
    | Redirected
    | Chain
    | Choice
    | Loop
    | ForEach
    | Function
    | Malformed
)

NOTHING = Block(())
