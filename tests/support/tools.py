import os
import shutil
import sys

import pytest


def require(program):
    """A tool that cannot be had is a named skip for users, and a failure in CI."""
    if not (found := shutil.which(program)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return found


def require_sandbox():
    return require("sandbox-exec" if sys.platform == "darwin" else "bwrap")
