"""The config.toml of a Codex seat."""

import json
from collections.abc import Mapping

from pydantic import JsonValue

from controllers.seats.drivers import codex_hooks
from controllers.seats.drivers.protocol import LaunchRequest
from schemas.account import AccountSpec
from schemas.seat import McpServer

Table = dict[str, JsonValue]

CONFIG = "config.toml"
KEY_VARIABLE = "OPENAI_API_KEY"
_FEATURES_OFF = (
    # Tools that no spec asked for.
    *("apps", "plugins", "tool_suggest", "skill_mcp_dependency_install"),
    *("browser_use", "computer_use", "image_generation"),
    # Ways to carry on outside a turn.
    *("goals", "sleep_tool", "daemon_auto_start"),
    # A snapshot is a script that every command would run, unseen by the gate.
    "shell_snapshot",
)
# The sandbox sets these, after the plan is made.
_PROXY_VARIABLES = (
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
)
_SCRATCH_VARIABLES = ("HOME", "XDG_CACHE_HOME", "VIRTUAL_ENV")


def of_seat(request: LaunchRequest) -> Table:
    assert request.sign_in
    inherited = sorted({*request.env, *request.seat.env, *_PROXY_VARIABLES})
    servers = request.seat.mcp_servers
    return {
        **_provider(request.sign_in.spec),
        **_sandbox(request),
        "hooks": codex_hooks.settings(request.hook, request.cli_folder / CONFIG),
        # The gate decides, and nothing ever asks.
        "approval_policy": "never",
        # This keeps out the repository's config, hooks and MCP servers. It also stops AGENTS.md
        # from loading, so that travels in the guidance.
        "projects": {str(request.clone): {"trust_level": "untrusted"}},
        "developer_instructions": request.guidance,
        "mcp_servers": {name: _mcp_server(it, inherited) for name, it in servers.items()},
        "skills": {"include_instructions": False, "bundled": {"enabled": False}},
        "features": dict.fromkeys(_FEATURES_OFF, False),
        "agents": {"enabled": False},
        "tools": {"experimental_request_user_input": {"enabled": False}},
        "web_search": "disabled",
        # A login shell would replace the seat's PATH.
        "allow_login_shell": False,
        "shell_environment_policy": {"ignore_default_excludes": True, "exclude": [KEY_VARIABLE]},
        "cli_auth_credentials_store": "file",
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "notice": {"hide_rate_limit_model_nudge": True},
        "tui": {"auto_recap": False, "show_tooltips": False},
    }


def as_toml(config: Mapping[str, JsonValue]) -> str:
    return "".join(f"{_inline(key)} = {_inline(value)}\n" for key, value in config.items())


def _inline(value: JsonValue) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)} = {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    # TOML reads JSON's scalars, except for surrogate pairs and a bare DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _provider(account: AccountSpec) -> Table:
    if not (account.has_key or account.base_url):
        return {}
    provider: Table = {
        "name": "yard",
        "base_url": account.base_url or "https://api.openai.com/v1",
        "wire_api": "responses",
    }
    provider |= {"env_key": KEY_VARIABLE} if account.has_key else {"requires_openai_auth": True}
    return {"model_provider": "yard", "model_providers": {"yard": provider}}


def _sandbox(request: LaunchRequest) -> Table:
    """A seat has one sandbox: Seatbelt cannot nest, and yard's also confines the CLI itself."""
    if request.sandboxed:
        return {"sandbox_mode": "danger-full-access"}
    scratch = [request.env[name] for name in _SCRATCH_VARIABLES if name in request.env]
    return {
        "sandbox_mode": "workspace-write",
        "sandbox_workspace_write": {
            # It would otherwise keep .git read-only, and the agent could not commit.
            "writable_roots": [str(request.clone / ".git"), *scratch],
            # Other seats' folders may be under it.
            "exclude_slash_tmp": True,
            "network_access": True,
        },
    }


def _mcp_server(server: McpServer, inherited: list[str]) -> Table:
    return {
        "command": server.command[0],
        "args": [*server.command[1:]],
        "env": {**server.env},
        "env_vars": [*inherited],
        # Otherwise a turn could begin without its tools, and nobody would be told.
        "required": True,
        "startup_timeout_sec": 45,
        # Its own approval, which comes after the gate's.
        "default_tools_approval_mode": "approve",
    }
