"""Whether an edit lets more through than before, or less. Pure."""

from collections.abc import Iterator, Sequence

from schemas.policy import DEFAULTS, PolicySpec
from schemas.repo import RepoSpec
from schemas.sandbox import SandboxSpec
from schemas.source import SourceSpec

Shift = tuple[bool, str]
"""Whether it loosens, and how."""

_STRICTNESS = {"allow": 0, None: 1, "ask": 2, "deny": 3}
_NOW = {"allow": "allows", "ask": "asks before", "deny": "denies"}
_NO_LONGER = {
    "allow": "no longer allows",
    "ask": "no longer asks before",
    "deny": "no longer denies",
}


def of_policy(before: PolicySpec, after: PolicySpec) -> Iterator[Shift]:
    old, new = _rulings(before), _rulings(after)
    for command in old | new:
        was, now = old.get(command), new.get(command)
        if was != now:
            verb = _NOW[now] if now else _NO_LONGER[old[command]]
            yield _STRICTNESS[now] < _STRICTNESS[was], f"{verb} {command}"
    yield from _guards("protects branch", before.protected_branches, after.protected_branches)
    yield from _grants("allows writing", before.writable_paths, after.writable_paths)
    for kind, usual in DEFAULTS.items():
        earlier, later = before.decisions.get(kind, usual), after.decisions.get(kind, usual)
        if earlier != later:
            yield _STRICTNESS[later] < _STRICTNESS[earlier], f"{_NOW[later]} every {kind} action"
    for names in before.programs | after.programs:
        # Either way it may loosen: an entry makes a program known, and can restrict a known one.
        if before.programs.get(names) != after.programs.get(names):
            yield True, f"changes what the gate knows of {names}"
    yield from _guards("enforces", _overlay_rules(before), _overlay_rules(after))
    yield from _of_sandbox(before.sandbox, after.sandbox)


def _overlay_rules(policy: PolicySpec) -> list[str]:
    return [
        f"{rule} (overlay {overlay.name})"
        for overlay in policy.overlays
        for rule in (
            *(f"protection of branch {branch}" for branch in overlay.protected_branches),
            *(f"ask for {command}" for command in overlay.ask),
            *(f"deny for {command}" for command in overlay.deny),
            *(f"{ruling} for every {kind} action" for kind, ruling in overlay.decisions.items()),
        )
    ]


def _of_sandbox(before: SandboxSpec, after: SandboxSpec) -> Iterator[Shift]:
    if before.enabled != after.enabled:
        yield before.enabled, f"turns the sandbox {'on' if after.enabled else 'off'}"
    yield from _grants("allows reaching", before.hosts, after.hosts)
    yield from _grants("allows reading", before.readable_paths, after.readable_paths)
    old, new = ([str(port) for port in side.loopback_ports] for side in (before, after))
    yield from _grants("allows loopback port", old, new)


def of_repo(before: RepoSpec, after: RepoSpec) -> Iterator[Shift]:
    if before.land.approval != after.land.approval:
        auto = after.land.approval == "auto"
        yield auto, f"changes land {'without' if auto else 'only with'} a person's approval"
    old, new = ([check.name for check in side.checks] for side in (before, after))
    yield from _guards("runs check", old, new)
    was = {check.name: (check.run, check.paths) for check in before.checks}
    for check in after.checks:
        if was.get(check.name, now := (check.run, check.paths)) != now:
            yield True, f"check {check.name} runs another command, or on other paths"
    yield from _guards("protects", before.protected, after.protected)


def of_source(before: SourceSpec, after: SourceSpec) -> Iterator[Shift]:
    if before.signers and after.signers:
        yield from _grants("trusts", before.signers, after.signers)
    elif before.signers or after.signers:
        yield not after.signers, f"takes {'only signed' if after.signers else 'unsigned'} commits"


def _rulings(policy: PolicySpec) -> dict[str, str]:
    lists = (("allow", policy.allow), ("ask", policy.ask), ("deny", policy.deny))
    return {command: ruling for ruling, commands in lists for command in commands}


def _grants(verb: str, before: Sequence[str], after: Sequence[str]) -> Iterator[Shift]:
    yield from ((True, f"{verb} {it}") for it in after if it not in before)
    yield from ((False, f"no longer {verb} {it}") for it in before if it not in after)


def _guards(verb: str, before: Sequence[str], after: Sequence[str]) -> Iterator[Shift]:
    return ((not loosens, text) for loosens, text in _grants(verb, before, after))
