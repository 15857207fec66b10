"""Judges one tool call."""

from collections.abc import Iterator

from controllers.gate import entries
from controllers.gate.calls import Scope, ToolCall, Verdict, strictest
from controllers.gate.command import Command
from controllers.gate.rules import Rules
from controllers.gate.rulings import ALLOWED, overlay_rulings, ruling
from controllers.gate.tools import deeds
from schemas.policy import PolicySpec


def judge(call: ToolCall, scope: Scope, policy: PolicySpec) -> Verdict:
    """The strictest verdict on anything the call would do; the earliest, among equals.

    Never raises, and may be called from several threads at once.
    """
    try:
        verdicts = (verdict for verdict, _ in _verdicts(call, scope, policy))
        return strictest(*(it for it in verdicts if it is not ALLOWED), ALLOWED)
    except Exception as error:
        reason = f"The gate failed on this call ({type(error).__name__}). Try a simpler form of it."
        return Verdict("deny", "gate-error", reason, "floor")


def suggest(call: ToolCall, scope: Scope, policy: PolicySpec) -> dict[str, list[str]] | None:
    """The narrowest addition to the Policy's spec that allows an asked call, if one does."""
    if judge(call, scope, policy).decision != "ask":
        return None
    # What is opaque differs from run to run, so no entry for it would be narrow.
    verdicts = _verdicts(call, scope, policy)
    asked = (by for it, by in verdicts if by and it.decision == "ask" and it.rule != "opaque")
    added = list(dict.fromkeys(filter(None, map(entries.narrowest, asked))))
    widened = policy.but(allow=(*policy.allow, *added))
    return {"allow": added} if judge(call, scope, widened).decision == "allow" else None


def _verdicts(
    call: ToolCall, scope: Scope, policy: PolicySpec
) -> Iterator[tuple[Verdict, Command | None]]:
    rules = Rules(scope, policy)
    for command, actions in deeds(call, scope, policy):
        if command:
            yield from ((it, None) for it in entries.objections(command, policy))
        for finding in filter(None, map(rules.finding, actions)):
            verdict = ruling(finding, policy)
            yield entries.lifted(verdict, command, policy) if command else verdict, command
            yield from ((it, None) for it in overlay_rulings(finding, policy))
