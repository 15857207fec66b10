"""Arranges simple commands into a syntax tree, by parsing their outline with tree-sitter."""

import re
import threading
from collections.abc import Sequence

import tree_sitter
import tree_sitter_bash

from controllers.gate.shell.effort import Effort
from controllers.gate.shell.syntax import (
    NOTHING,
    Block,
    Chain,
    Choice,
    Computed,
    ForEach,
    Function,
    Loop,
    Malformed,
    Node,
    Parameter,
    Pipeline,
    Redirected,
    Simple,
    Subshell,
    Text,
    UnreadableError,
    Word,
    bare_text,
)

_BASH = tree_sitter.Language(tree_sitter_bash.language())
_INVALID = "it is not valid bash"


class _PerThread(threading.local):
    """A parser may not be shared between threads."""

    def __init__(self) -> None:
        self.parser = tree_sitter.Parser(_BASH)


_per_thread = _PerThread()


def arrange(outline: str, commands: Sequence[Simple], effort: Effort) -> Node:
    """In the outline, `w0` stands for the first of the commands."""
    root = _per_thread.parser.parse(outline.encode()).root_node
    try:
        if root.has_error:
            raise UnreadableError(_INVALID)
        return _Builder(commands, effort).block(root.children)
    except UnreadableError as error:
        return Block((*commands, Malformed(str(error))))


class _Builder:
    def __init__(self, commands: Sequence[Simple], effort: Effort) -> None:
        self._commands = commands
        self._effort = effort

    def block(self, children: Sequence[tree_sitter.Node]) -> Node:
        body: list[Node] = []
        for child in children:
            if child.is_named:
                body.append(self._node(child))
            elif child.type == "&":
                body.append(Subshell(body.pop()))
        return body[0] if len(body) == 1 else Block(tuple(body))

    def _node(self, node: tree_sitter.Node) -> Node:
        with self._effort.deeper():
            return self._statement(node)

    def _statement(self, node: tree_sitter.Node) -> Node:
        match node.type:
            case "command":
                return self._command(node)
            case "compound_statement" | "do_group" | "else_clause":
                return self.block(node.children)
            case "subshell":
                return Subshell(self.block(node.children))
            case "pipeline":
                return Pipeline(tuple(map(self._node, node.named_children)))
            case "list":
                return self._chain(node)
            case "redirected_statement":
                return self._redirected(*node.named_children)
            case "if_statement":
                return self._if(node.children)
            case "case_statement":
                return self._case(*node.named_children)
            case "while_statement":
                return Loop(self.block(node.children))
            case "for_statement":
                return self._for(node)
            case "function_definition":
                name, *definition = node.named_children
                return Function(
                    bare_text(self._header(name).words[0]), self._redirected(*definition)
                )
        raise UnreadableError(_INVALID)

    def _command(self, node: tree_sitter.Node) -> Simple:
        placeholder = node.text or b""
        if not (placeholder.startswith(b"w") and placeholder[1:].isdigit()):
            raise UnreadableError(_INVALID)
        return self._commands[int(placeholder[1:])]

    def _header(self, node: tree_sitter.Node) -> Simple:
        """Words that are not a command, such as those after `for` or `case`."""
        header = self._command(node)
        if header.redirects or not header.words:
            raise UnreadableError(_INVALID)
        return header

    def _expanded_only(self, node: tree_sitter.Node) -> Simple:
        inputs = tuple(part for word in self._header(node).words for part in word)
        return Simple([(Computed(inputs, ":"),)])

    def _chain(self, node: tree_sitter.Node) -> Chain:
        # The tree leans left and is as deep as the chain is long, so no recursion here.
        rest = []
        while node.type == "list":
            node, operator, right = node.children
            rest.append((operator.type, self._node(right)))
        return Chain(self._node(node), tuple(reversed(rest)))

    def _redirected(self, body: tree_sitter.Node, *redirects: tree_sitter.Node) -> Node:
        opened = [self._command(redirect.children[-1]) for redirect in redirects]
        if any(command.words for command in opened):
            raise UnreadableError(_INVALID)
        built = self._node(body)
        applied = tuple(redirect for command in opened for redirect in command.redirects)
        if isinstance(built, Chain) and body.type == "list":
            # The grammar hangs the redirect in `cd a && { b; } > c` on the whole chain.
            *earlier, (operator, last) = built.rest
            return Chain(built.first, (*earlier, (operator, Redirected(applied, last))))
        return Redirected(applied, built)

    def _if(self, children: Sequence[tree_sitter.Node]) -> Node:
        clauses = [child for child in children if child.type in ("elif_clause", "else_clause")]
        otherwise: Node = NOTHING
        for clause in reversed(clauses):
            is_else = clause.type == "else_clause"
            otherwise = self._node(clause) if is_else else self._guarded(clause.children, otherwise)
        return self._guarded([child for child in children if child not in clauses], otherwise)

    def _guarded(self, children: Sequence[tree_sitter.Node], otherwise: Node) -> Node:
        then = [child.type for child in children].index("then")
        return Block(
            (self.block(children[:then]), Choice((self.block(children[then:]), otherwise)))
        )

    def _case(self, subject: tree_sitter.Node, *items: tree_sitter.Node) -> Node:
        branches = [
            Block((self._expanded_only(item.children[0]), self.block(item.children[1:])))
            for item in items
        ]
        return Block((self._expanded_only(subject), Choice((*branches, NOTHING))))

    def _for(self, node: tree_sitter.Node) -> Node:
        header, *_, do_group = node.named_children
        name, *rest = self._header(header).words
        body = self._node(do_group)
        if not bare_text(name):  # `for ((…))`, whose header is an arithmetic command
            loop = Loop(Block((self._command(header), body)), is_counted=True)
            return Block((_counters(rest), loop))
        values = rest[1:] if rest else [(Parameter("@", quoted=True),)]
        return ForEach(bare_text(name), tuple(values), body)


def _counters(header: list[Word]) -> Simple:
    """Assigns the counter of a `for ((…))`, for which one number is as harmless as another."""
    match header:
        case [(Computed((Text(start), *_)),)] if counter := re.match(r"\s*(\w+)\s*=", start):
            return Simple([(Text(f"{counter[1]}=0", quoted=False),)])
    return Simple()
