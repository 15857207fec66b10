"""An MCP server over stdio. Its one tool, `echo`, answers with $GREETING and the text."""

import json
import os
import sys

SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}


def answer(method, params):
    match method:
        case "initialize":
            return {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "echo", "version": "1"},
            }
        case "tools/list":
            return {"tools": [{"name": "echo", "description": "Echo.", "inputSchema": SCHEMA}]}
        case "tools/call":
            text = f"{os.environ['GREETING']} {params['arguments']['text']}"
            return {"content": [{"type": "text", "text": text}]}
    return None


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            unknown = {"error": {"code": -32601, "message": "no such method"}}
            reply = {"result": result} if result else unknown
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
