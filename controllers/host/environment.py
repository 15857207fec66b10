"""The cleared environment that seats and checks get: the operator's toolchains, and no keys."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from controllers.host.git import IDENTITY
from controllers.host.sandbox import toolchains
from schemas.repo import RepoSpec
from schemas.secret import plain

_INHERITED = re.compile(
    r"PATH|USER|LOGNAME|LANG|LC_\w+|TZ|(?i:(https?|all|no)_proxy)"
    r"|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|PIP_CERT"
    r"|JAVA_HOME|GOROOT|DOTNET_ROOT|ANDROID_HOME|SDKROOT|DEVELOPER_DIR|NVM_DIR|CONDA_PREFIX"
    r"|(PYENV|RBENV|NODENV)_VERSION|RUSTUP_TOOLCHAIN"
)
# Passed on only when they hold no login.
_INDEXES = re.compile(
    r"(PIP|UV)_(EXTRA_)?INDEX_URL|UV_DEFAULT_INDEX|(PIP|UV)_FIND_LINKS|PIP_TRUSTED_HOST"
    r"|(?i:npm_config_registry)|GOPROXY|GOPRIVATE"
)
# Version managers look under $HOME unless told otherwise, and $HOME is about to be a scratch one.
_TOOLCHAINS = {
    "PYENV_ROOT": ".pyenv",
    "RBENV_ROOT": ".rbenv",
    "NODENV_ROOT": ".nodenv",
    "RUSTUP_HOME": ".rustup",
    "VOLTA_HOME": ".volta",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "MISE_CONFIG_DIR": ".config/mise",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
    "PYTHONUSERBASE": ".local",
}
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_CACHES = {
    "XDG_CACHE_HOME": "",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "CARGO_HOME": "cargo",
    "GOMODCACHE": "go-mod",
    "GOCACHE": "go-build",
    "GRADLE_USER_HOME": "gradle",
}


@dataclass(frozen=True, eq=False)
class Operator:
    """What yard takes from the environment that the daemon was started in."""

    home: Path
    variables: Mapping[str, str]

    @cached_property
    def toolchains(self) -> list[Path]:
        return toolchains.of_operator(self.home, self.variables)

    @cached_property
    def proxies(self) -> dict[str, str]:
        """The operator's own proxy settings, by scheme, for the sandbox's proxy to go through."""
        names = (name for name in self.variables if name.lower().endswith("_proxy"))
        return {name.lower().removesuffix("_proxy"): self.variables[name] for name in names}

    @classmethod
    def observe(cls) -> "Operator":
        home = Path.home()
        found = {name: str(home / at) for name, at in _TOOLCHAINS.items() if (home / at).is_dir()}
        inherited = {
            name: value
            for name, value in os.environ.items()
            if _INHERITED.fullmatch(name)
            or name in _TOOLCHAINS
            or (_INDEXES.fullmatch(name) and "@" not in value)
        }
        return cls(home, {"LANG": "C.UTF-8", "PATH": os.defpath, **found, **inherited})


@dataclass(frozen=True)
class Quarters:
    """The private folders of one seat, or of one run of the checks."""

    home: Path
    temp: Path
    cache: Path
    venv: Path

    @property
    def folders(self) -> tuple[Path, ...]:
        return self.home, self.temp, self.cache, self.venv

    def create(self) -> None:
        for folder in self.folders:
            folder.mkdir(parents=True, exist_ok=True)


def cleared(operator: Operator, quarters: Quarters, repo: RepoSpec | None) -> dict[str, str]:
    env = {**operator.variables, **IDENTITY, "HOME": str(quarters.home)}
    env |= {name: str(quarters.cache / folder) for name, folder in _CACHES.items()}
    env["TMPDIR"] = str(quarters.temp)
    if repo and _needs_virtualenv(repo):
        env |= {"VIRTUAL_ENV": str(quarters.venv), "PATH": f"{quarters.venv}/bin:{env['PATH']}"}
    return env | (plain(repo.env) if repo else {})


def setup_script(repo: RepoSpec) -> str | None:
    if _needs_virtualenv(repo):
        # Without `hash -r`, bash would go on using the python3 that made the virtualenv.
        make = '[ -x "$VIRTUAL_ENV/bin/pip" ] || python3 -m venv "$VIRTUAL_ENV"; hash -r'
        return f"{make}\n{repo.setup}"
    return repo.setup


def own_packages_first(checkout: Path, repo: RepoSpec) -> dict[str, str]:
    """The operator's Python may have this very project installed, from their own checkout. Unless
    the set-up installs it anew, the checks would then import that copy and not the change.
    """
    if re.search(r"\b(pip3?|uv|poetry|pdm|hatch|tox|conda)\b", repo.setup or ""):
        return {}
    patterns = (f"{depth}{name}" for depth in ("", "*/", "*/*/") for name in _PYTHON_MANIFESTS)
    projects = dict.fromkeys(found.parent for it in patterns for found in sorted(checkout.glob(it)))
    roots = [
        next((it / d for d in ("src", "lib") if any((it / d).glob("**/*.py"))), it)
        for it in projects
    ]
    return {"PYTHONPATH": os.pathsep.join(map(str, roots))} if roots else {}


def _needs_virtualenv(repo: RepoSpec) -> bool:
    """A bare `pip install` would put every checkout into the operator's own Python, at once."""
    setup = repo.setup or ""
    has_its_own = re.search(r"venv|virtualenv|conda|mamba|--target", setup)
    return bool(re.search(r"\bpip3? +(-\S+ +)*install\b", setup)) and not has_its_own
