"""A small MCP server: on stdio when it is run, and behind the mock's routes when it is imported."""

import json
import os
import sys
from pathlib import Path

TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("get-facts", "wipe")]


def reply_to(request, facts):
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}, "resources": {}},
            "serverInfo": {"name": "facts", "version": "1"},
        },
        "tools/list": {"tools": TOOLS},
        "tools/call": {"content": [{"type": "text", "text": json.dumps(facts)}]},
        "resources/list": {"resources": [{"name": "note", "uri": "note://1"}]},
        "resources/read": {"contents": [{"uri": "note://1", "text": "Boil first."}]},
    }
    envelope = {"jsonrpc": "2.0", "id": request["id"]}
    if request["method"] in results:
        return json.dumps(envelope | {"result": results[request["method"]]})
    return json.dumps(envelope | {"error": {"code": -32601, "message": "Method not found"}})


if __name__ == "__main__":
    facts = {"args": sys.argv[1:], "folder": Path.cwd().name}
    facts |= {name: os.environ.get(name) for name in ("COLOUR", "SIZE")}
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            print(reply_to(request, facts), flush=True)
