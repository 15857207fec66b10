"""Tokens for launches, holders and proxies. Derived from the host's key, none is ever stored."""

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
        return self._token("launch", seat, launch)

    def for_proxy(self, actor: str, repo: str, policy: str) -> str:
        return self._token("proxy", actor, repo, policy)

    def claims(self, purpose: str, token: str) -> list[str] | None:
        """What a genuine token was made from."""
        *claims, _ = token.split(":")
        genuine = hmac.compare_digest(token.encode(), self._token(purpose, *claims).encode())
        return claims if genuine else None

    def _token(self, purpose: str, *claims: str) -> str:
        return ":".join((*claims, self._sign(":".join((purpose, *claims)))))

    def _sign(self, text: str) -> str:
        return hmac.new(self._key, text.encode(), "sha256").hexdigest()
