import re
from contextlib import asynccontextmanager

import httpx
import pytest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from fanlight.gateway import Gateway, Plugin, Settings
from support import bank
from support.paths import write_files
from support.servers import serve_app


def host_of(gateway, prefix):
    @asynccontextmanager
    async def lifespan(app):
        yield {"greeting": "hello"}

    async def greet(request):
        return PlainTextResponse(request.state.greeting)

    app = Starlette(routes=[Route("/", greet)], lifespan=lifespan)
    gateway.install(app, prefix=prefix)
    app.router.routes.append(Route("/later", greet))
    return app


@pytest.mark.parametrize("public_url", [None, "https://x.example", "https://x.example/agents"])
def test_every_advertised_url_carries_the_prefix(tmp_path, public_url):
    docs = write_files(tmp_path, {"a.md": "# A\n\n[B](b.md)", "b.md": "# B"})
    gateway = bank.make(docs=docs, public_url=public_url)
    with serve_app(host_of(gateway, "/agents/")) as url, httpx.Client(base_url=url) as http:
        cards = [f"/.well-known/{name}" for name in ("agent-card.json", "mcp.json", "api-catalog")]
        inside = ["", "/llms.txt", "/openapi.json", "/utcp", "/sitemap.xml", "/a", "/api/listPages"]
        for path in cards + [f"/agents{path}" for path in inside]:
            text = http.get(path).raise_for_status().text
            origin = re.escape("https://x.example" if public_url else url)
            tails = re.findall(rf"{origin}([\w/.-]*)", text)
            assert tails, path
            assert [t for t in tails if not re.match(r"/agents(?!/agents)|/\.well-known", t)] == []
        assert http.post("/agents/api/add", json={"a": 1, "b": 2}).json() == 3
        assert [http.get(path).text for path in ("/", "/later")] == ["hello", "hello"]
        assert [http.get(path).status_code for path in ("/api/add", "/agentsx")] == [404, 404]


def test_without_a_prefix_the_hosts_routes_win():
    with serve_app(host_of(bank.make(no_code_mode=True), "")) as url:
        assert httpx.get(f"{url}/later").text == "hello"
        assert httpx.get(f"{url}/api/add?a=1&b=2").text == "3"


def test_a_plugins_route_gets_its_services_the_base_url_and_the_body():
    async def note(request: Request):
        state = request.state
        parts = (state.services[str], state.context.base_url, request.path_params["id"])
        return PlainTextResponse(" ".join([*parts, (await request.body()).decode()]))

    plugin = Plugin(services={str: "open"}, routes=[Route("/-/notes/{id}", note, methods=["POST"])])
    gateway = Gateway(plugins=[plugin], settings=Settings(no_code_mode=True))
    with serve_app(host_of(gateway, "/agents")) as url:
        assert httpx.post(f"{url}/agents/-/notes/7", content="hi").text == f"open {url}/agents 7 hi"
        assert httpx.get(f"{url}/agents/-/notes/7").status_code == 405
