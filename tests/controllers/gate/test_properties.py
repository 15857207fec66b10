import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.policy import DEFAULTS, STRICTNESS
from tests.controllers.gate.cases import CASES

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)

# An unclosed quote or heredoc would swallow the wrapping, and `timeout` rightly bounds a wait.
commands = st.sampled_from(
    [
        it.command
        for it in CASES
        if it.decision != "allow"
        and it.rule != "waiting"
        and "\n" not in it.command
        and "never closed" not in it.command
    ]
)

CHAINS = [
    "true && %s",
    "false || %s",
    "%s; ls",
    "ls | wc\n%s",
    "%s | cat",
    "( %s ) &\nwait",
    "{ %s; } 2>&1",
    'echo "$( %s )"',
    "cat <( %s )",
    "if true; then ls; else %s; fi",
    "while true; do %s; done",
    "for i in 1 2; do %s; done",
    "case $x in a) %s;; esac",
]
WRAPPERS = [
    "",
    "env A=1",
    "timeout -s KILL 5",
    "nice -n 5",
    "nohup",
    "time",
    "command",
    "exec",
    "sudo -u root",
    "xargs -n 1",
    "uv run --with x",
    "npx -y",
]


def under_find(text):
    # find would fill in a `{}`, which makes it another command.
    return text if "{}" in text else f"find . -name x -exec sh -c {shlex.quote(text)} ';'"


layers = st.one_of(
    st.sampled_from(CHAINS).map(lambda form: lambda text: form % text),
    st.sampled_from(WRAPPERS).map(lambda word: lambda text: f"{word} sh -c {shlex.quote(text)}"),
    st.just(lambda text: f"eval {shlex.quote(text)}"),
    st.just(under_find),
)


@seeded
@given(commands, st.lists(layers, min_size=1, max_size=4))
def test_wrapping_or_chaining_never_loosens_a_verdict(gate, command, layers):
    wrapped = command
    for layer in layers:
        wrapped = layer(wrapped)
    verdict = gate(wrapped)
    assert verdict.rule != "gate-error"
    assert STRICTNESS.index(verdict.decision) >= STRICTNESS.index(gate(command).decision)


entries = st.lists(st.sampled_from(["git", "git push", "npm", "cat", "rm", "sudo"]), max_size=3)
overlays = st.fixed_dictionaries(
    {
        "name": st.just("night"),
        "ask": entries,
        "deny": entries,
        "protected_branches": st.lists(st.sampled_from(["yard/*", "old"])),
        "decisions": st.dictionaries(
            st.sampled_from(list(DEFAULTS)), st.sampled_from(["ask", "deny"])
        ),
    }
)


@seeded
@given(st.sampled_from(CASES), entries, st.lists(overlays, min_size=1, max_size=2))
def test_overlays_never_loosen_a_verdict(gate, case, allow, overlays):
    before = gate(case.command, {"allow": allow, "overlays": overlays[1:]})
    after = gate(case.command, {"allow": allow, "overlays": overlays})
    assert STRICTNESS.index(after.decision) >= STRICTNESS.index(before.decision)


@seeded
@given(st.text(st.characters(exclude_characters="\0")))
def test_quoted_text_is_harmless(gate, text):
    assert gate(f"echo {shlex.quote(text)}").decision == "allow"


FRAGMENTS = r"""
    if then elif else fi for select in do done while case esac function time ! { } ( ) (( )) [[ ]]
    ; ;; & && | || < > >> << <<- <<< >& 2> <( $( $(( ${ $ $x $@ $1 ` ' " $' \ # = x= x=( ~ * , ..
    a E f() - -- -c -C -f -i / . git push config checkout branch worktree gh api cd pushd popd eval
    sh env xargs find -exec {} rm cp mv tar sed rsync local export set shift unset trap mktemp
"""
fragments = st.sampled_from([*FRAGMENTS.split(), "\n", "\0", "''"])
shell_like = st.lists(st.tuples(fragments, st.sampled_from(["", " ", " "])).map("".join))


@seeded
@given(st.text() | shell_like.map("".join))
def test_no_text_crashes_the_gate(gate, text):
    assert gate(text).rule != "gate-error"
