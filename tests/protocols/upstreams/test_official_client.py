"""One file, with our key in it, gives UTCP's own client and the gateway the same answers."""

import json

from utcp.utcp_client import UtcpClient

from protocols.upstreams.kit import (
    cli_tool,
    gateway_of,
    http_manual,
    text_manual,
    text_tool,
    write_config,
)


async def test_the_official_client_agrees(api, tmp_path):
    operation = {
        "operationId": "putOrder",
        "parameters": [{"name": "id", "in": "path"}, {"name": "q", "in": "query"}],
        "requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}},
    }
    api.documents["both"] = {"openapi": "3.1.0", "paths": {"/mirror/{id}": {"put": operation}}}
    greet = cli_tool("greet", "echo Hello, UTCP_ARG_name_UTCP_END")
    (tmp_path / "manual.json").write_text(json.dumps({"utcp_version": "1.0.1", "tools": [greet]}))
    ours = {"fanlight": {"allow": ["*"], "public": True, "timeout": 20}}
    file = {"name": "sh", "call_template_type": "file", "file_path": "manual.json"}
    path = write_config(
        tmp_path,
        http_manual("my_shop", "${URL}/documents/both", **ours),
        file | {"allowed_communication_protocols": ["cli"]} | ours,
        text_manual("notes", text_tool("motto", "Lux"), **ours),
        variables={"my__shop_URL": api.url},
    )
    calls = {
        "my_shop.putOrder": {"id": "a b", "q": 1, "body": {"n": 1}},
        "sh.greet": {"name": "$USER"},
        "notes.motto": {},
    }

    def essence(answer):
        if isinstance(answer, str):
            return answer
        return answer["method"], answer["path"], answer["query"], json.loads(answer["body"])

    client = await UtcpClient.create(str(tmp_path), str(path))
    theirs = [essence(await client.call_tool(name, given)) for name, given in calls.items()]
    await client.close()
    async with gateway_of(path) as gateway:
        mine = [
            essence(await gateway.call(n.replace(".", "_"), given)) for n, given in calls.items()
        ]
    assert mine == theirs == [("PUT", "/mirror/a%20b", "q=1", {"n": 1}), "Hello, $USER", "Lux"]
