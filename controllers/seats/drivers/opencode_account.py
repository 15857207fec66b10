"""Where OpenCode keeps an account's login, and how it reaches the model's provider."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from controllers.host.sandbox.allowance import Allowance
from controllers.seats.drivers.protocol import SignIn
from controllers.seats.drivers.reach import network_for

LOGIN = "auth.json"
DEFAULT_PROVIDER = "anthropic"
# Each provider's API, and where it renews a login. Any other needs `baseUrl`, or a Policy's hosts.
_HOSTS = {
    "anthropic": ("api.anthropic.com",),
    "openai": ("api.openai.com", "auth.openai.com", "chatgpt.com"),
    "google": ("generativelanguage.googleapis.com",),
    "github-copilot": ("api.githubcopilot.com", "api.github.com"),
    "openrouter": ("openrouter.ai",),
    "opencode": ("opencode.ai",),
}


@dataclass(frozen=True)
class Model:
    provider: str
    name: str | None

    @classmethod
    def named(cls, model: str | None) -> "Model":
        if model and "/" in model:
            return cls(*model.split("/", 1))
        return cls(DEFAULT_PROVIDER, model)


def cli_subfolder(root: Path) -> Path:
    """The CLI's folder below an XDG root."""
    return root / "opencode"


def login_file(sign_in: SignIn) -> Path:
    """All that seats see of their account. The CLI renews it in place."""
    return cli_subfolder(sign_in.folder) / LOGIN


def api_url(base_url: str) -> str:
    """A bare host means what it does to the vendors' own CLIs, which add the version."""
    return base_url if urlsplit(base_url).path.strip("/") else f"{base_url.rstrip('/')}/v1"


def needs(sign_in: SignIn, model: Model) -> Allowance:
    allowance = Allowance(
        network=network_for(sign_in.spec.base_url, _HOSTS.get(model.provider, ()))
    )
    return allowance if sign_in.spec.has_key else allowance.plus("write", login_file(sign_in))
