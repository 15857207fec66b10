"""From a Policy to an Allowance: the part that seats and checks have in common."""

from functools import lru_cache
from pathlib import Path

from controllers.host.environment import Operator
from controllers.host.sandbox.allowance import Allowance, Network
from schemas.sandbox import SandboxSpec
from state.home import Home

# Hidden even inside a folder that is readable, unless the Policy names the very path.
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".netrc", ".git-credentials", ".npmrc", ".pypirc", ".password-store"),
    *(
        ".aws",
        ".azure",
        ".kube",
        ".docker",
        ".config/gcloud",
        ".config/gh",
        ".config/git/credentials",
    ),
    *(".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml"),
    *(
        ".claude",
        ".claude.json",
        ".codex",
        ".local/share/keyrings",
        "Library/Keychains",
        ".config/yard",
        "Library/Application Support/yard",
    ),
)


@lru_cache(maxsize=64)
def under(
    sandbox: SandboxSpec, writable: tuple[str, ...], operator: Operator, home: Home
) -> Allowance:
    """yard's own home is hidden whatever the Policy says. The caller adds what in it is its own."""

    def named(paths: tuple[str, ...]) -> list[Path]:
        found = (operator.home / path.removeprefix("~/") for path in paths)
        return [path for path in found if not path.resolve().is_relative_to(home.root)]

    return (
        Allowance(network=Network(loopback_ports=sandbox.loopback_ports), user=sandbox.user)
        .plus("hidden", *(it for it in (operator.home,) if it != Path("/")))
        .plus("hidden", *(operator.home / name for name in _CREDENTIALS))
        .plus("read", *operator.toolchains, *named(sandbox.readable_paths))
        .plus("write", *named(writable))
        .plus("hidden", home.root, home.sockets)
    )


def with_keychain(needs: Allowance, operator: Operator) -> Allowance:
    return needs.plus("write", operator.home / "Library/Keychains") if needs.keychain else needs
