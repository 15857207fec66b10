"""What may leave this host, where it goes, and the record of it."""

import re
from typing import Annotated

from pydantic import BeforeValidator, ValidationError

from schemas.backoff import Backoff
from schemas.base import Model, Record
from schemas.origin import HostPath
from schemas.secret import SecretRef

_WEBHOOK_URL = re.compile(
    r"(?P<scheme>https?)://(?P<host>[\w.-]+|\[[0-9a-fA-F:.]+\])(?::(?P<port>\d{1,5}))?"
    r"(?P<path>/[!-~]*?)?(?P<query>\?[!-~]*?)?(?:#[!-~]*)?",
    re.ASCII,
)
_MAX_PORT = 65535


def split_webhook(url: str) -> tuple[bool, str, int, str]:
    """Whether it uses TLS, then its host, port and target. The error never quotes the URL."""
    if not (parts := _WEBHOOK_URL.fullmatch(url)) or int(parts["port"] or 0) > _MAX_PORT:
        raise ValueError("must be an http or https URL in ASCII, with no user or password")
    tls = parts["scheme"] == "https"
    port = int(parts["port"] or (443 if tls else 80))
    return tls, parts["host"].strip("[]"), port, (parts["path"] or "/") + (parts["query"] or "")


def _url_or_secret(given: object) -> object:
    """Judged here, or one mistake would be reported once for each side of the union."""
    if isinstance(given, str):
        split_webhook(given)
        return given
    try:
        return None if given is None else SecretRef.model_validate(given)
    except ValidationError:
        raise ValueError("must be a URL, or {secret: NAME} with a lower-case name") from None


class Egress(Model):
    """What must not leave this host in yard's own text. Credential shapes never do."""

    deny_list: HostPath | None = None
    """A file of further terms, one a line. While it is missing or empty, nothing leaves."""


class Notify(Model):
    """Where to say that something waits for a person."""

    webhook: Annotated[str | SecretRef | None, BeforeValidator(_url_or_secret)] = None
    """A URL, or `{secret: NAME}` for one, that is sent `{"text": ...}` for each new decision."""


class Notice(Record):
    """A decision has been announced, or is about to be. It lasts as long as the decision."""

    subject: str
    id: str
    backoff: Backoff | None = None

    @property
    def key(self) -> str:
        return self.subject


class Tally(Model):
    """All that the egress log keeps of a text."""

    sha256: str
    characters: int
    credentials: int
    terms: int
