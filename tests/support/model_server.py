"""A scripted stand-in for the Anthropic Messages API, on loopback.

with ModelServer([bash("pytest -q"), say("RESULT: ok")]) as model:
    ...  # run an agent CLI against model.url
"""

import json
import sys
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

USAGE = {"input_tokens": 100, "output_tokens": 10}


@dataclass(frozen=True)
class Reply:
    """One content block, as it starts and as it is filled in, and why the model then stops."""

    empty_block: dict
    delta: dict
    stop_reason: str


def say(text):
    return Reply({"type": "text", "text": ""}, {"type": "text_delta", "text": text}, "end_turn")


def tool(name, /, **input):
    return Reply(
        {"type": "tool_use", "name": name, "input": {}},
        {"type": "input_json_delta", "partial_json": json.dumps(input)},
        "tool_use",
    )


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
        return "\n".join(_texts([latest.get("system", []), latest["messages"]]))

    def _reply_to(self, request):
        if not request.get("tools"):  # A side request, such as for the conversation's title.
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
        if urlsplit(self.path).path != "/v1/messages":
            self.send_error(404)
            return
        request = json.loads(body)
        events = _events(self.server.reply_to(request), request["model"])
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, fields in events:
            data = json.dumps({"type": name, **fields})
            self.wfile.write(f"event: {name}\ndata: {data}\n\n".encode())

    def log_message(self, *_):
        pass


def _events(reply, model):
    serial = uuid.uuid4().hex
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model}
    block = reply.empty_block
    if block["type"] == "tool_use":
        block = {**block, "id": f"toolu_{serial}"}
    yield "message_start", {"message": {**message, "content": [], "usage": USAGE}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": reply.delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": reply.stop_reason}, "usage": USAGE}
    yield "message_stop", {}


def _texts(content):
    match content:
        case str(text) | {"text": text}:
            yield text
        case {"type": "tool_use", "input": arguments}:
            yield from map(str, arguments.values())
        case {"content": inner}:
            yield from _texts(inner)
        case list():
            for each in content:
                yield from _texts(each)
