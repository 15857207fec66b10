"""Account: one sign-in of one agent CLI."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from schemas.backoff import Backoff
from schemas.base import Model
from schemas.objects import Object, Status
from schemas.origin import HostPath, Program
from schemas.secret import SecretRef

ModelAgent = Literal["claude", "codex", "opencode"]
TESTED = "Tested"


class AccountSpec(Model):
    """Which CLI to run, and how it reaches its vendor."""

    agent: ModelAgent
    """The CLI that this account signs in to."""
    binary: Program | None = None
    """The CLI's executable. Default: the agent's name, on the daemon's PATH."""
    base_url: (
        Annotated[str, Field(pattern=r"^https?://[^\s/:@]+(:[1-6]?[0-9]{1,4})?(/\S*)?$")] | None
    ) = None
    """Another address for the vendor's API."""
    api_key_file: HostPath | None = None
    """A file holding an API key, read at each launch. Default: `yard account login`."""
    api_key: SecretRef | None = None
    """The same, from a secret: `{secret: NAME}`."""

    @property
    def has_key(self) -> bool:
        return bool(self.api_key or self.api_key_file)

    @model_validator(mode="after")
    def _has_one_key(self) -> Self:
        if self.api_key and self.api_key_file:
            raise ValueError("has both `apiKey` and `apiKeyFile`")
        return self


class AccountStatus(Status):
    """What yard has observed. It is ignored when applied."""

    backoff: Backoff | None = None
    versioned: str = ""
    """The file that the `Tested` condition is about, and when that last changed."""


class Account(Object):
    """A sign-in that seats share. Each agent has a default account, named after it."""

    plural: ClassVar[str] = "accounts"
    condition_types: ClassVar[tuple[str, ...]] = (*Object.condition_types, TESTED)

    kind: Literal["Account"] = "Account"
    """What the document declares."""
    spec: AccountSpec
    status: AccountStatus = AccountStatus()

    def columns(self) -> dict[str, str]:
        return {"agent": self.spec.agent, "auth": "key" if self.spec.has_key else "login"}
