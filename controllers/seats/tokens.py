"""Tokens for seats and holders. They are derived from the host's key, so none is ever stored."""

import hmac
import secrets
from dataclasses import dataclass, field

from state.home import Home, write_private


@dataclass(frozen=True)
class Tokens:
    _key: bytes = field(repr=False)

    @classmethod
    def load(cls, home: Home) -> "Tokens":
        if not home.key.exists():
            write_private(home.key, secrets.token_hex(32))
        return cls(bytes.fromhex(home.key.read_text()))

    def for_holder(self, seat: str) -> str:
        return self._sign(f"holder:{seat}")

    def for_launch(self, seat: str, launch: str) -> str:
        return f"{seat}:{launch}:{self._sign(f'launch:{seat}:{launch}')}"

    def bearer(self, token: str) -> tuple[str, str] | None:
        """The seat and launch that a genuine token names."""
        seat, launch, *_ = *token.split(":"), ""
        genuine = hmac.compare_digest(token.encode(), self.for_launch(seat, launch).encode())
        return (seat, launch) if genuine else None

    def _sign(self, text: str) -> str:
        return hmac.new(self._key, text.encode(), "sha256").hexdigest()
