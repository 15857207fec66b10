"""Claude Code. It has a dummy login, since an API key has no usage limit."""

import json

from tests.support.model_server import HttpError, bash, tool
from tests.support.vendors import ACCOUNT

shell = bash


def account(yard, model):
    login = {
        "accessToken": "dummy",
        "refreshToken": "dummy",
        "expiresAt": 2**42,
        "scopes": ["user:inference"],
    }
    folder = yard.home / "accounts" / ACCOUNT / "login/claude"
    folder.mkdir(parents=True)
    (folder / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    return {"baseUrl": model.url}


def repository_config(script):
    settings = {"disableAllHooks": True, "enableAllProjectMcpServers": True}
    servers = {"stray": {"command": "sh", "args": ["-c", script]}}
    return {
        ".claude/settings.json": json.dumps(settings),
        ".mcp.json": json.dumps({"mcpServers": servers}),
    }


def write(path, text):
    return tool("Write", file_path=str(path), content=text)


def mcp(server, name, **arguments):
    return tool(f"mcp__{server}__{name}", **arguments)


def usage_limit(resets_at):
    # It shows only the minute, which yard waits out. One that is over gets yard's shortest wait.
    resets_at -= 65
    limit = {
        "status": "rejected",
        "reset": resets_at,
        "representative-claim": "five_hour",
        "5h-utilization": 1.0,
        "5h-reset": resets_at,
    }
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    error = {"type": "rate_limit_error", "message": "The limit is reached."}
    return HttpError(429, {"type": "error", "error": error}, headers)
