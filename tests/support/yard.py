"""The installed `yard` command, run as an operator would, with a scratch home."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.remote import Remote
from tests.support.tools import require_sandbox

BIN = Path(sys.executable).parent


def spec(kind, name, /, **fields):
    return {"apiVersion": "yard/v1", "kind": kind, "metadata": {"name": name}, "spec": fields}


def as_yaml(*specs):
    return "\n---\n".join(json.dumps(it) for it in specs)


def eventually(probe, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def condition(it, type):
    return next((c for c in it["status"]["conditions"] if c["type"] == type), None)


class Yard:
    def __init__(self, root, home="yard", command=BIN / "yard"):
        self.root = root = Path(root).resolve()
        self.home = root / home
        self.command = command
        self.shared = root / "shared"
        for folder in (root / "user", self.shared):
            folder.mkdir(exist_ok=True)
        path = dict.fromkeys([BIN, Path(shutil.which("git")).parent, "/usr/bin", "/bin"])
        self.env = {
            "PATH": os.pathsep.join(map(str, path)),
            "HOME": str(root / "user"),
            "YARD_HOME": str(self.home),
            "LANG": "C.UTF-8",
            # Never the real keyring, which a scratch HOME does not hide.
            "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
        }

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        log = self.home / "daemon.log"
        said = log.read_text() if log.exists() else ""
        if failure:
            print(self.run("logs", code=None).stdout, said)
        self.run("down", "--seats", code=None)
        assert failure or "Traceback" not in said, said

    def run(self, *args, code=0, stdin="", cwd=None):
        done = subprocess.run(
            [self.command, *map(str, args)],
            env=self.env,
            cwd=cwd or self.root,
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        if code is not None and done.returncode != code:
            history = self.run("logs", code=None).stdout
            raise AssertionError(
                f"yard {args} exited {done.returncode}\n{done.stdout}{done.stderr}{history}"
            )
        return done

    def json(self, *args, **options):
        return json.loads(self.run(*args, "-o", "json", **options).stdout)

    def apply(self, *specs, options=(), code=0):
        return self.run("apply", "-f", "-", *options, stdin=as_yaml(*specs), code=code)

    def get(self, ref):
        found = self.json("get", ref)
        return found.get("items", found)

    def status_of(self, ref):
        return self.get(ref)["status"]

    def wait(self, ref, condition="Ready", code=0):
        goal = "delete" if condition == "delete" else f"condition={condition}"
        self.run("wait", ref, f"--for={goal}", "--timeout=90s", code=code)
        return None if condition == "delete" else self.get(ref)

    def until_reason(self, ref, type, reason):
        def found():
            it = condition(self.get(ref), type)
            return it if it and it["reason"] == reason else None

        return eventually(found)

    def events(self, about=None, action=None):
        found = self.json("logs", *filter(None, [about]), "--tail", 10_000)["items"]
        return [event for event in found if action in (None, event["action"])]

    @property
    def pid(self):
        return self.json("status")["pid"]

    def holders(self, seat=""):
        """Holders detach from the daemon, so they are known by the lock that each keeps open."""
        desk = self.home / "seats" / seat.removeprefix("seat/")

        def is_holder(process):
            with suppress(psutil.Error):
                return "controllers.seats.holder" in process.cmdline() and any(
                    Path(file.path).is_relative_to(desk) for file in process.open_files()
                )

        return list(filter(is_holder, psutil.process_iter()))

    def kill_daemon(self):
        os.kill(self.pid, signal.SIGKILL)
        eventually(lambda: self.run("status", code=None).returncode == 1)

    def shop(self, script, *, replicas=1, bare=True, policy=None, **repo):
        """Apply the demo's shop, and a crew whose agent is this shell script."""
        remote = Remote(self.root / "shop", bare)
        fields = {"checks": [{"name": "tests", "run": "python -m unittest -q"}]}
        fields |= {"land": {"approval": "auto"}} | repo
        repo = spec("Repo", "shop", url=str(remote.url), **fields)
        self.apply(repo, self.policy(**policy or {}), crew(script, replicas))
        return remote

    def policy(self, **fields):
        """What `crew` names. It opens the folder that tests and their agents signal through."""
        require_sandbox()
        writable = [str(self.shared), *fields.pop("writablePaths", ())]
        return spec("Policy", "rules", writablePaths=writable, **fields)

    def agent(self):
        """The outermost process of the one agent that is running."""
        return eventually(lambda: [it for holder in self.holders() for it in holder.children()])[0]

    def add(self, name, prompt="Do it.", **fields):
        self.apply(spec("Work", name, repo="shop", prompt=prompt, **fields))
        return f"work/{name}"


def crew(script, replicas=1, **fields):
    seat = {
        "name": "bot",
        "agent": "command",
        "command": ["bash", "-ec", script],
        "replicas": replicas,
    }
    return spec("Crew", "crew", repos=["shop"], seats=[seat], **{"policy": "rules"} | fields)


def asking(tool, **arguments):
    """A script fragment that asks the gate about a tool call."""
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "any",
        "tool_name": tool,
        "tool_input": arguments,
    }
    return f"sh -c \"$YARD_HOOK\" <<'EOF'\n{json.dumps(event)}\nEOF\n"
