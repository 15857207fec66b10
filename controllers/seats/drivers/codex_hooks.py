"""Codex's hooks: Claude Code's events, with other tools and another way to say yes."""

import hashlib
import json
from pathlib import Path

from pydantic import JsonValue
from pydantic.alias_generators import to_snake

from controllers.gate import Patch, ReadFile, ToolCall
from controllers.seats.drivers import claude_hooks
from controllers.seats.drivers.protocol import HookEvent

CONSENT = "allow"
TIMEOUT_SECONDS = 30


def hear(payload: bytes) -> HookEvent:
    return claude_hooks.hear_with(_tool_call, payload)


def settings(hook: str, config: Path) -> dict[str, JsonValue]:
    """The `hooks` table of this config file. Codex skips any hook whose hash is not in it."""
    # It takes silence for consent, and ignores a refusal that gives no reason.
    refuse = "{ echo 'yard: refused' >&2; exit 2; }"
    # A failing Stop hook would send the model round again, at a price, while the daemon is away.
    notice = _handler(f"{hook} || true")
    handlers = {
        "PreToolUse": _handler(f'[ "$({hook})" = {CONSENT} ] || {refuse}', onFailure="block"),
        "UserPromptSubmit": _handler(f"{hook} || {refuse}", onFailure="block"),
        "SessionStart": notice,
        "Stop": notice,
    }
    trust: dict[str, JsonValue] = {
        f"{config}:{to_snake(event)}:0:0": {"trusted_hash": _hash(event, handler)}
        for event, handler in handlers.items()
    }
    return {**{event: [{"hooks": [it]}] for event, it in handlers.items()}, "state": trust}


def _handler(command: str, **options: str) -> dict[str, JsonValue]:
    return {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS, **options}


def _hash(event: str, handler: dict[str, JsonValue]) -> str:
    identity = {"event_name": to_snake(event), "hooks": [{**handler, "async": False}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def _tool_call(tool: str, arguments: dict[str, JsonValue]) -> ToolCall:
    match tool, arguments:
        case "apply_patch", {"command": str(patch)}:
            return Patch(patch)
        case "view_image", {"path": str(path)}:
            return ReadFile(path)
    return claude_hooks.tool_call(tool, arguments)
