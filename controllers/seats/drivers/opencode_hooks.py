"""The events that yard's OpenCode plugin sends."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from controllers.gate import McpTool, OtherTool, Patch, ReadFile, Shell, ToolCall, WriteFile
from controllers.seats.drivers.protocol import HookEvent, Prompted, Stopped, WantsTool


class _Payload(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

    event: Literal["prompt", "tool", "stop"]
    session: str
    text: str = ""
    notes: str = ""
    tool: str = ""
    server: str | None = None
    args: dict[str, JsonValue] = {}
    cwd: str | None = None
    error: str | None = None
    resets_at: float | None = None


def hear(payload: bytes) -> HookEvent:
    heard = _Payload.model_validate_json(payload)
    happened: Prompted | WantsTool | Stopped
    match heard.event:
        case "prompt":
            happened = Prompted(heard.text, heard.notes)
        case "tool":
            happened = WantsTool(_tool_call(heard), heard.cwd)
        case "stop" if heard.error:
            happened = Stopped(f"the model call failed ({heard.error})", "outage", heard.resets_at)
        case "stop":
            happened = Stopped(heard.text)
    return HookEvent(heard.session, happened)


def consent(reason: str) -> str:
    return "allow"


def _tool_call(heard: _Payload) -> ToolCall:
    match heard.tool, heard.args:
        case "bash", {"command": str(command)}:
            return Shell(command)
        case "read", {"filePath": str(path)}:
            return ReadFile(path)
        case "edit" | "write", {"filePath": str(path)}:
            return WriteFile(path)
        case "apply_patch", {"patchText": str(text)}:
            return Patch(text)
        case _ if heard.server:
            return McpTool(heard.server, heard.tool.removeprefix(f"{heard.server}_"), heard.args)
    return OtherTool(heard.tool)
