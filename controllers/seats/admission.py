"""Whether a tool call may go ahead: the gate's verdict, a person's leave, and the record of it."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from pydantic import JsonValue

from controllers import gate
from controllers.context import BUILT_IN, Context
from controllers.gate import ReadFile, Scope, Shell, ToolCall, Verdict
from controllers.host.environment import cleared
from controllers.host.untrusted import read_untrusted
from controllers.seats.desk import Desk
from schemas.base import Model
from schemas.policy import Policy, PolicySpec
from schemas.records import Grant, Launch, Turn
from schemas.repo import Repo
from schemas.seat import Seat
from state import audit, grants, requests, turns
from state.records import Txn
from state.redact import redact

MAX_APPROVABLE_CHARACTERS = 20_000
_HARMLESS = re.compile(
    r"""(?:yard seat send|cat|head|tail|ls|grep) (?: |'[^']*+'|"[^"$`\\]*+"|[\w/.,:@-])++"""
)
_WAIT = (
    "A person has been asked ({request}). If you can do without it, carry on. If not, end your "
    "turn now with no RESULT line; you will be prompted with the answer. Do not retry or poll."
)


class Refused(Exception):
    """The message is shown to the agent."""


class Place(Model):
    repo: str
    cwd: str
    branch: str


class Judged(Model):
    """What it takes to judge a call again, under another Policy."""

    call: ToolCall
    place: Place
    authority: str
    policy: str


@dataclass(frozen=True)
class _Case:
    seat: str
    work: str | None
    judged: Judged
    verdict: Verdict
    policy: str | None
    rule: dict[str, list[str]] | None


def admit(context: Context, launch: Launch, call: ToolCall, cwd: str | None, proved: bool) -> str:
    """Returns why it is allowed, or raises Refused."""
    with context.store.read() as db:
        seat, turn = db.get(Seat, launch.seat), db.get(Turn, launch.seat)
        repo, named = db.get(Repo, launch.repo), seat.spec.policy if seat else None
        current = (found.spec if (found := db.get(Policy, named)) else None) if named else BUILT_IN
        claim = turn and turn.phase == "working" and turns.claim(db, turn, context.now())
    clone = Desk(context.home, launch.seat).clone(launch.repo)
    place = Place(
        repo=launch.repo, cwd=os.path.realpath(cwd or clone), branch=_checked_out(clone) or "HEAD"
    )
    rule = None
    if not proved:
        verdict = Verdict("deny", "no-proof", "this session has not proved to be yard's", "floor")
    elif not (repo and (claim or (launch.chatting and _changes_nothing(call)))):
        verdict = Verdict("deny", "no-claim", "this seat holds no work now; end your turn", "floor")
    elif not current:
        verdict = Verdict("deny", "no-policy", f"policy/{named} does not exist", "floor")
    else:
        where = scope(context, launch.seat, repo, place, launch.policy)
        policies = [current] if current == launch.policy else [current, launch.policy]
        verdict = gate.strictest(*(gate.judge(call, where, policy) for policy in policies))
        rule = gate.suggest(call, where, current) if verdict.decision == "ask" else None
        if verdict.decision == "ask" and not claim:
            verdict = replace(verdict, decision="deny")
    judged = Judged(call=call, place=place, authority=verdict.authority, policy=launch.policy_hash)
    # On record before it is allowed: if the store cannot take it, the call is refused.
    case = _Case(launch.seat, turn.work if turn else None, judged, verdict, named, rule)
    verdict = context.store.write(_conclude, case)
    if verdict.decision != "allow":
        raise Refused(f"{verdict.reason} (rule {verdict.rule})")
    return verdict.reason


def _changes_nothing(call: ToolCall) -> bool:
    """Enough to answer a message or a person with. Any change is made under an item's claim."""
    return isinstance(call, ReadFile) or (
        isinstance(call, Shell) and _HARMLESS.fullmatch(call.command.strip()) is not None
    )


def scope(context: Context, seat: str, repo: Repo, at: Place, policy: PolicySpec) -> Scope:
    desk = Desk(context.home, seat)
    quarters = desk.quarters(repo.name)
    # Only paths: a value that a command is judged by may be quoted back to the agent.
    env = cleared(context.operator, quarters, repo.spec) | {"YARD_BRIEF": str(desk.brief)}
    return Scope(
        workspace=str(desk.clone(repo.name)),
        cwd=at.cwd,
        branch=at.branch,
        home=str(quarters.home),
        base_branch=repo.status.branch,
        scratch=tuple(map(str, (quarters.temp, quarters.cache, quarters.venv, desk.cli_folder))),
        readable=(str(desk.brief), *map(str, desk.launch_folder.glob("skill-*.md"))),
        variables={name: value for name, value in env.items() if value.startswith("/")},
        resolve=os.path.realpath,
        sandboxed=policy.sandbox.enabled,
        declared=repo.spec.scripts,
        other_homes=(str(context.operator.home), str(context.home.root)),
    )


def _checked_out(clone: Path) -> str | None:
    head = read_untrusted(clone, clone / ".git/HEAD", last_bytes=512) or b""
    found = re.fullmatch(rb"ref: refs/heads/(\S+)\s*", head)
    return found[1].decode(errors="replace") if found else None


def _conclude(txn: Txn, case: _Case) -> Verdict:
    actor, verdict, authority = f"seat/{case.seat}", case.verdict, case.judged.authority
    text = gate.describe(case.judged.call)
    if verdict.decision == "ask":
        what = grants.digest(repr(case.judged.call), case.judged.place.cwd, str(case.work))
        if grant := grants.find(txn, actor, what, txn.now):
            verdict, authority = _as_answered(txn, verdict, grant), grant.by
        else:
            verdict = _ask_a_person(txn, case, text, what)
    subject = f"work/{case.work}" if case.work else actor
    facts = case.judged.but(authority=authority)
    audit.record(txn, actor, f"gate.{verdict.decision}", subject, f"{verdict.rule}: {text}", facts)
    return verdict


def _as_answered(txn: Txn, verdict: Verdict, grant: Grant) -> Verdict:
    if not grant.allowed:
        return Verdict("deny", verdict.rule, "a person refused this; do without it")
    txn.delete(Grant, grant.key)
    return Verdict("allow", verdict.rule, "a person approved this, once")


def _ask_a_person(txn: Txn, case: _Case, text: str, what: str) -> Verdict:
    verdict, actor, request = case.verdict, f"seat/{case.seat}", None
    # Nobody should approve what they cannot be shown whole.
    if len(text) <= MAX_APPROVABLE_CHARACTERS and redact(text) == text:
        first_line = text.partition("\n")[0]
        brief = first_line if first_line == text and len(text) <= 100 else f"{first_line[:100]}…"
        request = requests.ask(
            txn,
            "command",
            actor=actor,
            on_behalf_of=f"work/{case.work}",
            scope=actor,
            what=what,
            question=f"Let {actor} run `{brief}` once?",
            detail=f"{text}\n(in {case.judged.place.cwd}; rule {verdict.rule})",
            policy=case.policy,
            rule=cast(JsonValue, case.rule),
        )
    then = _WAIT.format(request=request) if request else "No person can be asked about this one."
    return Verdict("ask", verdict.rule, f"{verdict.reason} {then}", verdict.authority)
