"""A scripted stand-in for Anthropic's Messages API and OpenAI's Responses API, on loopback.

with ModelServer([bash("pytest -q"), say("RESULT: ok")]) as model:
    ...  # run an agent CLI against model.url
"""

import json
import sys
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

USAGE = {"input_tokens": 100, "output_tokens": 10}


@dataclass(frozen=True)
class Text:
    text: str
    input_tokens: int = USAGE["input_tokens"]


@dataclass(frozen=True)
class ToolUse:
    name: str
    input: dict | str
    """Free text in the Responses API, and otherwise named arguments."""


@dataclass(frozen=True)
class HttpError:
    status: int
    body: dict
    headers: dict = field(default_factory=dict)


def say(text):
    return Text(text)


def tool(name, /, **input):
    return ToolUse(name, input)


def bash(command):
    return tool("Bash", command=command)


class ModelServer:
    """Answers each main request with the script's next step.

    A step is a reply, or a function from the request to a reply. The function may block.
    """

    def __init__(self, script):
        self.requests = []
        self._steps = iter(script)
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.reply_to = self._reply_to
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def transcript(self):
        """All text of the latest main request: system prompt, messages, tool calls and results."""
        if not self.requests:
            return ""
        latest = self.requests[-1]
        parts = ("system", "instructions", "messages", "input")
        return "\n".join(_texts([latest.get(part) for part in parts]))

    def _reply_to(self, request):
        if _is_aside(request):
            return say('{"title":"Demo"}')
        with self._lock:
            self.requests.append(request)
            step = next(self._steps, say("The script has ended."))
        return step(request) if callable(step) else step


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        # Tests stop agents in mid-request on purpose.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not (events := _APIS.get(urlsplit(self.path).path)):
            self.send_error(404)
            return
        request = json.loads(body)
        reply = self.server.reply_to(request)
        if isinstance(reply, HttpError):
            self._begin(reply.status, {"Content-Type": "application/json", **reply.headers})
            self.wfile.write(json.dumps(reply.body).encode())
            return
        self._begin(200, {"Content-Type": "text/event-stream"})
        for name, fields in events(reply, request["model"], uuid.uuid4().hex):
            data = json.dumps({"type": name, **fields})
            self.wfile.write(f"event: {name}\ndata: {data}\n\n".encode())

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


def _message_events(reply, model, serial):
    match reply:
        case Text(text):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
            stop_reason = "end_turn"
        case ToolUse(name, input):
            block = {"type": "tool_use", "id": f"toolu_{serial}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(input)}
            stop_reason = "tool_use"
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model}
    yield "message_start", {"message": {**message, "content": [], "usage": _usage(reply)}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": stop_reason}, "usage": _usage(reply)}
    yield "message_stop", {}


def _response_events(reply, model, serial):
    match reply:
        case Text(text):
            content = [{"type": "output_text", "text": text}]
            item = {"type": "message", "role": "assistant", "content": content}
        case ToolUse(name, str(input)):
            item = {"type": "custom_tool_call", "call_id": serial, "name": name, "input": input}
        case ToolUse(name, input):
            call = {"call_id": serial, "name": name, "arguments": json.dumps(input)}
            item = {"type": "function_call", **call}
    response = {"id": f"resp_{serial}", "model": model}
    usage = {**_usage(reply), "total_tokens": sum(_usage(reply).values())}
    yield "response.created", {"response": response}
    yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": {**response, "usage": usage}}


def _usage(reply):
    return {**USAGE, "input_tokens": reply.input_tokens} if isinstance(reply, Text) else USAGE


_APIS = {"/v1/messages": _message_events, "/v1/responses": _response_events}


def _is_aside(request):
    """A side request, such as for the conversation's title."""
    if "messages" in request:
        return not request.get("tools")
    return "format" in (request.get("text") or {})


def _texts(content):
    match content:
        case str(text) | {"text": text}:
            yield text
        case {"type": "tool_use", "input": arguments}:
            yield from map(str, arguments.values())
        case {"content": inner} | {"input": inner} | {"output": inner}:
            yield from _texts(inner)
        case list():
            for each in content:
                yield from _texts(each)
