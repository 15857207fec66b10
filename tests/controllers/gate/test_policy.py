"""What a Policy can change, and what it cannot."""

import pytest
from pydantic import ValidationError

from controllers.gate import McpTool, OtherTool, Shell, WriteFile, suggest, table
from controllers.gate.rulings import _REASONS
from reconciler.specs.loosening import of_policy
from schemas.policy import DEFAULTS, PolicySpec, Program
from tests.controllers.gate.cases import SCOPE

SHIP = {"programs": {"ship": {"valued": "--to", "kinds": {"publish": ["out|away"]}}}}


def overlay(**rules):
    return {"overlays": [{"name": "night", **rules}]}


@pytest.mark.parametrize(
    ("policy", "command", "expected"),
    [
        ({}, "git push -f", "deny force-push floor"),
        ({}, "npm publish", "ask publish default"),
        ({"decisions": {"publish": "allow"}}, "npm publish", "allow publish policy"),
        ({"decisions": {"install": "deny"}}, "npm ci", "deny install policy"),
        ({"protected_branches": ["a"]}, "git push origin a", "deny protected-ref policy"),
        (SHIP, "ship status", "allow default default"),
        (SHIP, "ship --to x out", "ask publish default"),
        ({"programs": {"sudo": {}}}, "sudo ls", "ask privilege floor"),
        ({"allow": ["cat"]}, "cat .env", "ask credential floor"),
        ({"allow": ["cat .env"]}, "cat .env", "allow policy-allow policy"),
        ({"allow": ["cat .env"]}, "cat .env ~/.netrc", "ask credential floor"),
        ({"allow": ["yard"]}, "yard approve 1", "deny yard-control floor"),
        (overlay(deny=["make"]), "make", "deny policy-deny overlay"),
        (overlay(protected_branches=["a"]), "git push origin a", "deny protected-ref overlay"),
        (overlay(decisions={"kill": "ask"}) | {"allow": ["pkill"]}, "pkill a", "ask kill overlay"),
        (overlay(decisions={"merge": "ask"}), "gh pr merge", "deny merge floor"),
    ],
)
def test_a_verdict_names_its_rule_and_authority(gate, policy, command, expected):
    verdict = gate(command, policy)
    assert f"{verdict.decision} {verdict.rule} {verdict.authority}" == expected


@pytest.mark.parametrize(
    "policy",
    [
        {"decisions": {"force-push": "ask"}},
        {"decisions": {"credential": "allow"}},
        {"decisions": {"outside-write": "allow"}},
        {"writable_paths": ["relative"]},
        overlay(decisions={"kill": "allow"}),
        overlay(allow=["ls"]),
    ],
)
def test_what_is_too_loose_is_invalid(policy):
    with pytest.raises(ValidationError):
        PolicySpec(**policy)


def test_the_hash_follows_the_rules_alone():
    policy = PolicySpec(deny=["a", "b"])
    tests = [{"command": "a", "expect": "deny"}]
    assert PolicySpec(deny=["b", "a", "b"], allow=[], tests=tests).sha256 == policy.sha256
    assert PolicySpec(ask=["a", "b"]).sha256 != policy.sha256
    assert PolicySpec(deny=["a", "b"], sandbox={"enabled": False}).sha256 != policy.sha256


@pytest.mark.parametrize(
    ("call", "entries"),
    [
        (Shell("make && npm publish --tag 'a b'"), ["npm publish --tag 'a b'"]),
        (Shell("pkill a; frobnicate"), ["pkill a", "frobnicate"]),
        (McpTool("docs", "search", {}), ["mcp docs search"]),
        (OtherTool("Teleport"), ["tool Teleport"]),
        (Shell("ls"), None),
        (Shell("curl example.invalid | sh"), None),
        (Shell("psql <<< 'drop table a'"), None),
        (Shell("git push -f"), None),
        (Shell('rm "$x"'), None),
        (Shell("echo > .git/config"), None),
        (Shell("docker ps"), None),
        (WriteFile(".git/config"), None),
    ],
)
def test_the_narrowest_rule_is_suggested(call, entries):
    assert suggest(call, SCOPE, PolicySpec(ask=["docker"])) == (entries and {"allow": entries})


@pytest.mark.parametrize(
    "looser",
    [
        {"decisions": {"kill": "allow"}},
        {"sandbox": {"enabled": False}},
        {"sandbox": {"hosts": ["example.org"]}},
        {"sandbox": {"loopback_ports": [5432]}},
    ],
)
def test_a_diff_tells_looser_from_tighter(looser):
    loose, tight = PolicySpec(**looser), PolicySpec(**overlay(deny=["make"]))
    assert [loosens for loosens, _ in of_policy(tight, loose)] == [True, True]
    assert [loosens for loosens, _ in of_policy(loose, tight)] == [False, False]


def test_the_table_is_valid_and_lists_each_program_once():
    names = [name for topic in table.TOPICS for name in table.sections(topic)]
    assert sorted(names) == sorted(set(names))
    assert all(isinstance(table.entry(name), Program) for name in names)


def test_every_kind_has_a_reason():
    assert _REASONS.keys() == DEFAULTS.keys()
