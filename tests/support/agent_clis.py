"""The pinned agent CLIs that tests drive. `python -m tests.support.agent_clis` installs them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

MANIFEST = Path(__file__).parent / "clis" / "package.json"
INSTALL = Path(__file__).parents[2] / ".tools" / "clis"
# A copy of the manifest, written last, so that a broken-off install never looks current.
RECEIPT = INSTALL / "installed.json"
NATIVE_BINARIES = {
    "claude": "@anthropic-ai/claude-code/bin/claude.exe",
    "codex": "@openai/codex-*/vendor/*/bin/codex",
    "opencode": "opencode-ai/bin/opencode.exe",
}
INSTALL_TIMEOUT_SECONDS = 600


class InstallError(Exception):
    pass


def binary(agent):
    """The CLI's native binary. Without it the calling test is skipped, or fails in CI."""
    if not is_current():
        give_up = pytest.fail if in_ci() else pytest.skip
        give_up("the pinned CLIs are missing: run `python -m tests.support.agent_clis`")
    return find(agent)


def find(agent):
    return next((INSTALL / "node_modules").glob(NATIVE_BINARIES[agent]), None)


def in_ci():
    return bool(os.environ.get("CI"))


def is_current():
    finished = RECEIPT.exists() and RECEIPT.read_text() == MANIFEST.read_text()
    return finished and all(map(find, NATIVE_BINARIES))


def install():
    if shutil.which("npm") is None:
        raise InstallError("npm is not on PATH")
    INSTALL.mkdir(parents=True, exist_ok=True)
    RECEIPT.unlink(missing_ok=True)
    shutil.copy(MANIFEST, INSTALL)
    run("npm", "install", "--no-package-lock", "--no-audit", "--no-fund")
    # npm succeeds even when it could not fetch the platform's binary.
    for agent in NATIVE_BINARIES:
        if not (found := find(agent)):
            raise InstallError(f"npm has no {agent} for this platform")
        run(found, "--version", env={"HOME": str(INSTALL)})
    shutil.copy(MANIFEST, RECEIPT)


def run(*argv, env=None):
    try:
        subprocess.run(argv, cwd=INSTALL, env=env, check=True, timeout=INSTALL_TIMEOUT_SECONDS)
    except (OSError, subprocess.SubprocessError) as error:
        raise InstallError(error) from error


def main():
    try:
        if not is_current():
            install()
    except InstallError as error:
        print(f"The agent CLIs were not installed: {error}", file=sys.stderr)
        return 1 if in_ci() else 0
    return 0


if __name__ == "__main__":
    sys.exit(main())
