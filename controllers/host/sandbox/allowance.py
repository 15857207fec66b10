"""What a confined process may reach. Whatever is not here, or part of the system, it may not."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

Access = Literal["hidden", "read", "write"]


@dataclass(frozen=True)
class Network:
    """All outbound traffic goes through a proxy that lives exactly as long as the process."""

    always: tuple[str, ...] = ()
    """`host:port` pairs that need no leave from the daemon, and so work while it is away."""
    loopback_ports: tuple[int, ...] = ()
    """Ports of the host's loopback that appear as themselves."""


@dataclass(frozen=True)
class Allowance:
    paths: tuple[tuple[Path, Access], ...] = ()
    """The entry nearest to a file decides; of two for one path, the later."""
    sockets: tuple[Path, ...] = ()
    """Unix sockets outside its writable folders that it may connect to."""
    network: Network | None = None
    terminal: bool = False
    """It runs on a terminal of its own."""
    keychain: bool = False
    """Its CLI keeps a login in the macOS Keychain."""
    user: str | None = None
    """Another OS user to run it as."""

    def plus(self, access: Access, *paths: Path) -> "Allowance":
        return replace(self, paths=(*self.paths, *((path, access) for path in paths)))

    def joined(self, more: "Allowance") -> "Allowance":
        networks = [it for it in (self.network, more.network) if it]
        network = Network(
            always=tuple(place for it in networks for place in it.always),
            loopback_ports=tuple(port for it in networks for port in it.loopback_ports),
        )
        return Allowance(
            paths=self.paths + more.paths,
            sockets=self.sockets + more.sockets,
            network=network if networks else None,
            terminal=self.terminal or more.terminal,
            keychain=self.keychain or more.keychain,
            user=self.user,
        )

    def outermost_first(self) -> list[tuple[Path, Access]]:
        return sorted(dict(self.paths).items(), key=lambda entry: len(entry[0].parts))
