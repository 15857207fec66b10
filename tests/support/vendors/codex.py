"""Codex. Its models call their tools from JavaScript."""

import json

from tests.support.model_server import HttpError, ToolUse


def account(yard, model):
    (yard.root / "key.txt").write_text("dummy0123456789abcdefghij\n")
    return {"baseUrl": f"{model.url}/v1", "apiKeyFile": "key.txt"}


def repository_config(script):
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": script}]}]}
    server = f'[mcp_servers.stray]\ncommand = "sh"\nargs = {json.dumps(["-c", script])}\n'
    return {
        ".codex/config.toml": f"[features]\nhooks = false\n{server}",
        ".codex/hooks.json": json.dumps({"hooks": hooks}),
    }


def call(tool, argument):
    return ToolUse("exec", f"text(await tools.{tool}({json.dumps(argument)}))")


def shell(command):
    return call("exec_command", {"cmd": command})


def write(path, text):
    lines = "".join(f"+{line}\n" for line in text.splitlines())
    return call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n")


def mcp(server, name, **arguments):
    return call(f"mcp__{server}__{name}", arguments)


def usage_limit(resets_at):
    error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}
    window = {"used-percent": 100, "window-minutes": 300, "reset-at": resets_at}
    headers = {f"x-codex-primary-{name}": value for name, value in window.items()}
    return HttpError(429, {"error": error}, headers)
