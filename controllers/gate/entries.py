"""A Policy's `deny`, `ask` and `allow` entries, which name commands by their leading words."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from controllers.gate.calls import Authority, Verdict
from controllers.gate.command import Command, program_name
from controllers.gate.options import GIT
from controllers.gate.text import UNKNOWN, is_known, shown
from schemas.policy import Overlay, PolicySpec


def objections(command: Command, policy: PolicySpec) -> Iterator[Verdict]:
    yield from _objections(command, policy, "policy", "The policy")
    for overlay in policy.overlays:
        yield from _objections(command, overlay, "overlay", f"The policy's overlay {overlay.name}")


def _objections(
    command: Command, rules: PolicySpec | Overlay, authority: Authority, who: str
) -> Iterator[Verdict]:
    if not (rules.deny or rules.ask):
        return
    spellings = [command.args]
    if command.program == "git":
        spellings.append(GIT.parse(command.args).operands)  # `git -C x push` is still `git push`.
    for args in spellings:
        for entry, words in _entries(rules.deny, command):
            if _begins(args, words):
                reason = f"{who} refuses {shown(entry)}. Find another way, or say why you can't."
                yield Verdict("deny", "policy-deny", reason, authority)
        for entry, words in _entries((*rules.ask, *rules.deny), command):
            if _may_begin(args, words):
                reason = f"{who} has a person approve what may be {shown(entry)}."
                advice = "Wait for that, or find another way."
                yield Verdict("ask", "policy-ask", f"{reason} {advice}", authority)


def lifted(verdict: Verdict, command: Command, policy: PolicySpec) -> Verdict:
    """A built-in verdict on the command, once `allow` is applied. Denials are never lifted."""
    if verdict.decision == "ask":
        for entry, words in _entries(policy.allow, command):
            # Allowing `cat` is not meant to allow `cat .env`, so that takes the whole command.
            is_enough = verdict.rule != "credential" or len(words) == len(command.args)
            if is_enough and _begins(command.args, words):
                reason = f"The policy allows {shown(entry)}."
                return Verdict("allow", "policy-allow", reason, "policy")
    return verdict


def narrowest(command: Command) -> str | None:
    """The entry that names the whole command. None, if unknown words or input decide."""
    is_fed = bool(command.stdin) and is_known(command.stdin)
    return shlex.join(command.argv) if all(map(is_known, command.argv)) and not is_fed else None


@lru_cache(maxsize=1024)
def _words(entry: str) -> list[str]:
    try:
        return shlex.split(entry)
    except ValueError:  # A lone quote is just a character.
        return entry.split()


def _entries(entries: Iterable[str], command: Command) -> Iterator[tuple[str, list[str]]]:
    """The entries for the command's program, each with its further words."""
    for entry in entries:
        program, *words = _words(entry) or [""]
        if program_name(program) == command.program:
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
