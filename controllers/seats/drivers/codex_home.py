"""Codex's home folders: one for each account, one for each seat, and the login that they share.

Each home's auth.json is a link into the account's login folder, which is all that seats see of
their account. Codex follows the link to renew a login, and locks and replaces the file there.
"""

import os
import tomllib
from pathlib import Path

from controllers.seats.drivers.codex_config import CONFIG, Table
from controllers.seats.drivers.protocol import SignIn

PREFERENCES = frozenset(
    {
        "model",
        "model_auto_compact_token_limit",
        "model_context_window",
        "model_reasoning_effort",
        "model_reasoning_summary",
        "model_verbosity",
        "personality",
        "service_tier",
    }
)
_LOGIN = "auth.json"
_LOGIN_LOCK = "auth.lock"
# Codex loads these from its home, whatever its config says.
_FOREIGN = ("hooks.json", "rules", ".env", "AGENTS.md", "AGENTS.override.md")


def refuse_foreign_files(*homes: Path) -> None:
    paths = (home / name for home in homes for name in _FOREIGN)
    if found := [str(path) for path in paths if os.path.lexists(path)]:
        raise ValueError(
            f"Codex takes hooks, rules and guidance only from yard; remove {', '.join(found)}"
        )


def preferences(sign_in: SignIn) -> Table:
    """What the operator has put in the account's config, which no seat can write."""
    path = sign_in.folder / CONFIG
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8"))
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None
    if others := ", ".join(sorted(config.keys() - PREFERENCES)):
        raise ValueError(f"{path} sets {others}; it may set only {', '.join(sorted(PREFERENCES))}")
    return config


def login_folder(sign_in: SignIn) -> Path:
    return sign_in.folder / "login" / "codex"


def link_login(sign_in: SignIn, home: Path) -> None:
    for name in (_LOGIN, _LOGIN_LOCK):
        (home / name).unlink(missing_ok=True)
        if not sign_in.spec.has_key:
            (home / name).symlink_to(login_folder(sign_in) / name)


def detach_login(sign_in: SignIn) -> None:
    """Signing in runs outside any sandbox, so it must not write through a link of a seat's."""
    if (login := sign_in.folder / _LOGIN).is_symlink():
        login.unlink()


def share_new_login(sign_in: SignIn) -> None:
    """The file is moved, unread. A copy would log the original out."""
    login, shared = sign_in.folder / _LOGIN, login_folder(sign_in) / _LOGIN
    if login.is_file() and not login.is_symlink():
        shared.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        login.replace(shared)
        login.symlink_to(shared)
    elif shared.is_symlink():
        # Only a seat can have made it, and the probe would follow it outside any sandbox.
        shared.unlink()
