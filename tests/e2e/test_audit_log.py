import json
import re
import subprocess
import sys
from pathlib import Path

import apsw

from tests.support.yard import eventually, spec

MANUAL = Path(__file__).parents[2] / "docs" / "audit.md"


def policies(count):
    return [spec("Policy", f"p{number}") for number in range(count)]


def test_rows_are_filtered(yard):
    yard.apply(*policies(3))

    def subjects(*filters):
        return [row["subject"] for row in yard.json("audit", "list", *filters)["items"]]

    assert subjects("--subject", "policy/p1", "--actor", "person*") == ["policy/p1"]
    assert subjects("--action", "spec.*", "--since", "1h", "--tail", 1) == ["policy/p2"]
    assert subjects("--since", "2999-01-01") == subjects("--actor", "nobody") == []
    assert "spec.created" in yard.run("audit", "list", "--since", "2000-01-01T00:00Z").stdout
    assert "not a time" in yard.run("audit", "list", "--since", "soon", code=2).stderr


def test_an_export_is_checked_by_yard_and_by_the_manual_s_recipe(yard):
    yard.apply(*policies(510))
    exported = yard.run("audit", "export").stdout
    (yard.root / "export").write_text(exported)
    checked = yard.json("audit", "verify", "--file", "export")
    assert checked == yard.json("audit", "verify")
    assert checked["head"] == json.loads(exported.splitlines()[-1])["hash"]
    (recipe,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    subprocess.run([sys.executable, "-c", recipe], input=exported, text=True, check=True)
    cut = "".join(exported.splitlines(keepends=True)[:-1])
    assert "cut short" in yard.run("audit", "verify", "--file", "-", stdin=cut, code=1).stdout


def test_a_daemon_works_on_beside_a_cut_log_and_leaves_the_evidence(up):
    up.apply(*policies(3))
    eventually(lambda: json.loads((up.home / "audit.anchor").read_text())["rows"] >= 3)
    up.run("down")
    database = apsw.Connection(str(up.home / "yard.db"))
    database.execute("DELETE FROM audit WHERE seq > 1")
    database.close()
    (up.home / "audit.jsonl").unlink()
    up.run("up")
    up.apply(*policies(9))
    eventually(lambda: "audit log is broken" in (up.home / "daemon.log").read_text())
    assert "the store has lost row" in up.run("audit", "verify", code=1).stdout
    assert not (up.home / "audit.jsonl").exists()
