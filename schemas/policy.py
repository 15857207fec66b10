"""Policy: what the gate lets a seat do."""

from typing import ClassVar, Literal

from schemas.base import Filled, Model
from schemas.objects import Object
from schemas.sandbox import SandboxSpec


class PolicySpec(Model):
    """Changes to the built-in rules. Where several rules match, the strictest wins."""

    protected_branches: tuple[Filled, ...] = ()
    """Branch patterns that seats may not move, beside main, master and each Repo's branch."""
    allow: tuple[Filled, ...] = ()
    """Commands, by their first words, to let through where the built-in rules would ask."""
    ask: tuple[Filled, ...] = ()
    """Commands, by their first words, that only a person may allow."""
    deny: tuple[Filled, ...] = ()
    """Commands, by their first words, that are always refused."""
    writable_paths: tuple[Filled, ...] = ()
    """Absolute or `~/` folders that seats may write, beside their clone."""
    sandbox: SandboxSpec = SandboxSpec()

    @property
    def sha256(self) -> str:
        return __import__("hashlib").sha256(self.model_dump_json().encode()).hexdigest()


class Policy(Object):
    """Rules for the gate, which judges every tool call. Every field is optional."""

    plural: ClassVar[str] = "policies"

    kind: Literal["Policy"] = "Policy"
    """What the document declares."""
    spec: PolicySpec = PolicySpec()
