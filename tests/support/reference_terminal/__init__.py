"""@xterm/headless, the emulator that yard's own are compared with. It is installed on first use."""

import fcntl
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.tools import require

HERE = Path(__file__).parent
MANIFEST = HERE / "package.json"
INSTALL = HERE.parents[2] / ".tools" / "reference-terminal"


def screens(chunks, size):
    """The screen's rows after each chunk of output."""
    _install()
    request = {**size._asdict(), "chunks": [chunk.hex() for chunk in chunks]}
    printed = subprocess.check_output(
        [require("node"), HERE / "replay.js"],
        input=json.dumps(request).encode(),
        env={"NODE_PATH": str(INSTALL / "node_modules")},
    )
    return [tuple(rows) for rows in json.loads(printed)]


def _install():
    INSTALL.mkdir(parents=True, exist_ok=True)
    with (INSTALL / "installed.json").open("a+") as receipt:
        fcntl.flock(receipt, fcntl.LOCK_EX)  # Tests run side by side.
        receipt.seek(0)
        if receipt.read() == MANIFEST.read_text():
            return
        shutil.copy(MANIFEST, INSTALL)
        npm = [require("npm"), "install", "--no-package-lock", "--no-audit", "--no-fund"]
        if subprocess.run(npm, cwd=INSTALL).returncode:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("npm could not install xterm")
        receipt.truncate(0)
        receipt.write(MANIFEST.read_text())
