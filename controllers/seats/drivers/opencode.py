"""OpenCode: the unmodified CLI in its TUI, with a plugin of yard's in place of hooks."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from controllers.seats.drivers import opencode_hooks, opencode_records
from controllers.seats.drivers.menus import unrecognised
from controllers.seats.drivers.opencode_account import (
    LOGIN,
    Model,
    cli_subfolder,
    login_file,
    needs,
)
from controllers.seats.drivers.opencode_config import GUIDANCE, KEY_VARIABLE, PLUGIN, config
from controllers.seats.drivers.protocol import Conversation, Key, LaunchPlan, LaunchRequest, SignIn
from controllers.seats.holder.client import Terminal
from controllers.seats.seen import Activity

_PLUGIN_SOURCE = Path(__file__).with_name("opencode_plugin.mjs").read_text(encoding="utf-8")
_SWITCHES = (
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_MODELS_FETCH",
    "OPENCODE_DISABLE_LSP_DOWNLOAD",
    "OPENCODE_DISABLE_PROJECT_CONFIG",
    "OPENCODE_DISABLE_CLAUDE_CODE",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS",
    "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER",
)
# Where these point when they are not set, below $HOME.
_XDG_DEFAULTS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
_BUSY = re.compile(r"esc (again to )?interrupt")
# A file of two bytes is the `{}` that signing out leaves.
_PROBE = 'find "$0" -type f -size +2c | grep -q .'
_IGNORE_LOGIN = {"OPENCODE_AUTH_CONTENT": "{}"}


class OpenCode:
    converses = True
    proves_at_start = False
    tested_version = "1.19.5"
    compact_command = "/compact"
    hear = staticmethod(opencode_hooks.hear)
    consent = staticmethod(opencode_hooks.consent)

    def plan(self, request: LaunchRequest) -> LaunchPlan:
        assert request.sign_in
        account = request.sign_in.spec
        # With no `--port`, the TUI and its server talk within the process.
        argv = (
            _binary(request.sign_in),
            # Its project is its own config folder. Given the clone, it would import the
            # repository's plugins, even with project config disabled.
            str(cli_subfolder(request.folder)),
            *(("--session", request.session) if request.resume else ()),
        )
        shell_env = {
            name: request.env.get(name, f"{request.env['HOME']}/{default}")
            for name, default in _XDG_DEFAULTS.items()
        }
        env = {
            # A Repo's `env` must not be a way to bring in other rules.
            **{name: it for name, it in request.env.items() if not name.startswith("OPENCODE_")},
            **_own_env(settings=request.folder, data=request.cli_folder),
            # With no highlighter, it does not fetch a grammar for each language that it shows.
            "OTUI_TREE_SITTER_WORKER_PATH": str(request.folder / "no-highlighter.js"),
            "OPENCODE_CONFIG_CONTENT": config(request, account, shell_env),
            "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": str(
                int(request.shell_timeout_seconds * 1000)
            ),
        }
        if account.has_key:
            env |= _IGNORE_LOGIN | {"OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"}
        files = {PLUGIN: _PLUGIN_SOURCE, GUIDANCE: request.guidance}
        allowance = needs(request.sign_in, Model.named(request.seat.model))
        return LaunchPlan(argv, env, files, KEY_VARIABLE if account.has_key else None, allowance)

    def prepare(self, request: LaunchRequest, env: Mapping[str, str]) -> None:
        assert request.sign_in
        _furnish(request.folder)
        if not request.sign_in.spec.has_key:
            _link_login(request.sign_in, request.cli_folder)

    def pasteable(self, text: str) -> str:
        # A last word that starts with `@` would leave a list of files open, to take the Enter.
        return f"{text} "

    def activity(self, terminal: Terminal) -> Activity:
        # From the input box's last line down, where nothing that the agent prints can be.
        box = [n for n, line in enumerate(terminal.lines) if line.lstrip().startswith("╹▀▀▀")]
        footer = "\n".join(terminal.lines[box[-1] - 1 :]) if box else ""
        if _BUSY.search(footer):
            return "busy"
        if "Build" in footer and "No provider selected" not in footer:
            return "idle" if terminal.bracketed_paste else "starting"
        return unrecognised(terminal)

    def key_for(self, terminal: Terminal) -> Key | None:
        return None

    def limit(self, terminal: Terminal, conversation: Conversation, now: float) -> float | None:
        """The plugin reports a limit with the turn's end."""
        return None

    def context_used(self, conversation: Conversation) -> float | None:
        return opencode_records.context_used(conversation)

    def can_resume(self, conversation: Conversation) -> bool:
        return opencode_records.is_stored(conversation)

    def version(self, sign_in: SignIn) -> LaunchPlan:
        return _for_account(sign_in, "--version")

    def login(self, sign_in: SignIn) -> LaunchPlan:
        return _for_account(sign_in, "auth", "login")

    def probe(self, sign_in: SignIn) -> LaunchPlan:
        """The CLI's own `auth list` says no more than this, and exits 0 when signed out."""
        return LaunchPlan(("/bin/sh", "-c", _PROBE, str(login_file(sign_in))), {}, {})


def _binary(sign_in: SignIn) -> str:
    return sign_in.spec.binary or "opencode"


def _for_account(sign_in: SignIn, *arguments: str) -> LaunchPlan:
    env = {
        **_own_env(settings=sign_in.folder / "settings", data=sign_in.folder),
        # This runs outside the sandbox, and a seat can write a login that names config to fetch.
        **_IGNORE_LOGIN,
    }
    return LaunchPlan((_binary(sign_in), *arguments), env, {})


def _own_env(settings: Path, data: Path) -> dict[str, str]:
    return {
        "XDG_CONFIG_HOME": str(settings),
        # It runs programs and packages from its cache.
        "XDG_CACHE_HOME": str(settings),
        # Or it would load config, plugins and tools from `~/.opencode`.
        "OPENCODE_TEST_HOME": str(settings),
        "XDG_DATA_HOME": str(data),
        "XDG_STATE_HOME": str(data / "state"),
        **dict.fromkeys(_SWITCHES, "1"),
    }


def _furnish(settings: Path) -> None:
    """Make what the CLI would otherwise write, or fetch, into its config folder as it starts."""
    folder = cli_subfolder(settings)
    for name in ("bin", "node_modules"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / ".gitignore").touch()
    lock = '{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}'
    (folder / "package-lock.json").write_text(lock)


def _link_login(sign_in: SignIn, cli_folder: Path) -> None:
    """The CLI keeps its login among its data, which is the seat's to write: follow no link."""
    with suppress(FileExistsError):
        cli_subfolder(cli_folder).mkdir()
    folder = os.open(cli_subfolder(cli_folder), os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        with suppress(FileNotFoundError):
            os.unlink(LOGIN, dir_fd=folder)
        os.symlink(login_file(sign_in), LOGIN, dir_fd=folder)
    finally:
        os.close(folder)
