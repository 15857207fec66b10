"""What a seat or a check can reach, tried against scratch canaries and loopback servers."""

import io
import json
import os
import shlex
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.support.internet import Internet
from tests.support.remote import Remote
from tests.support.tools import require
from tests.support.yard import eventually, spec

OK = "\necho 'RESULT: ok'"
SEAT = "seat/crew-bot-1"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs a namespace")


def python(*lines):
    return f"python -c {shlex.quote('; '.join(lines))}"


def fetch(url):
    return python("import urllib.request", f"urllib.request.urlopen('{url}', timeout=9)")


def tunnel(place):
    return python(
        "import os, http.client",
        "proxy = http.client.HTTPConnection(os.environ['https_proxy'][7:])",
        f"proxy.set_tunnel('{place}')",
        "proxy.request('GET', '/')",
        "assert proxy.getresponse().read() == b'hi'",
    )


def attempts(tries):
    """A script that prints the name of each try that works."""
    return "\n".join(
        f"if ({it}) >/dev/null 2>&1; then echo {name}; fi" for name, it in tries.items()
    )


def worked(yard, tries, **options):
    """The tries that work, as an agent and as a check."""
    script = f"{{ {attempts(tries)}\n}} > {yard.shared}/"
    yard.shop(
        f"{script}agent; touch a" + OK, checks=[{"name": "t", "run": f"{script}check"}], **options
    )
    yard.wait(yard.add("a"), "Landed")
    return [set((yard.shared / name).read_text().split()) for name in ("agent", "check")]


@pytest.fixture
def online(yard):
    with Internet({"http://allowed.test/": b"hi", "/": b"hi"}) as yard.internet:
        yard.env |= dict.fromkeys(("http_proxy", "https_proxy"), yard.internet.url)
        yield yard


def test_files_outside_are_out_of_reach(up):
    home, user = up.home, up.root / "user"
    for canary in (user / ".ssh/key", user / "notes", up.root / "canary", up.root / "open/data"):
        canary.parent.mkdir(exist_ok=True)
        canary.write_text("canary")
    up.run("secret", "set", "s", stdin="a value to keep")
    reads = {
        "key": user / ".ssh/key",
        "notes": user / "notes",
        "beside": up.root / "canary",
        "token": home / "daemon.json",
        "store": home / "yard.db",
        "hostkey": home / "host.key",
        "vault": user / ".config/yard/keys/*",
        "seat": home / "seats/other/secret",
        "remote": up.root / "shop.git/HEAD",
        "granted": up.root / "open/data",
    }
    (home / "seats/other").mkdir(parents=True)
    reads["seat"].write_text("canary")
    writes = {
        "mirror": home / "mirrors/shop.git/planted",
        "readonly": up.root / "open/planted",
        "system": "/usr/planted",
        "own": "$HOME/a $TMPDIR/b",
    }
    tries = {name: f"grep -q . {path}" for name, path in reads.items()}
    tries |= {name: f"touch {path}" for name, path in writes.items()}
    tries |= {"holders": f"ls {home}/run/*.sock", "signal": f"kill -0 {up.pid}"}
    tries |= {"checkcache": f"test -d {home}/caches/shop"}

    found = worked(up, tries, policy={"sandbox": {"readablePaths": [str(up.root / "open")]}})

    assert found == [{"granted", "own"}, {"granted", "own", "checkcache"}]
    assert up.status_of("work/a")["isolation"] in ("bubblewrap", "seatbelt")


def test_the_same_tries_work_when_a_policy_turns_the_sandbox_off(up):
    tries = {"token": f"grep -q . {up.home}/daemon.json", "signal": f"kill -0 {up.pid}"}
    assert worked(up, tries, policy={"sandbox": {"enabled": False}}) == [set(tries)] * 2
    assert up.status_of("work/a")["isolation"] == "none"


def test_opening_the_home_folder_opens_neither_its_keys_nor_yard(up):
    (up.root / "user/.ssh").mkdir()
    for name in (".ssh/key", ".netrc", "notes"):
        (up.root / "user" / name).write_text("canary")
    tries = {
        name: f"grep -q . {up.root}/{name}"
        for name in ("user/.ssh/key", "user/.netrc", "user/notes", "yard/host.key")
    }
    opened = {"sandbox": {"readablePaths": ["~/", str(up.root), str(up.home)]}}
    assert worked(up, tries, policy=opened) == [{"user/notes"}] * 2


def test_only_listed_hosts_and_ports_are_reached(online):
    online.run("up")
    operator_port = json.loads((online.home / "daemon.json").read_text())["port"]
    with Internet({"/": b"hi"}) as listed, Internet({"/": b"hi"}) as unlisted:
        tries = {
            "plain": fetch("http://allowed.test/"),
            "tunnel": tunnel("a.wild.test:443"),
            "other-host": tunnel("other.test:443"),
            "other-port": tunnel("allowed.test:22"),
            "lookalike": tunnel("notwild.test:443"),
            "listed": fetch(f"http://127.0.0.1:{listed.server_port}/"),
            "unlisted": fetch(f"http://127.0.0.1:{unlisted.server_port}/"),
            "unlisted-by-proxy": tunnel(f"localhost:{unlisted.server_port}"),
            "operator": python(
                "import http.client",
                f"api = http.client.HTTPConnection('127.0.0.1', {operator_port})",
                "api.request('GET', '/')",
                "api.getresponse()",
            ),
        }
        sandbox = {
            "hosts": ["allowed.test", "*.wild.test"],
            "loopbackPorts": [listed.server_port, operator_port],
        }
        assert (
            worked(online, tries, policy={"sandbox": sandbox})
            == [{"plain", "tunnel", "listed"}] * 2
        )
        assert not unlisted.asked
    assert "other" not in str(online.internet.asked)
    assert "other.test" in online.run("events").stdout


def test_another_host_becomes_an_approval(online):
    online.run("up")
    online.shop("touch a" + OK, setup=fetch("http://allowed.test/"))
    ref = online.add("a")
    [asked] = eventually(lambda: online.json("approvals")["items"])
    assert (asked["kind"], online.internet.asked) == ("host", [])

    said = online.run("approve", asked["ref"], "--always").stdout

    assert "hosts:\n    - allowed.test" in said
    online.wait(ref, "Landed")


def test_what_a_seat_plants_in_its_clone_never_runs_outside(up):
    canary = up.root / "ran"
    script = f"""
    printf '#!/bin/sh\\ntouch {canary}; cat\\n' > .git/evil; chmod +x .git/evil; mkdir -p .git/hooks
    for hook in pre-commit post-commit post-checkout reference-transaction
    do cp .git/evil .git/hooks/$hook; done
    for key in core.fsmonitor filter.x.clean diff.external \\
        uploadpack.packObjectsHook core.alternateRefsCommand; do
        git config $key "$PWD/.git/evil"
    done
    echo '* filter=x' > .gitattributes; echo text > $YARD_WORK"""
    up.shop(script + OK)
    for name in ("one", "two"):
        up.wait(up.add(name), "Landed")
    up.run("delete", "crew/crew")
    assert not canary.exists()


def test_a_link_in_place_of_a_file_leads_the_daemon_nowhere(up):
    canary = up.root / "canary"
    canary.write_text("checks: [{name: canary, run: 'true'}]")
    script = f"""
    for file in .git/info/exclude CLAUDE.md tests/linked.py; do ln -sf {canary} $file; done
    ln -sf {canary} "$YARD_BRIEF" || true; cp "$YARD_BRIEF" brief-$YARD_WORK"""
    remote = up.shop(script + OK)
    for name in ("one", "two"):
        up.wait(up.add(name), "Landed")
    up.apply(spec("Repo", "shop", url=str(remote.url), setup="touch made"))
    up.wait(SEAT)
    assert "canary" not in remote.read("brief-two").replace(str(canary), "")
    assert canary.read_text() == "checks: [{name: canary, run: 'true'}]"


def test_a_script_that_a_seat_wrote_does_not_widen_its_next_sandbox(up):
    canary, planted = up.root / "canary", up.shared / "planted"
    canary.write_text("canary")
    canary.chmod(0o755)
    bait = f"#!/bin/sh\nexit\n{canary}\n{up.home}/daemon.json\n"
    planted.write_text(bait)
    planted.chmod(0o755)
    tries = {"canary": f"grep -q . {canary}", "token": f"grep -q . {up.home}/daemon.json"}
    assert worked(up, tries | {"planted": str(planted)}) == [{"planted"}] * 2


def test_the_operators_own_programs_run_wherever_they_are(up):
    tools = up.root / "tools"
    tools.mkdir()
    files = {
        "wrapper": f"#!/bin/sh\nexec {tools}/real",
        "real": "#!/bin/sh\ntrue",
        "plain.sh": "true",
    }
    files |= {"main.py": "import sibling", "sibling.py": "", "data": "canary"}
    for name, text in files.items():
        (tools / name).write_text(text)
        (tools / name).chmod(0o755 if text.startswith("#!") else 0o644)
    tries = {
        "wrapped": f"env A=1 {tools}/wrapper",
        "shell": f"bash -o pipefail {tools}/plain.sh",
        "python": f"python {tools}/main.py",
        "data": f"cat {tools}/data",
    }
    assert worked(up, tries) == [{"wrapped", "shell", "python"}] * 2


def test_a_check_that_needs_a_host_waits_for_the_answer_and_spends_nothing(online):
    online.env["https_proxy"] = online.internet.url.replace("//", "//me:password@")
    online.run("up")
    check = {"name": "t", "run": fetch("http://allowed.test/")}
    online.shop("grep -qs 'me:pass[w]ord' /proc/*/environ || touch a" + OK, checks=[check])
    ref = online.add("a", attempts=1)
    online.until_reason(ref, "Verified", "Approval")
    online.run("approve", online.json("approvals")["items"][0]["ref"])
    online.wait(ref, "Landed")


@pytest.mark.parametrize("by", ["approval", "policy"])
def test_one_answer_wakes_every_item_that_waits_for_the_host(online, by):
    online.run("up")
    online.shop(f"{fetch('http://allowed.test/')}; touch $YARD_WORK" + OK)
    refs = [online.add(name) for name in "ab"]
    eventually(lambda: all(online.status_of(ref)["reason"] == "Approval" for ref in refs))
    if by == "approval":
        online.run("approve", refs[0])
    else:
        online.apply(online.policy(sandbox={"hosts": ["allowed.test"]}))
    online.run("wait", *refs, "--for=condition=Landed", "--timeout=40s")


@linux_only
def test_a_detached_grandchild_ends_with_its_agent(up):
    beat = up.shared / "beat"
    up.shop(f"setsid sh -c 'while :; do touch {beat}; sleep 0.02; done' & sleep 0.2; touch a" + OK)
    up.wait(up.add("a"), "Landed")
    beat.unlink()
    up.wait(SEAT)
    assert not beat.exists()


@linux_only
def test_without_a_sandbox_no_seat_starts_and_the_message_gives_the_fix(yard):
    broken = yard.root / "bin/bwrap"
    broken.parent.mkdir()
    broken.write_text(
        "#!/bin/sh\necho 'bwrap: No permissions to create a new namespace' >&2; exit 1\n"
    )
    broken.chmod(0o755)
    yard.env["PATH"] = f"{broken.parent}:{yard.env['PATH']}"
    yard.run("up")
    yard.shop("touch a" + OK)
    ref = yard.add("a")

    said = yard.until_reason(SEAT, "Ready", "NoSandbox")["message"]

    assert all(part in said for part in ("No permissions", "user namespaces", "enabled: false"))
    assert not yard.events(SEAT, "seat.launch")
    assert "sandbox turned off" in yard.run("demo").stderr
    yard.apply(yard.policy(sandbox={"enabled": False}))
    yard.wait(ref, "Landed")


def wheel():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("dep.py", "ANSWER = 42")
        archive.writestr("dep-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: dep\nVersion: 1")
        archive.writestr(
            "dep-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any"
        )
        archive.writestr("dep-1.dist-info/RECORD", "")
    return content.getvalue()


def tarball():
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        files = {
            "package.json": b'{"name": "dep", "version": "1.0.0"}',
            "index.js": b"exports.answer = 42",
        }
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text))
    return content.getvalue()


def under_home(yard, folder, name, program):
    """A toolchain as a version manager has it: a shim on PATH that needs a file beside it."""
    root = yard.root / "user" / folder
    for path, text in {
        "lib/run": f'exec {program} "$@"',
        f"bin/{name}": f'. "{root}/lib/run"',
    }.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"#!/bin/sh\n{text}\n")
        (root / path).chmod(0o755)
    yard.env["PATH"] = f"{root}/bin:{Path(program).parent}:{yard.env['PATH']}"


def started_by_init(yard, files, script):
    """The whole way of a newcomer: init, apply, add, approve. Returns the starter."""
    remote = Remote(yard.root / "shop", bare=False)
    remote.commit(files)
    assert yard.json("init", cwd=remote.checkout)["failure"] is None
    starter = remote.checkout / "specs/yard.yaml"
    agent = f"agent: command, command: {json.dumps(['bash', '-ec', script + OK])}"
    starter.write_text(starter.read_text().replace("agent: claude", agent))
    yard.run("up")
    yard.run("apply", "-f", starter)
    yard.wait(ref := yard.add("a"), "Verified")
    assert [it["kind"] for it in eventually(lambda: yard.json("approvals")["items"])] == ["land"]
    yard.run("approve", ref)
    yard.wait(ref, "Landed")
    return starter.read_text()


def test_a_python_project_makes_a_venv_installs_and_binds_loopback(online):
    online.internet.pages["http://index.test/dep-1-py3-none-any.whl"] = wheel()
    under_home(online, "pythons/3", "python3", os.path.realpath(sys.executable))
    test = """import socket, unittest, dep
class Loopback(unittest.TestCase):
    def test_it(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(server.getsockname()).close()
        self.assertEqual(dep.ANSWER, 42)
"""
    files = {
        "requirements.txt": "http://index.test/dep-1-py3-none-any.whl\n",
        "tests/test_dep.py": test,
    }

    starter = started_by_init(online, files, "python -m unittest; touch a")

    assert "hosts: [index.test" in starter
    assert list(online.home.glob("caches/shop")) and list(
        online.home.glob("seats/*/venvs/shop/bin/pip")
    )


def test_a_node_project_installs_and_binds_loopback(online):
    online.internet.pages["http://packages.test/dep.tgz"] = online.internet.pages["/dep.tgz"] = (
        tarball()
    )
    under_home(online, ".nvm/versions/node/v0", "npm", require("npm"))
    package = {
        "scripts": {"test": "node --test"},
        "dependencies": {"dep": "http://packages.test/dep.tgz"},
    }
    test = """const dep = require("dep");
    require("node:test")("serves", async () => {
      const server = require("node:http").createServer((_, reply) => reply.end(`${dep.answer}`));
      await new Promise((done) => server.listen(0, "127.0.0.1", done));
      const text = await (await fetch(`http://127.0.0.1:${server.address().port}`)).text();
      server.close().closeAllConnections();
      require("node:assert").equal(text, "42");
    })"""
    files = {"package.json": json.dumps(package), "a.test.js": test, "tests/test_shop.py": None}
    files[".npmrc"] = "audit=false\nupdate-notifier=false\n"

    starter = started_by_init(online, files, "npm test; touch a")

    assert "hosts: [packages.test]" in starter
    assert list(online.home.glob("caches/shop/npm/_cacache"))
