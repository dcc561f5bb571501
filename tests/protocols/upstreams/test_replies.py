"""What callers and programs learn of an HTTP reply besides its body."""

import json
import time
from email.utils import formatdate

import httpx
import pytest

from protocols.upstreams.kit import gateway_of, openapi_manual, write_config
from support.servers import serve_app

PARAMETERS = [{"name": name, "in": "query"} for name in ("status", "headers")]
PATHS = {"/": {"parameters": PARAMETERS, "get": {"operationId": "get"}, "head": {}}}
PAGING = {"link": '<https://api.example/?page=2>; rel="next"', "x-total-count": "9"}


@pytest.fixture(scope="module")
def client(api, tmp_path_factory):
    manual = openapi_manual("r", api, PATHS, fanlight={"public": True})
    path = write_config(tmp_path_factory.mktemp("replies"), manual)
    with serve_app(gateway_of(path, no_code_mode=False)) as url, httpx.Client(base_url=url) as http:
        yield http


def asking(status=200, **headers):
    return {"status": status, "headers": json.dumps(headers)}


@pytest.mark.parametrize("spell", [str, lambda s: formatdate(time.time() + s, usegmt=True)])
def test_retry_after_reaches_the_caller(client, spell):
    reply = client.post("/api/r_get", json=asking(429, **{"retry-after": spell(90)}))
    failure = reply.json()
    assert (reply.status_code, failure["status"]) == (502, 429)
    assert 80 < failure["retryAfter"] == int(reply.headers["retry-after"]) <= 90


def test_a_retry_after_that_means_nothing_is_dropped(client):
    reply = client.post("/api/r_get", json=asking(503, **{"retry-after": "soon"}))
    assert "retryAfter" not in reply.json()
    assert "retry-after" not in reply.headers


def test_a_program_reads_the_status_and_paging_headers_alone(client):
    arguments = asking(201, **PAGING, **{"x-oauth-scopes": "admin"}) | {"withResponse": True}
    code = f"return await tools.r.get({json.dumps(arguments)})"
    reply = client.post("/api/execute", json={"code": code}, timeout=60).json()["result"]
    assert (reply["status"], reply["links"]) == (201, {"next": "https://api.example/?page=2"})
    assert reply["headers"].keys() == {*PAGING, "content-type", "content-length", "date"}
    assert "withResponse" not in reply["body"]["query"]


@pytest.mark.parametrize(
    ("header", "links"),
    [
        ('</a?f=a;b,c>; rel="next"', {"next": "/a?f=a;b,c"}),
        ('</a>; rel="last  alternate"', {"last": "/a", "alternate": "/a"}),
        (r'</a>; title="x, </b>; rel=up \"; y"; REL = Next', {"next": "/a"}),
        ("</a>; crossorigin; rel=next; rel=up,,</b>;rel=next", {"next": "/a"}),
        ("<?page=2>; rel=next, <../b>; rel=up", {"next": "/mirror/?page=2", "up": "/b"}),
        ('</a>; rel=next; anchor="/other", </b>, <//[>; rel=up, </c>; rel=prev', {"prev": "/c"}),
    ],
)
def test_links_are_read_as_rfc_8288_says(client, header, links):
    assert client.post("/api/r_head", json=asking(link=header)).json()["links"] == links


def test_several_link_headers_are_one_list(client):
    arguments = asking(link="</a>; rel=next", Link="</b>; rel=last")
    assert client.post("/api/r_head", json=arguments).json()["links"] == {
        "next": "/a",
        "last": "/b",
    }


def test_the_headers_that_lead_to_a_long_operation_are_shown(client):
    shown = ("operation-location", "azure-asyncoperation", "x-ms-request-id", "x-job-id", "sunset")
    hidden = ("x-session-id", "mcp-session-id", "x-subject-token", "x-account-id")
    arguments = asking(202, **dict.fromkeys(shown + hidden, "1"))
    headers = client.post("/api/r_head", json=arguments).json()["headers"]
    assert headers.keys() == {*shown, "content-type", "content-length", "date"}


def test_head_gives_the_headers(client):
    reply = client.post("/api/r_head", json=asking(**PAGING)).json()
    assert (reply["status"], reply["headers"]["x-total-count"], reply["body"]) == (200, "9", None)
