"""Secrets as specs name them, and as the store keeps them."""

from typing import ClassVar

from schemas.base import Model, Name, Record, Time


class SecretRef(Model):
    """A value that yard keeps sealed, so that the spec need not hold it."""

    secret: Name
    """The name that was given to `yard secret set`."""


class SealedSecret(Record):
    name: str
    nonce: str
    ciphertext: str
    """In hex, like the nonce: base64 could by chance take a credential's shape, and be redacted."""
    created_at: Time
    updated_at: Time

    @property
    def key(self) -> str:
        return self.name


class KeyPlace(Record):
    """Where the key that seals every secret lives."""

    KEY: ClassVar[str] = "vault"

    fingerprint: str
    """Names the key, and tells it from any other."""
    file: str | None = None
    """None means the OS keyring."""

    @property
    def key(self) -> str:
        return self.KEY

    def __str__(self) -> str:
        return self.file or f"the OS keyring (service yard, account {self.fingerprint})"
