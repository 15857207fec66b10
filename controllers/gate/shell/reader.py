"""Walks a script as the shell would, listing what it might do.

Which way a condition goes is never known, so the walk carries every state that the shell might be
in, and lists a command once for each.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile

from controllers.gate.calls import Scope
from controllers.gate.command import Command, Input, LoopKind, Opaque, Output, Script, Step
from controllers.gate.shell import builtins
from controllers.gate.shell.effort import Effort
from controllers.gate.shell.expansion import Expander
from controllers.gate.shell.outputs import output
from controllers.gate.shell.parser import parse
from controllers.gate.shell.state import State, blurred, distinct
from controllers.gate.shell.syntax import (
    Array,
    Block,
    Chain,
    Choice,
    Computed,
    ForEach,
    Function,
    Loop,
    Malformed,
    Node,
    Pipeline,
    Redirect,
    Redirected,
    Simple,
    Subshell,
    Substitution,
    Text,
    UnreadableError,
    Word,
    bare_text,
)
from controllers.gate.shell.wrappers import script_file, unwrap
from controllers.gate.text import UNKNOWN, absolute, collapsed, is_glob, is_known, shown

_STEPS_PER_VARIABLE = 0.05
_RUN_IN_THIS_SHELL = frozenset({"builtin", "command", "eval", "source", "."})
_TAKEN_TO_SUCCEED = frozenset({"cd", "pushd", "popd", "mkdir", "true", *builtins.DECLARATIONS})
_OTHER_INTERPRETER = re.compile(r"#!(?!.*sh\b)")
_DESCRIPTOR = re.compile(r"\d+-?|-")


def read(text: str, cwd: str, scope: Scope) -> list[Step]:
    reader = _Reader(scope.workspace)
    temp = scope.scratch[0] if scope.scratch else "/tmp"
    env = {**scope.variables, "HOME": scope.home, "TMPDIR": temp}
    try:
        reader.program(text, State.starting(cwd, env))
    except UnreadableError as error:
        reader.steps.append(Opaque(str(error)))
    except RecursionError:
        reader.steps.append(Opaque("it is nested too deeply"))
    return reader.steps


class _Reader:
    def __init__(self, workspace: str) -> None:
        self.steps: list[Step] = []
        self._workspace = workspace
        self._effort = Effort()
        self._loop_kind: LoopKind | None = None
        self._timed = False
        self._written: dict[str, str] = {}
        """The text that the script has put in files, in case it goes on to run one."""
        self._uncalled: dict[str, tuple[Node, State]] = {}

    def program(self, text: str, state: State) -> None:
        self._script(text, state, None)
        # A function can also be reached in ways that are not followed, such as `export -f`.
        while self._uncalled:
            _, (body, defined_in) = self._uncalled.popitem()
            self._run(body, [replace(defined_in, arguments=(UNKNOWN,))])

    def _script(self, text: str, state: State, runner: Command | None) -> list[State]:
        if not is_known(text):
            name = shown(runner.program) if runner else "the shell"
            self.steps.append(Opaque(f"{name} is given text that is not known yet", runner))
        # Text that is known in part may still show a reason to deny it.
        return [state] if text == UNKNOWN else self._run(parse(text, self._effort), [state])

    def _expander(self, state: State) -> Expander:
        return Expander(state, self._effort, self._substitute)

    def _run(self, node: Node, states: Iterable[State]) -> list[State]:
        with self._effort.deeper():
            return distinct([after for state in states for after in self._run_one(node, state)])

    def _run_one(self, node: Node, state: State) -> list[State]:
        self._effort.spend(len(state.variables) * _STEPS_PER_VARIABLE)
        states = [state]
        match node:
            case Simple():
                return self._simple(node, state)
            case Block(body):
                for statement in body:
                    states = self._run(statement, states)
            case Subshell(body):
                self._run(body, states)
            case Pipeline():
                self._printed(node, state)
            case Redirected(redirects, body):
                fed = replace(state, stdin=self._redirect(redirects, self._expander(state)))
                return [replace(end, stdin=state.stdin) for end in self._run(body, [fed])]
            case Chain():
                return self._chain(node, state)
            case Choice(branches):
                return [after for branch in branches for after in self._run(branch, states)]
            case Loop(body, is_counted):
                with self._looping("for" if is_counted else "while"):
                    return self._loop(body, state)
            case ForEach():
                with self._looping("for"):
                    return self._for_each(node, state)
            case Function(name, body):
                self._uncalled[name] = body, state
                return [replace(state, functions={**state.functions, name: body})]
            case Malformed(why):
                self.steps.append(Opaque(why))
        return states

    def _chain(self, chain: Chain, state: State) -> list[State]:
        previous = chain.first
        succeeded = self._run(previous, [state])
        failed: list[State] = []
        for operator, node in chain.rest:
            if operator == "&&":
                failed = distinct(failed + ([] if _is_taken_to_succeed(previous) else succeeded))
                succeeded = self._run(node, succeeded)
            else:
                # What follows a failed `cd` is judged where the shell then still is.
                before = distinct([state, *failed, *succeeded])
                recovered = self._run(node, before)
                stays = not failed and _is_taken_to_succeed(previous)
                succeeded, failed = distinct(succeeded + ([] if stays else recovered)), []
            previous = node
        return succeeded + failed

    @contextmanager
    def _looping(self, kind: LoopKind) -> Iterator[None]:
        outer = self._loop_kind
        self._loop_kind = "while" if outer == "while" else kind
        yield
        self._loop_kind = outer

    def _loop(self, body: Node, state: State) -> list[State]:
        """Blurs whatever a pass changes, until another pass changes nothing."""
        while (widened := blurred([state, *self._run(body, [state])])) != state:
            state = widened
        return [state]

    def _for_each(self, loop: ForEach, state: State) -> list[State]:
        expander = self._expander(state)
        states = [state]
        for value in [value for word in loop.values for value in expander.fields(word)]:
            entered = [before.assigning({loop.name: value}) for before in states]
            if is_known(value) and not is_glob(value):
                states = self._run(loop.body, entered)
            else:  # It stands for any number of values.
                states = distinct(end for start in entered for end in self._loop(loop.body, start))
        return states

    def _simple(self, simple: Simple, state: State) -> list[State]:
        expander = self._expander(state)
        assignments = list(takewhile(_is_assignment, simple.words))
        words = simple.words[len(assignments) :]
        declares = bool(words) and bare_text(words[0]) in builtins.DECLARATIONS
        argv: list[str] = []
        for word in words:
            is_whole = declares and _is_assignment(word)
            fields = [expander.string(word)] if is_whole else expander.fields(word)
            self._effort.spend(len(fields))
            argv += fields
        opened_from = len(self.steps)
        stdin = self._redirect(simple.redirects, expander)

        assigned, names = state, []
        for word in assignments:
            assigned = self._assign(word, assigned)
            names.append(builtins.assigned_name(bare_text(word[:1])))
        if not argv:
            return [assigned]
        env = assigned.exporting(names).env()
        command = Command(tuple(argv), state.cwd, env, stdin, self._loop_kind, self._timed)
        self._note_written(command, self.steps[opened_from:])
        # The assignments last only as long as the command.
        ends = [_restored(end, state, names) for end in self._invoke(command, assigned)]
        # Text cannot carry an array, so that of a plain `local a=(b c)` is assigned once more.
        if declares and argv[1:-1] in ([], ["-a"]) and isinstance(words[-1][-1], Array):
            return [self._assign(words[-1], end) for end in ends]
        return ends

    def _assign(self, word: Word, state: State) -> State:
        expander = self._expander(state)
        match word:
            # An element that begins with a bracket may be `[key]=value`.
            case (Text(target), Array(elements)) if not any(
                bare_text(element[:1]).startswith("[") for element in elements
            ):
                name = builtins.assigned_name(target)
                kept = expander.elements(name) if target.endswith("+=") else ()
                added = (field for element in elements for field in expander.fields(element))
                return state.assigning_array(name, (*kept, *added))
        return builtins.assign(expander.string(word), state)

    def _note_written(self, command: Command, opened: Iterable[Step]) -> None:
        paths = [step.path for step in opened if isinstance(step, Output)]
        paths += map(command.path, command.args) if command.program == "tee" else ()
        if paths and is_known(text := output(command, self._workspace)):
            self._effort.spend(characters=len(text) * len(paths))
            for path in map(collapsed, paths):
                self._written[path] = f"{self._written.get(path, '')}{text}\n"

    def _just_written(self, command: Command) -> Iterator[Script]:
        name = command.argv[0]
        path = script_file(command) or (name if "/" in name else "")
        text = self._written.get(collapsed(command.path(path))) if path else None
        if text and not _OTHER_INTERPRETER.match(text):
            yield Script(text, command, command.argv[command.argv.index(path) + 1 :])

    def _redirect(self, redirects: Iterable[Redirect], expander: Expander) -> str:
        """Lists the files that are opened, and returns the standard input."""
        stdin = expander.state.stdin
        for redirect in redirects:
            is_text = redirect.operator.startswith("<<")
            target = redirect.target
            targets = [expander.string(target)] if is_text else expander.fields(target)
            if redirect.operator.startswith("<") and redirect.descriptor in ("", "0"):
                stdin = targets[0] if is_text else self._piped(target, expander.state)
            if redirect.operator == "<":
                self.steps += [Input(absolute(path, expander.state.cwd)) for path in targets]
            if ">" in redirect.operator:
                self.steps += [
                    Output(absolute(path, expander.state.cwd))
                    for path in targets
                    if not (redirect.operator == ">&" and _DESCRIPTOR.fullmatch(path))
                ]
        return stdin

    def _piped(self, source: Word, state: State) -> str:
        match source:
            case (Computed((Substitution(body),)),):
                return self._printed(body, state)
        return UNKNOWN

    def _invoke(self, command: Command, state: State) -> list[State]:
        name = command.argv[0]
        if name in state.functions:
            return self._call(command, state)
        self.steps.append(command)
        if not is_known(name) or is_glob(command.program):
            self.steps.append(Opaque(f"the program {shown(name)} is not known yet", command))
        states = self._unwrap(command, state)
        if name in _RUN_IN_THIS_SHELL:
            return states
        return builtins.after(command, state)

    def _unwrap(self, command: Command, state: State) -> list[State]:
        states = [state]
        for inner in (*unwrap(command), *self._just_written(command)):
            with self._effort.deeper():
                match inner:
                    case Command():
                        self._effort.spend(len(inner.argv))
                        ends = self._invoke(inner, replace(state, functions={}))
                        states = [replace(end, functions=state.functions) for end in ends]
                    case Script(text, runner) if runner.program in ("eval", "trap", "source", "."):
                        states = self._script(text, state, runner)
                    case Script(text, runner, arguments):
                        child = State.starting(runner.cwd, runner.env)
                        outer, self._timed = self._timed, runner.timed
                        self._script(text, replace(child, arguments=arguments), runner)
                        self._timed = outer
                    case Opaque():
                        self.steps.append(inner)
        return states

    def _call(self, command: Command, state: State) -> list[State]:
        name = command.argv[0]
        self._uncalled.pop(name, None)
        entered = replace(
            state, arguments=command.args, stdin=command.stdin, local_names=frozenset()
        )
        return [
            replace(
                _restored(end, state, end.local_names),
                arguments=state.arguments,
                stdin=state.stdin,
                local_names=state.local_names,
            )
            for end in self._run(state.functions[name], [entered])
        ]

    def _substitute(self, body: Node, state: State) -> str:
        return self._printed(body, state).rstrip("\n")

    def _printed(self, body: Node, state: State) -> str:
        """Runs it in a subshell, and returns what it prints."""
        if isinstance(body, Pipeline):
            text = state.stdin
            for stage in body.stages:
                text = self._printed(stage, replace(state, stdin=text))
            return text
        self._run(body, [state])
        match body, self.steps[-1:]:
            case Simple(words=[first, *_]), [Command() as last] if bare_text(first) == last.argv[0]:
                return UNKNOWN if last.argv[0] in state.functions else output(last, self._workspace)
        return UNKNOWN


def _is_assignment(word: Word) -> bool:
    # A subscript may hold expansions, as in `seen[$name]=1`.
    outline = "".join(bare_text((part,)) or UNKNOWN for part in word)
    return builtins.ASSIGNMENT.match(outline) is not None


def _is_taken_to_succeed(node: Node) -> bool:
    if not (isinstance(node, Simple) and node.words):
        return False
    return bare_text(node.words[0]) in _TAKEN_TO_SUCCEED or all(map(_is_assignment, node.words))


def _restored(state: State, earlier: State, names: Iterable[str]) -> State:
    """The state with these variables as they were earlier."""
    if not (restored := set(names)):
        return state
    kept = {name: value for name, value in state.variables.items() if name not in restored}
    kept |= {name: earlier.variables[name] for name in restored if name in earlier.variables}
    return replace(state.forgetting(restored), variables=kept)
