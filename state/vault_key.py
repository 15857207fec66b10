"""The key that seals secrets: in the OS keyring, or in a private file where there is none."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

from schemas.controller import Transient
from schemas.secret import KeyPlace
from state import durable, keyring_process
from state.keyring_process import Reply, Request

KEY_BYTES = 32
KEYRING_PATIENCE_SECONDS = 30.0

_BRING_IT_BACK = "bring it back, or `yard secret delete` every secret and set them anew"
_UNLOCK = "unlock it, and run yard in a login that can reach it"
_OR_DO_WITHOUT = "or run yard with PYTHON_KEYRING_BACKEND=keyring.backends.null.Keyring for a file"


class VaultError(Transient):
    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause}; {fix}")
        self.cause = cause
        self.fix = fix


def create() -> tuple[KeyPlace, bytes]:
    key = os.urandom(KEY_BYTES)
    name, fix = _fingerprint(key.hex()), f"{_UNLOCK}, {_OR_DO_WITHOUT}"
    if not (reply := _ask_keyring(Request(account=name, save=key.hex()), fix)):
        return KeyPlace(fingerprint=name, file=str(_save_file(name, key))), key
    if reply["found"] != key.hex():
        raise VaultError("the OS keyring did not keep the key for secrets", fix)
    return KeyPlace(fingerprint=name), key


def load(place: KeyPlace) -> bytes:
    """Looks in the recorded place alone, and never makes a key."""
    found = _read_file(Path(place.file)) if place.file else _read_keyring(place.fingerprint)
    if found is None:
        raise VaultError(f"the key for secrets is gone from {place}", _BRING_IT_BACK)
    if _fingerprint(found) != place.fingerprint:
        raise VaultError(f"{place} holds another key than the secrets' own", _BRING_IT_BACK)
    return bytes.fromhex(found)


def _fingerprint(key_in_hex: str) -> str:
    return hashlib.sha256(key_in_hex.encode()).hexdigest()[:32]


def _save_file(name: str, key: bytes) -> Path:
    # Not in $YARD_HOME, so that a copy of that folder does not open the secrets in it.
    path = Path.home() / ".config" / "yard" / "keys" / f"{name}.key"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        durable.create(path, key.hex().encode())
    except OSError as error:
        cause = f"cannot save the key for secrets in {path.parent}: {error.strerror}"
        raise VaultError(cause, "make that folder writable") from None
    return path


def _read_file(path: Path) -> str | None:
    try:
        if path.stat().st_mode & 0o077:
            raise VaultError(f"other users can read the key {path}", f"run `chmod 600 {path}`")
        return path.read_text(errors="replace").strip()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise VaultError(f"cannot read the key {path}: {error.strerror}", _BRING_IT_BACK) from None


def _read_keyring(account: str) -> str | None:
    if not (reply := _ask_keyring(Request(account=account), _UNLOCK)):
        raise VaultError("the key for secrets is in an OS keyring that is out of reach", _UNLOCK)
    return reply["found"]


def _ask_keyring(request: Request, fix: str) -> Reply:
    try:
        done = subprocess.run(
            [sys.executable, "-I", "-m", keyring_process.__name__],
            input=json.dumps(request).encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=KEYRING_PATIENCE_SECONDS,
        )
        reply: Reply = json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        raise VaultError("the OS keyring does not answer", fix) from None
    except ValueError:
        raise VaultError("the OS keyring's library crashed", fix) from None
    if "error" in reply:
        raise VaultError(f"the OS keyring is locked or failing ({reply['error']})", fix)
    return reply
