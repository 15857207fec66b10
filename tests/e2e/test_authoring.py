"""`init`, `scale` and `explain`."""

import json

import pytest

from tests.support.remote import Remote
from tests.support.yard import spec

CREW = """\
# Who builds.
apiVersion: yard/v1
kind: Crew
metadata: {name: builders}   # two   spaces
spec:
    repos: [ shop ]
    seats:
      - name: dev  # the main ones
        agent: claude
      -   {name: qa, agent: claude}
      - agent: 'claude'
        replicas: 2   # café
        name: docs
"""


def test_init_writes_a_starter_that_works_unedited(up):
    remote = Remote(up.root / "My Shop", bare=False)
    remote.person("switch", "--quiet", "--create", "wip")

    said = up.run("init", cwd=remote.checkout / "shop").stdout

    assert "yard account login claude" in said
    assert "passed when tried" in (remote.checkout / "specs/yard.yaml").read_text()
    up.run("init", cwd=remote.checkout, code=2)
    # Where no CLI is installed, a script takes the model's place.
    up.apply(spec("Account", "claude", agent="claude", binary="/no/such/cli"))
    up.run("apply", "-f", "specs", cwd=remote.checkout)
    command = ["sh", "-c", "touch a; echo 'RESULT: ok'"]
    up.apply(spec("Seat", "s", agent="command", command=command, repos=["my-shop"]))
    up.run("work", "add", "Do it.", "--name", "a")
    up.until_reason("work/a", "Landed", "AwaitingApproval")
    up.run("approve", "a")
    up.wait("work/a", "Landed")
    assert "a" in remote.files()


def test_init_says_when_its_guess_fails_or_there_is_no_repository(yard):
    assert "not a git checkout" in yard.run("init", code=2).stderr
    remote = Remote(yard.root / "shop", bare=False)
    remote.commit({"shop/money.py": "import os; os.write(2, b'SystemError'); os._exit(1)"})
    done = yard.run("init", cwd=remote.checkout)
    assert "SystemError" in done.stderr
    assert "FAILED" in (remote.checkout / "specs/yard.yaml").read_text()


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_scale_changes_the_counts_and_not_one_other_byte(yard, mark, newline):
    def saved(text):
        return (mark + text.replace("\n", newline)).encode()

    file = yard.root / "crew.yaml"
    file.write_bytes(saved(CREW))

    yard.run("scale", "crew/builders", "dev=3", "qa=0", "docs=12", "-f", file)

    expected = CREW.replace("ones\n", "ones\n        replicas: 3\n").replace(
        "qa,", "qa, replicas: 0,"
    )
    assert file.read_bytes() == saved(expected.replace("replicas: 2", "replicas: 12"))


@pytest.mark.parametrize(
    ("text", "arguments", "said"),
    [
        (CREW, "crew/builders dv=3", "use dev"),
        (CREW, "crew/other dev=3", "do not declare"),
        (CREW, "crew/builders dev=999", "replicas"),
        (CREW, "crew/builders dev=many", "SEAT=N"),
        (
            CREW.replace("- name: dev", "- &a\n        name: dev") + "      - {<<: *a, name: b}\n",
            "crew/builders dev=3",
            "anchor",
        ),
    ],
)
def test_scale_refuses_and_leaves_the_file(yard, text, arguments, said):
    file = yard.root / "crew.yaml"
    file.write_text(text)
    assert said in yard.run("scale", *arguments.split(), "-f", file, code=2).stderr
    assert file.read_text() == text


def test_explain_reads_the_schema(yard):
    about = yard.json("explain", "Crews.spec.seats")
    replicas = next(field for field in about["fields"] if field["name"] == "replicas")
    assert (replicas["default"], replicas["description"]) == (1, "How many seats.")
    assert 'did you mean "seats"' in yard.run("explain", "crew.spec.sets", code=2).stderr
    assert "Source" in yard.run("explain").stdout
    assert json.loads(yard.run("schema", "policies").stdout)["title"] == "Policy"
