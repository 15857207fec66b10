"""Claude Code's hook events, which the `command` agent speaks too."""

import json
import time
from collections.abc import Callable

from pydantic import BaseModel, ConfigDict, JsonValue

from controllers.gate import McpTool, OtherTool, ReadFile, Shell, ToolCall, WriteFile
from controllers.seats.drivers.claude_screen import reset_in
from controllers.seats.drivers.protocol import HookEvent, Prompted, Started, Stopped, WantsTool


class _Payload(BaseModel):
    model_config = ConfigDict(defer_build=True)

    hook_event_name: str = "PreToolUse"
    session_id: str = ""
    transcript_path: str | None = None
    cwd: str | None = None
    prompt: str = ""
    tool_name: str = ""
    tool_input: dict[str, JsonValue] = {}
    last_assistant_message: str | None = None
    error: str = ""


def hear(payload: bytes) -> HookEvent:
    return hear_with(tool_call, payload)


def hear_with(
    to_call: Callable[[str, dict[str, JsonValue]], ToolCall], payload: bytes
) -> HookEvent:
    """For any CLI that has these events, whatever its tools."""
    event = _Payload.model_validate_json(payload)
    happened: Started | Prompted | WantsTool | Stopped | None = None
    match event.hook_event_name:
        case "SessionStart":
            happened = Started()
        case "UserPromptSubmit":
            happened = Prompted(event.prompt, event.transcript_path or "")
        case "PreToolUse":
            happened = WantsTool(to_call(event.tool_name, event.tool_input), event.cwd)
        case "Stop":
            happened = Stopped(event.last_assistant_message or "")
        case "StopFailure":
            said = f"the model call failed ({event.error}) {event.last_assistant_message or ''}"
            happened = Stopped(said.strip(), "outage", reset_in(said, time.time()))
    return HookEvent(event.session_id, happened)


def consent(reason: str) -> str:
    answer = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow",
        "permissionDecisionReason": reason,
    }
    return json.dumps({"hookSpecificOutput": answer}) + "\n"


def tool_call(tool: str, arguments: dict[str, JsonValue]) -> ToolCall:
    match tool, arguments:
        case "Bash", {"command": str(command)}:
            return Shell(command)
        case "Read", {"file_path": str(path)}:
            return ReadFile(path)
        case "Grep", {"glob": str(glob)}:
            return ReadFile(f"{arguments.get('path') or '.'}/{glob}")
        case "Glob" | "Grep", _:
            return ReadFile(str(arguments.get("path") or "."))
        case "Edit" | "MultiEdit" | "Write", {"file_path": str(path)}:
            return WriteFile(path)
        case "NotebookEdit", {"notebook_path": str(path)}:
            return WriteFile(path)
        case _ if tool.startswith("mcp__"):
            server, _, name = tool.removeprefix("mcp__").partition("__")
            return McpTool(server, name, arguments)
    return OtherTool(tool)
