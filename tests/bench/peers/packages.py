"""The pinned peers, each installed on first use into a folder of its own."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.bench.sampling import Absent

INSTALLS = Path(__file__).parents[3] / ".tools" / "peers"
INSTALL_TIMEOUT_SECONDS = 600
UV = os.environ.get("UV", "uv")


@dataclass(frozen=True)
class PyPI:
    name: str
    version: str
    programs = "bin"

    def install_steps(self, folder):
        yield UV, "venv", "--quiet", "--clear", "--python", sys.executable, folder
        options = "--quiet", "--compile-bytecode", "--python", folder
        yield UV, "pip", "install", *options, f"{self.name}=={self.version}"


@dataclass(frozen=True)
class Npm:
    name: str
    version: str
    programs = "node_modules/.bin"

    def install_steps(self, folder):
        options = "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"
        yield "npm", "install", *options, "--prefix", folder, f"{self.name}@{self.version}"


CAO = PyPI("cli-agent-orchestrator", "2.5.4")
NAH = PyPI("nah", "0.11.0")
SAFETY_NET = Npm("cc-safety-net", "2.4.5")


@cache
def installed(package):
    folder = INSTALLS / f"{package.name}-{package.version}"
    receipt = folder / "installed"  # Written last, so that a broken-off install is done again.
    if not receipt.exists():
        try:
            for argv in package.install_steps(folder):
                subprocess.run(argv, stdout=sys.stderr, check=True, timeout=INSTALL_TIMEOUT_SECONDS)
        except (OSError, subprocess.SubprocessError) as error:
            print(f"{package.name} was not installed: {error}", file=sys.stderr)
            return Absent("could not be installed")
        receipt.touch()
    return folder / package.programs


def cleared_environment(home, *programs):
    """Only these programs and the system's, so that a peer finds none of the operator's agents."""
    borrowed = home / "bin"
    borrowed.mkdir(parents=True)
    for name in ("git", "node", "tmux"):
        if found := shutil.which(name):
            (borrowed / name).symlink_to(found)
    path = os.pathsep.join(map(str, [*programs, borrowed, "/usr/bin", "/bin"]))
    return {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8"}
