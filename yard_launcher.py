"""The `yard` command. It stands outside the packages, whose names a user's project may share."""

import os
import sys


def main() -> None:
    if "PYTHONPATH" in os.environ:
        os.execv(sys.executable, [sys.executable, "-I", "-m", "reconciler", *sys.argv[1:]])
    from reconciler.cli import run

    run()
