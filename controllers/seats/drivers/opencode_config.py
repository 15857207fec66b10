"""The config that OpenCode is given, in which nothing works until yard's plugin has loaded."""

import json
from collections.abc import Mapping

from pydantic import JsonValue

from controllers.seats.drivers.opencode_account import Model, api_url
from controllers.seats.drivers.protocol import LaunchRequest
from schemas.account import AccountSpec

PLUGIN = "plugin.mjs"
GUIDANCE = "guidance.md"
KEY_VARIABLE = "OPENCODE_PROVIDER_KEY"
# `edit` covers `write` and `apply_patch`. Which paths they may touch is for the gate to say.
_PERMITTED = ("bash", "read", "edit", "external_directory", "doom_loop")


def config(request: LaunchRequest, account: AccountSpec, shell_env: Mapping[str, str]) -> str:
    model, servers = Model.named(request.seat.model), request.seat.mcp_servers
    permitted = (*_PERMITTED, *(f"{server}_*" for server in servers))
    opened = {
        "enabled_providers": [model.provider],
        "provider": {model.provider: _provider(account, model)},
        "permission": {"*": "deny", **dict.fromkeys(permitted, "allow")},
        "mcp": {
            name: {
                "type": "local",
                "command": server.command,
                "cwd": str(request.clone),
                "environment": {**shell_env, **server.env},
            }
            for name, server in servers.items()
        },
        "agent": {name: {"disable": True} for name in ("plan", "general", "explore", "title")},
    }
    options = {
        "hook": request.hook,
        "clone": str(request.clone),
        "notesFolder": str(request.cli_folder),
        "shellEnv": shell_env,
        "opened": opened,
    }
    settings = {
        "plugin": [[(request.folder / PLUGIN).as_uri(), options]],
        "enabled_providers": [],
        "permission": {"*": "deny"},
        **({"model": f"{model.provider}/{model.name}"} if model.name else {}),
        "instructions": [str(request.folder / GUIDANCE)],
        "share": "disabled",
        "snapshot": False,
        # Both would run the repository's programs without the gate.
        "formatter": False,
        "lsp": False,
    }
    return json.dumps(settings)


def _provider(account: AccountSpec, model: Model) -> dict[str, JsonValue]:
    options: dict[str, JsonValue] = {}
    if account.has_key:
        options["apiKey"] = f"{{env:{KEY_VARIABLE}}}"
    if account.base_url:
        options["baseURL"] = api_url(account.base_url)
    # Naming the model lets it be one that is newer than the CLI's own list.
    return {"options": options, "models": {model.name: {}} if model.name else {}}
