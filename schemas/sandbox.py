"""What a Policy lets through the sandbox."""

from typing import Annotated

from pydantic import AfterValidator, Field

from schemas.base import Model

HOST_PATTERN = r"^(\*|(\*\.)?[A-Za-z0-9_]([A-Za-z0-9_.-]*[A-Za-z0-9])?)(:[0-9]{1,5})?$"

HostName = Annotated[str, Field(pattern=HOST_PATTERN, max_length=260), AfterValidator(str.lower)]
SharedPath = Annotated[str, Field(pattern=r"^(/|~/)")]


class SandboxSpec(Model):
    """What seats and checks may reach, beside their own folders and the toolchains."""

    enabled: bool = True
    """False runs seats and checks as you, with nothing but the gate in their way."""
    hosts: tuple[HostName, ...] = ()
    """Hosts that may be reached through the proxy, as `example.org`, `*.example.org` or
    `example.org:8443`. With no port, 443 and 80. The agent's own API is always allowed."""
    readable_paths: tuple[SharedPath, ...] = ()
    """Absolute or `~/` paths that may be read."""
    loopback_ports: tuple[Annotated[int, Field(ge=1024, le=65535)], ...] = ()
    """Ports on this machine's loopback that may be reached, such as a test database's."""
    user: Annotated[str, Field(pattern=r"^[A-Za-z_][\w.-]*$")] | None = None
    """Another OS user to run them as, through sudo. Default: you."""

    def allows(self, host: str, port: int) -> bool:
        for entry in self.hosts:
            pattern, _, wanted_port = entry.partition(":")
            ports = (int(wanted_port),) if wanted_port else (80, 443)
            if port in ports and (
                host == pattern or (pattern[0] == "*" and host.endswith(pattern[1:]))
            ):
                return True
        return False
