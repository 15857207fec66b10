"""A keyring in the scratch HOME. A file named `locked` or `hung` beside it makes it so."""

import threading
from pathlib import Path

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked

BACKEND = f"{__name__}.ScratchKeyring"
NO_KEYRING = "keyring.backends.null.Keyring"


class ScratchKeyring(KeyringBackend):
    priority = 1

    def get_password(self, service, username):
        entry = self._entry(service, username)
        return entry.read_text() if entry.exists() else None

    def set_password(self, service, username, password):
        self._entry(service, username).write_text(password)

    def _entry(self, service, username):
        if (Path.home() / "locked").exists():
            raise KeyringLocked
        if (Path.home() / "hung").exists():
            threading.Event().wait()
        return Path.home() / f"{service}-{username}.entry"
