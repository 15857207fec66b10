"""A Policy's `deny`, `ask` and `allow` entries, which name commands by their leading words."""

from collections.abc import Iterable, Iterator, Sequence

from controllers.gate.calls import Verdict
from controllers.gate.command import Command
from controllers.gate.options import GIT
from controllers.gate.text import UNKNOWN, folded, is_known, shown
from schemas.policy import PolicySpec


def objections(command: Command, policy: PolicySpec) -> Iterator[Verdict]:
    if not (policy.deny or policy.ask):
        return
    spellings = [command.args]
    if command.program == "git":
        spellings.append(GIT.parse(command.args).operands)  # `git -C x push` is still `git push`.
    for args in spellings:
        for entry, words in _entries(policy.deny, command):
            if _begins(args, words):
                reason = (
                    f"The policy refuses {shown(entry)}. Find another way, or say why you can't."
                )
                yield Verdict("deny", "policy-deny", reason)
        for entry, words in _entries((*policy.ask, *policy.deny), command):
            if _may_begin(args, words):
                reason = f"Under the policy, a person must approve what may be {shown(entry)}."
                yield Verdict("ask", "policy-ask", f"{reason} Wait for that, or find another way.")


def lifted(verdict: Verdict, command: Command, policy: PolicySpec) -> Verdict:
    """A built-in verdict on the command, once `allow` is applied. Denials are never lifted."""
    if verdict.decision == "ask":
        for entry, words in _entries(policy.allow, command):
            if _begins(command.args, words):
                return Verdict("allow", "policy-allow", f"The policy allows {shown(entry)}.")
    return verdict


def _entries(entries: Iterable[str], command: Command) -> Iterator[tuple[str, list[str]]]:
    """The entries for the command's program, each with its further words."""
    for entry in entries:
        program, *words = entry.split() or [""]
        if folded(program.rpartition("/")[2]) == command.program:
            yield entry, words


def _begins(args: Sequence[str], words: list[str]) -> bool:
    return list(args[: len(words)]) == words


def _may_begin(args: Sequence[str], words: list[str]) -> bool:
    for arg, word in zip(args, words, strict=False):
        if not is_known(arg):
            return word.startswith(arg.partition(UNKNOWN)[0])
        if arg != word:
            return False
    return len(args) >= len(words)
