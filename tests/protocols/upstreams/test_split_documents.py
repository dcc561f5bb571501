"""OpenAPI documents in several files, and the report of what is left out."""

import json

import pytest

from fanlight.protocols.upstreams.openapi import connection as loading
from protocols.upstreams.kit import (
    contracts,
    failure_of,
    http_manual,
    serving,
    warnings_of,
    write_config,
)
from support.paths import write_files
from support.servers import run_fanlight
from support.waiting import free_port

ROOT = """\
openapi: 3.1.0
servers: [{url: "%s/mirror"}]
paths:
  /parts: {$ref: "paths/the parts.yaml"}
  /other:
    get: {operationId: other, parameters: [{$ref: "%s"}]}
    trace: {operationId: trace}
webhooks: {sold: {post: {}}}
"""
PARTS = {
    "paths/the parts.yaml": "get: {operationId: parts, parameters: [{$ref: '../all.json#/p/0'}]}",
    "all.json": '{"p": [{"name": "size", "in": "query", "schema": {"$ref": "#/n"}}],'
    '"n": {"type": "integer"}}',
}


def local(folder, api, other="all.json#/p/0"):
    write_files(folder / "api", PARTS | {"root.yaml": ROOT % (api.url, other)})
    manual = {"name": "x", "call_template_type": "file", "file_path": "api/root.yaml"}
    return manual | {"allowed_communication_protocols": ["http"]}


def fetched(folder, api, other="all.json#/p/0"):
    files = PARTS | {"root.yaml": ROOT % (api.url, other)}
    api.documents.update({f"split/{name}": text for name, text in files.items()})
    return http_manual("x", f"{api.url}/documents/split/root.yaml")


@pytest.mark.parametrize("manual", [local, fetched])
async def test_a_reference_starts_from_its_own_file(api, tmp_path, manual):
    async with serving(tmp_path, manual(tmp_path, api)) as gateway:
        assert (await gateway.call("x_parts", {"size": 5}))["query"] == "size=5"
        assert (await failure_of(gateway, "x_parts", {"size": "a"}))["_tag"] == "InvalidInput"


@pytest.mark.parametrize(
    ("manual", "reference", "reason"),
    [
        (local, "../outside.json", "outside the document's folder"),
        (local, "link.json", "outside the document's folder"),
        (local, "{api}/mirror/part", "outside the document's folder"),
        (local, "all.json#/nothing", "nothing is there"),
        (fetched, "{folder}/outside.json", "not on the document's own origin"),
        (fetched, "{alias}/mirror/part", "not on the document's own origin"),
        (fetched, "/missing.json", "HTTP 404"),
    ],
)
async def test_a_reference_that_is_not_followed_is_named(api, tmp_path, manual, reference, reason):
    write_files(tmp_path, {"outside.json": '{"name": "q", "in": "query"}', "api/empty": ""})
    (tmp_path / "api/link.json").symlink_to(tmp_path / "outside.json")
    alias = api.url.replace("127.0.0.1", "localhost")
    reference = reference.format(api=api.url, alias=alias, folder=tmp_path.as_uri())
    api.requests.clear()
    async with serving(tmp_path, manual(tmp_path, api, reference)) as gateway:
        [line] = (line for line in warnings_of(gateway).splitlines() if "GET /other" in line)
        assert reason in line
        assert not contracts(gateway)["x_other"].input.schema["properties"]
    assert not api.requests


async def test_files_past_the_limit_are_not_read(api, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "MOST_FILES", 1)
    async with serving(tmp_path, local(tmp_path, api)) as gateway:
        assert "x leaves out /parts: the reference paths/the parts.yaml" in warnings_of(gateway)


def test_check_lists_what_is_left_out_and_passes(api, tmp_path):
    manual = local(tmp_path, api) | {"fanlight": {"allow": ["*", "typo*"]}}
    done = run_fanlight("check", "--upstreams", write_config(tmp_path, manual))
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "warning: x leaves out webhook sold: the API makes such requests, and takes none.",
        "warning: x leaves out TRACE /other: TRACE would show the credentials to its caller.",
        "warning: x has no tool that matches 'typo*'.",
        "Checked 1 upstream: 2 tools, 0 down, 3 warnings.",
    ]


def test_check_fails_for_an_upstream_that_is_down(tmp_path):
    manual = http_manual("x", f"http://127.0.0.1:{free_port()}/")
    done = run_fanlight("check", "--json", "--upstreams", write_config(tmp_path, manual))
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"]) == (1, False)
    assert report["upstreams"][0]["problem"]
