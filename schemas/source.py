"""Source: a git repository that the daemon pulls specs from."""

import posixpath
import re
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, model_validator

from schemas import durations
from schemas.base import Duration, Model
from schemas.objects import Object, Status
from schemas.origin import GitUrl
from schemas.repo import RefName

MIN_INTERVAL_SECONDS = 0.1


def _folder(path: str) -> str:
    path = posixpath.normpath(path.strip("/") or ".")
    if path.partition("/")[0] == "..":
        raise ValueError("must be inside the repository")
    return path


def _signer(key: str) -> str:
    if re.fullmatch(r"[0-9A-Fa-f]{40}|[0-9A-Fa-f]{64}", compact := key.replace(" ", "")):
        return compact.upper()
    if found := re.fullmatch(r"((?:ssh|ecdsa|sk)-\S+ [A-Za-z0-9+/=]+)(?: .*)?", key.strip()):
        return found[1]
    raise ValueError("must be an SSH public key or a full OpenPGP fingerprint")


class SourceSpec(Model):
    """Where the specs are, and how they are taken."""

    url: GitUrl
    """Any git URL, or a path relative to this file."""
    branch: RefName | None = None
    """The branch to follow. Default: the remote's HEAD."""
    tag: RefName | None = None
    """A tag to follow instead of a branch."""
    path: Annotated[str, AfterValidator(_folder)] = "."
    """The folder, or the one file, that holds the specs."""
    interval: Duration = "1m"
    """How often to ask the remote whether it has moved."""
    prune: bool = False
    """Delete the objects that this Source applied and no longer declares."""
    suspend: bool = False
    """Take no new revisions. `yard suspend` does the same from outside the spec."""
    shared: bool = False
    """Several hosts pull these specs, so each Work must name its host. This is assumed as soon
    as any object has `metadata.hosts`."""
    take_over: bool = False
    """Take ownership of objects that were applied from the command line."""
    signers: tuple[Annotated[str, AfterValidator(_signer)], ...] = ()
    """Take only commits signed by one of these SSH public keys or OpenPGP fingerprints."""

    @property
    def ref(self) -> str | None:
        return f"refs/tags/{self.tag}" if self.tag else self.branch and f"refs/heads/{self.branch}"

    @model_validator(mode="after")
    def _follows_one_ref(self) -> Self:
        if self.branch and self.tag:
            raise ValueError("has both `branch` and `tag`")
        if durations.seconds(self.interval) < MIN_INTERVAL_SECONDS:
            raise ValueError("has an `interval` under 100ms")
        return self


class SourceStatus(Status):
    """What yard has observed. It is ignored when applied."""

    applied_revision: str = ""
    """The last commit that was applied."""
    attempted_revision: str = ""
    """The last commit that was tried."""
    applied_under: str = ""
    """Which spec of this Source it was applied under. Cleared to have it applied again."""
    followed: str = ""
    """The URL and the ref that were last pulled."""
    suspended_by: tuple[str, ...] = ()
    syncs_asked: int = 0
    syncs_done: int = 0


class Source(Object):
    """A git repository of specs. Each commit is applied whole, or not at all."""

    plural: ClassVar[str] = "sources"
    condition_types: ClassVar[tuple[str, ...]] = (*Object.condition_types, "Suspended")

    kind: Literal["Source"] = "Source"
    """What the document declares."""
    spec: SourceSpec
    status: SourceStatus = SourceStatus()

    def columns(self) -> dict[str, str]:
        return {
            "applied": self.status.applied_revision[:10],
            "attempted": self.status.attempted_revision[:10],
            "suspended": ",".join(self.status.suspended_by),
        }
