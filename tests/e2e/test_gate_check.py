"""`yard gate check`, and the tests that a Policy carries. No daemon is running."""

import json
import subprocess

from tests.support.yard import BIN, spec

POLICY = """\
apiVersion: yard/v1
kind: Policy
metadata: {name: careful}
spec:
  deny: [make]
  tests:
    - {command: make, expect: deny}
    - {command: npm publish, expect: %s}
"""


def test_one_command_is_explained(yard):
    assert "allow" in yard.run("gate", "check", "ls").stdout
    assert "RESULT: ok" in yard.run("gate", "check", "git push -f", code=1).stdout
    assert yard.json("gate", "check", "--no-sandbox", "./a", code=1)["rule"] == "unknown-program"
    yard.run("gate", "check", code=2)


def test_a_batch_answers_each_line_as_it_arrives():
    check = [BIN / "yard", "gate", "check", "--batch", "--workspace", "/ws", "--home", "/h"]
    exchanges = [
        (b'{"command": "rm -r /ws/build"}', "allow"),
        (b'{"command": "cat /h/.netrc"}', "ask"),
        (b'{"command": "rm /\\ud800"}', "deny"),
        *((line, "deny") for line in (b"", b"\xff{", b"[]", b'{"command": 1}', b"[" * 100_000)),
    ]
    with subprocess.Popen(check, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as gate:
        for line, decision in exchanges:
            gate.stdin.write(line + b"\n")
            gate.stdin.flush()
            assert json.loads(gate.stdout.readline())["decision"] == decision
    assert gate.returncode == 0


def test_a_policy_comes_from_a_file_or_the_store(yard, tmp_path):
    (file := tmp_path / "policy.yaml").write_text(POLICY % "ask")
    yard.apply(spec("Policy", "stored", deny=["make"]))
    for policy in (str(file), "stored"):
        assert (
            yard.json("gate", "check", "--policy", policy, "make", code=1)["rule"] == "policy-deny"
        )
    yard.run("gate", "check", "--policy", "missing", "make", code=2)


def test_a_failing_test_or_a_breach_of_the_floor_refuses_the_policy(yard, tmp_path):
    (file := tmp_path / "policy.yaml").write_text(POLICY % "allow")
    for verb in ("validate", "diff", "apply"):
        said = yard.run(verb, "-f", str(file), code=2).stderr
        assert "policy.yaml:8:" in said and "the decision is ask (rule publish)" in said
    file.write_text(POLICY % "ask" + "  decisions: {merge: allow}\n")
    said = yard.run("validate", "-f", str(file), code=2).stderr
    assert "policy.yaml:9:" in said and "merge can be no looser than deny" in said
