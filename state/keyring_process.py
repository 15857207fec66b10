"""One call to the OS keyring, as a program: a JSON request on stdin, a JSON reply on stdout.

A keyring can wait for ever on a prompt that nobody sees, and a process can be killed. Its
libraries also stay out of the daemon's memory this way.
"""

import json
import sys
from typing import NotRequired, TypedDict

SERVICE = "yard"


class Request(TypedDict):
    account: str
    save: NotRequired[str]


class Reply(TypedDict, total=False):
    """Empty when the machine has no keyring."""

    found: str | None
    error: str


def _answer(request: Request) -> Reply:
    import keyring

    try:
        backend = keyring.get_keyring()
        # The backends that stand in for none rank at zero or below.
        if backend.priority <= 0:
            return {}
        if "save" in request:
            backend.set_password(SERVICE, request["account"], request["save"])
        return {"found": backend.get_password(SERVICE, request["account"])}
    except Exception as error:
        # Only the type, since a backend's message could quote the key.
        return {"error": type(error).__name__}


if __name__ == "__main__":
    json.dump(_answer(json.load(sys.stdin)), sys.stdout)
