"""What is particular to an index in OpenSearch. A relay in front of it makes it slow or busy."""

import asyncio
import base64
import json
from contextlib import contextmanager

import httpx
import pytest
import trustme
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from fanlight.capabilities import Busy
from fanlight.capabilities.errors import SetupError
from fanlight.content.index.building import build_index
from fanlight.content.index.exporting import Export
from fanlight.content.settings import DocsSettings
from support.indexes import location_in, watched_requests
from support.paths import write_files
from support.servers import nginx, serve_app
from support.waiting import free_port, wait_until

FILES = {f"{word}.md": f"# {word}\n\nThe {word} is hot.\n" for word in ("kiln", "wheel", "glaze")}


class Relay:
    """Passes requests on, unless `answer` gives a response, and notes the bulk writes."""

    def __init__(self, url):
        self.url, self.writes, self.answer = url, [], None

    async def respond(self, request):
        body = await request.body()
        if self.answer and (response := await self.answer(request)):
            return response
        if request.url.path.endswith("_bulk"):
            self.writes += map(json.loads, body.splitlines())
        async with httpx.AsyncClient(base_url=self.url, timeout=60, verify=False) as client:
            headers = {"content-type": request.headers.get("content-type", "application/json")}
            target = f"{request.url.path}?{request.url.query}"
            reply = await client.request(request.method, target, content=body, headers=headers)
        return Response(reply.content, reply.status_code, media_type="application/json")

    @contextmanager
    def serving(self):
        route = Route("/{path:path}", self.respond, methods=["GET", "POST", "PUT", "DELETE"])
        with serve_app(Starlette(routes=[route])) as url, location_in(url) as self.location:
            yield self
            self.answer = None


@pytest.fixture
def relay(cluster_url):
    with watched_requests(), Relay(cluster_url).serving() as relay:
        yield relay


def test_only_changed_pages_are_sent_and_a_refused_batch_is_sent_again(options_for, served, relay):
    settings, refusals = options_for(FILES), [JSONResponse({"error": "Too many."}, 429)]

    async def refuse_once(request):
        return refusals.pop() if refusals and request.url.path.endswith("_bulk") else None

    build_index(settings, relay.location)
    relay.writes, relay.answer = [], refuse_once
    write_files(settings.docs, {"kiln.md": "# kiln\n\nIt has cooled.\n"})
    (settings.docs / "wheel.md").unlink()
    assert (build_index(settings, relay.location).indexed, refusals) == (1, [])
    assert [line["passage"].split()[-1] for line in relay.writes if "passage" in line] == ["cool"]
    site = served(DocsSettings(index=relay.location, index_seconds=30))
    assert (site.search("hot"), site.search("cooled")) == (["glaze.md"], ["kiln.md"])


def test_a_cluster_that_is_slow_or_away_gives_busy_and_degrades_health(
    options_for, served, relay, monkeypatch
):
    monkeypatch.setattr("fanlight.content.index.opensearch.cluster._REMEMBERED_SECONDS", 1)
    build_index(options_for(FILES), relay.location)
    site = served(DocsSettings(index=relay.location, index_seconds=2))

    async def slow(request):
        await asyncio.sleep(3 * ("_msearch" in request.url.path))

    async def partial(request):
        reply = {"timed_out": False, "_shards": {"total": 2, "successful": 1}}
        return JSONResponse({"responses": [reply]}) if "_msearch" in request.url.path else None

    async def away(request):
        return Response(status_code=502)

    for relay.answer in slow, partial, away:
        with pytest.raises(Busy, match="slow or away"):
            site.search("kiln")
        wait_until(lambda: "The search cluster is slow or away." in (site.stale or ""))
    for path in "/kiln", "/kiln.md", "/nowhere":
        assert site.get(path, accept="text/html").status_code == 503
    assert "slow or away" in site.get("/-/search?q=kiln", accept="text/html").text
    assert site.call("listPages")["total"] == 3
    relay.answer = None
    wait_until(lambda: not site.stale)
    assert site.search("kiln") == ["kiln.md"]
    assert "The kiln is hot." in site.get("/kiln", accept="text/html").text


def test_of_two_builds_at_once_the_later_to_end_is_refused(options_for, served, relay, monkeypatch):
    first, second, run = options_for(FILES), options_for({"new.md": "# New"}), Export.run

    def overtaken(self, *arguments):
        monkeypatch.setattr(Export, "run", run)
        build_index(second, relay.location)
        run(self, *arguments)

    monkeypatch.setattr(Export, "run", overtaken)
    with pytest.raises(SetupError, match="another build has ended meanwhile"):
        build_index(first, relay.location)
    assert served(DocsSettings(index=relay.location)).call("listPages")["total"] == 1
    assert len(httpx.get(f"{relay.location.removeprefix('opensearch+')}-*").json()) == 2


def test_a_build_starts_afresh_after_a_change_of_scopes_or_a_lost_index(options_for, relay):
    def indexed(*scopes):
        sources = [
            {"name": "a", "location": docs},
            {"name": "b", "location": docs, "scopes": scopes},
        ]
        return build_index(DocsSettings(sources=sources), relay.location).indexed

    docs, url = options_for(FILES).docs, relay.location.removeprefix("opensearch+")
    assert [indexed(), indexed("staff")] == [6, 6]
    [public] = httpx.get(f"{url}-*-public/_stats/docs").json()["indices"].values()
    assert public["primaries"]["docs"]["deleted"] == 0
    httpx.delete(f"{url}-*-public").raise_for_status()
    assert [indexed("staff"), indexed("staff")] == [6, 0]


def test_tls_and_a_password_work_and_their_faults_are_named(
    options_for, served, cluster_url, tmp_path
):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(ca_file := tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "pem")
    login = base64.b64encode(b"ann:p@ss/word").decode()
    site = f"""server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {tmp_path}/pem;
        ssl_certificate_key {tmp_path}/pem;
        location /search/ {{
            if ($http_authorization != "Basic {login}") {{ return 401; }}
            proxy_pass {cluster_url}/;
        }}
    }}"""
    with nginx(site, port), location_in(cluster_url) as plain:

        def at(login):
            return f"opensearch+https://{login}@127.0.0.1:{port}/search/{plain.rpartition('/')[2]}"

        build_index(options_for(FILES, index_ca_file=ca_file), at("ann:p%40ss%2Fword"))
        options = {"index": at("ann"), "index_password": "p@ss/word", "index_ca_file": ca_file}
        assert served(DocsSettings(**options)).search("kiln") == ["kiln.md"]
        for wrong, cause in (
            ({"index_ca_file": None}, "set index_ca_file"),
            ({"index": at("ann:SECRET"), "index_password": None}, "HTTP 401. Check the user"),
            ({"index": at("ann") + "-other"}, "There is no index at"),
        ):
            with pytest.raises(SetupError, match=cause) as refusal:
                served(DocsSettings(**options | wrong))
            assert "SECRET" not in str(refusal.value)


def test_an_absent_cluster_and_someone_elses_index_are_named(options_for, cluster_url):
    with pytest.raises(SetupError, match=r"Cannot reach .* refused"):
        build_index(options_for(FILES), f"opensearch+http://127.0.0.1:{free_port()}/docs")
    with location_in(cluster_url) as location:
        httpx.put(location.removeprefix("opensearch+"), timeout=60).raise_for_status()
        with pytest.raises(SetupError, match="an index that Fanlight did not build"):
            build_index(options_for(FILES), location)
