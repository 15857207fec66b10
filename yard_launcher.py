"""The `yard` command. It stands outside the packages, whose names a user's project may share."""

import gc
import os
import sys


def main() -> None:
    if "PYTHONPATH" in os.environ:
        os.execv(sys.executable, [sys.executable, "-I", "-m", "reconciler", *sys.argv[1:]])
    # Importing makes many objects and no garbage, so collecting meanwhile is time lost.
    gc.disable()
    from reconciler.cli import run

    gc.freeze()
    gc.enable()
    run()
