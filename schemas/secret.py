"""Secrets as specs name them, and as the store keeps them."""

from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field

from schemas.base import Model, Name, Record, Scalar, Time


class SecretRef(Model):
    """A value that yard keeps sealed, so that the spec need not hold it."""

    secret: Name
    """The name that was given to `yard secret set`."""


def _secret_or_text(value: object) -> object:
    """Chosen here, or pydantic would report a fault once for each thing that it might have been."""
    if isinstance(value, dict):
        return SecretRef.model_validate(value)
    if not isinstance(value, str | SecretRef):
        raise ValueError("must be text, or {secret: NAME}")
    return value


Environment = dict[
    Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")],
    Annotated[Scalar | SecretRef, BeforeValidator(_secret_or_text)],
]


def plain(env: Environment) -> dict[str, str]:
    return {name: value for name, value in env.items() if isinstance(value, str)}


def referred(env: Environment) -> dict[str, str]:
    """Each variable that a secret fills, with the secret's name."""
    return {name: value.secret for name, value in env.items() if isinstance(value, SecretRef)}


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
