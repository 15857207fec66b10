"""Secrets: sealed in the store, and unprintable in memory."""

import os
import threading
from collections.abc import Callable
from typing import NoReturn, final

from schemas.secret import Environment, KeyPlace, SealedSecret, referred
from state import audit, redact, vault_key
from state.records import Txn
from state.store import Store
from state.vault_key import VaultError

NONCE_BYTES = 12


@final
class Secret:
    """A value that cannot slip into a log, a message or a file. `reveal` is the one way out."""

    __slots__ = ("__value",)

    def __init__(self, value: str) -> None:
        # In a closure, where whatever dumps an object's attributes finds no text.
        self.__value: Callable[[], str] = lambda: value

    def reveal(self) -> str:
        value = self.__value()
        redact.add_known(value)
        return value

    def __repr__(self) -> str:
        # Tracebacks and debuggers call this, so it must not raise.
        return "<Secret>"

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError("a Secret cannot be printed, compared or serialised; use reveal()")

    __str__ = __format__ = __eq__ = __reduce_ex__ = __getstate__ = _refuse


class MissingSecret(VaultError):
    def __init__(self, name: str) -> None:
        super().__init__(f'the secret "{name}" is not set', f"run `yard secret set {name}`")


class Vault:
    """`get` and `set` may wait for the keyring: call them outside the store's transactions."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.RLock()
        self._keys: dict[str, bytes] = {}

    def get(self, name: str) -> Secret:
        """Raises MissingSecret, or another VaultError when it cannot be opened."""
        with self._store.read() as db:
            sealed, place = db.get(SealedSecret, name), db.get(KeyPlace, KeyPlace.KEY)
        if not (sealed and place):
            raise MissingSecret(name)
        return unseal(self._key(place), name, sealed.nonce, sealed.ciphertext)

    def version(self, name: str) -> str | None:
        """Changes whenever the secret is set, and tells nothing of its value."""
        with self._store.read() as db:
            sealed = db.get(SealedSecret, name)
        return sealed.nonce if sealed else None

    def fill(self, env: Environment) -> dict[str, str]:
        """The variables that secrets fill, for the moment that a process is started."""
        return {name: self.get(secret).reveal() for name, secret in referred(env).items()}

    def versions(self, env: Environment) -> list[str | None]:
        """Stands in for the secrets' values, wherever a change to one must be noticed."""
        return [self.version(secret) for _, secret in sorted(referred(env).items())]

    def set(self, name: str, secret: Secret, actor: str) -> None:
        with self._lock:
            nonce, ciphertext = seal(self._key(self._place(actor)), name, secret)
            self._store.write(_save, name, nonce, ciphertext, actor)

    def delete(self, name: str, actor: str) -> bool:
        """Returns whether it was there. It needs no key."""
        with self._lock:
            return self._store.write(_delete, name, actor)

    def _place(self, actor: str) -> KeyPlace:
        with self._store.read() as db:
            place = db.get(KeyPlace, KeyPlace.KEY)
        if not place:
            place, key = vault_key.create()
            self._store.write(_record_place, place, actor)
            self._keys[place.fingerprint] = key
        return place

    def _key(self, place: KeyPlace) -> bytes:
        # Under the lock, so that a keyring prompts once however many callers are waiting.
        with self._lock:
            if place.fingerprint not in self._keys:
                self._keys[place.fingerprint] = vault_key.load(place)
            return self._keys[place.fingerprint]


def seal(key: bytes, name: str, secret: Secret) -> tuple[str, str]:
    """The nonce and the ciphertext, in hex. They open only under the same name."""
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

    nonce = os.urandom(NONCE_BYTES)
    ciphertext = ChaCha20Poly1305(key).encrypt(nonce, secret.reveal().encode(), name.encode())
    return nonce.hex(), ciphertext.hex()


def unseal(key: bytes, name: str, nonce: str, ciphertext: str) -> Secret:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

    cipher = ChaCha20Poly1305(key)
    try:
        value = cipher.decrypt(bytes.fromhex(nonce), bytes.fromhex(ciphertext), name.encode())
    except (InvalidTag, ValueError):
        cause = f'the secret "{name}" has been altered in the store'
        raise VaultError(cause, f"run `yard secret set {name}`") from None
    return Secret(value.decode())


def _record_place(txn: Txn, place: KeyPlace, actor: str) -> None:
    txn.put(place)
    audit.record(txn, actor, "vault.keyed", "vault/key", f"in {place}")


def _save(txn: Txn, name: str, nonce: str, ciphertext: str, actor: str) -> None:
    before = txn.get(SealedSecret, name)
    born = before.created_at if before else txn.now
    txn.put(
        SealedSecret(
            name=name, nonce=nonce, ciphertext=ciphertext, created_at=born, updated_at=txn.now
        )
    )
    audit.record(txn, actor, "secret.set", f"secret/{name}", "replaced" if before else "created")


def _delete(txn: Txn, name: str, actor: str) -> bool:
    if not txn.body(SealedSecret, name):
        return False
    txn.delete(SealedSecret, name)
    audit.record(txn, actor, "secret.deleted", f"secret/{name}")
    # With nothing left to open, the key is let go. That is the way on when it has been lost.
    if not txn.keys(SealedSecret):
        txn.delete(KeyPlace, KeyPlace.KEY)
    return True
