from typing import Literal

import httpx
import pytest
from openapi_spec_validator import validate
from pydantic import BaseModel, create_model

from fanlight.capabilities import capability
from fanlight.gateway import Gateway, Settings
from support import bank
from support.paths import write_files
from support.servers import serve_app


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    files = {"api/guide.md": "# API guide", "api/add.md": "# Adding", "mcp.md": "# On MCP"}
    files["a2a/rest/tasks.md"] = "# On tasks"
    docs = write_files(tmp_path_factory.mktemp("docs"), files)
    gateway = bank.make(docs=docs, no_rate_limits=True, api_keys=[bank.KEY])
    with serve_app(gateway) as url, httpx.Client(base_url=url) as client:
        yield client


@pytest.mark.parametrize("path", ["/api/add", "/api/add/"])
def test_a_post_gets_the_bare_output(http, path):
    response = http.post(path, json={"a": 1, "b": 2})
    assert (response.status_code, response.text) == (200, "3")


@pytest.mark.parametrize("tags", ["tags=a&tags=7", 'tags=["a","7"]'])
def test_a_query_string_is_read_by_the_schema(http, tags):
    response = http.get(f"/api/get_account?owner=42&extra=5&{tags}")
    assert response.json() == {"owner": "42", "cents": 105, "tags": ["a", "7"]}


def test_a_query_string_tells_a_named_text_from_the_other_types_beside_it():
    @capability(read_only=True)
    def pick(rows: list[int] | Literal["all"], size: Literal[1, 2] | Literal["3"]) -> list:
        return [rows, size]

    gateway = Gateway(capabilities=[pick], settings=Settings(no_code_mode=True))
    with serve_app(gateway) as url:
        assert httpx.get(f"{url}/api/pick?rows=all&size=1").json() == ["all", 1]
        assert httpx.get(f"{url}/api/pick?rows=[4,5]&size=3").json() == [[4, 5], "3"]


@pytest.mark.parametrize("name", ["slow_write", "execute"])
def test_get_is_only_for_what_reads(http, name):
    response = http.get(f"/api/{name}")
    assert (response.status_code, response.headers["allow"]) == (405, "POST")


@pytest.mark.parametrize(
    ("path", "status", "tag"),
    [
        ("/api/get_account?owner=bob", 404, "NoSuchAccount"),
        ("/api/get_account?owner=%ff", 400, "InvalidInput"),
        ("/api/get_account?owner=ann&owner=42", 400, "InvalidInput"),
        ("/api/get_account?owner=crash", 500, "InternalError"),
        ("/api/get_acount", 404, "UnknownCapability"),
        ("/api/audit_trail", 401, "Unauthorized"),
    ],
)
def test_a_failure_has_its_status(http, path, status, tag):
    response = http.get(path)
    assert (response.status_code, response.json()["_tag"]) == (status, tag)


def test_a_body_that_is_not_an_object_is_invalid(http):
    assert http.post("/api/add", json=[1, 2]).json()["issues"] == [
        {"path": "", "message": "Input should be an object"}
    ]


def test_a_pages_url_reaches_it_even_where_a_protocol_has_its_route(http):
    for page in http.get("/api/listPages").json()["pages"]:
        assert f"# {page['title']}" in http.get(page["url"]).text
    assert "# API guide" in http.get("/api/guide").text
    assert http.get("/api/add?a=1&b=1").text == "2"


def test_openapi_is_valid_keeps_the_order_and_lists_every_failure(http):
    document = http.get("/openapi.json", headers=bank.BEARER).json()
    validate(document)
    names = [item["post"]["operationId"] for item in document["paths"].values()]
    assert names[:5] == ["get_account", "add", "pay", "events", "audit_trail"]
    responses = document["paths"]["/api/get_account"]["post"]["responses"]
    assert responses["404"]["description"] == "NoSuchAccount or UnknownCapability"
    assert "428" in document["paths"]["/api/pay"]["post"]["responses"].keys() - responses.keys()


def test_openapi_keeps_apart_two_types_of_one_name():
    class Node(BaseModel):
        children: list["Node"]

    other = create_model("Node", weight=int)

    def first(node: Node) -> Node: ...
    def second(node: other) -> None: ...

    gateway = Gateway(
        capabilities=map(capability, [first, second]), settings=Settings(no_code_mode=True)
    )
    with serve_app(gateway) as url:
        document = httpx.get(f"{url}/openapi.json").json()
    validate(document)
    schemas = document["components"]["schemas"]
    assert schemas["Node"]["properties"]["children"]["items"] == {
        "$ref": "#/components/schemas/Node"
    }
    assert list(schemas["second.Node"]["properties"]) == ["weight"]


def test_a_hooks_progress_is_streamed_though_the_handler_takes_no_context():
    @capability(read_only=True)
    async def one() -> int:
        """Return one."""
        return 1

    async def announce(call, proceed):
        await call.context.progress(0, 1)
        return await proceed(call)

    with serve_app(Gateway(capabilities=[one], hooks=[announce])) as url:
        response = httpx.get(f"{url}/api/one", headers={"accept": "text/event-stream"})
    assert response.text.startswith("event: progress\n")
    assert response.text.endswith("event: result\ndata: 1\n\n")
