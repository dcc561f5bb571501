"""Sources come and go while the gateway runs."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import anyio
import pytest

from fanlight.capabilities import Caller, Forbidden, InvalidInput
from fanlight.capabilities.calls.ports import LastingStore
from fanlight.capabilities.errors import SetupError
from fanlight.content.docs import Docs
from fanlight.content.failures import NameTaken, ResourceNotFound, SourceUnavailable
from fanlight.gateway import Gateway, Settings
from support.packages import install
from support.paths import write_files

ADMIN = Caller("ann", True, scopes=["sources", "staff"])
STRANGER = Caller("ip:203.0.113.1")
STORED = b'{"version":1,"sources":[{"name":"kiln","location":"pypi:kiln@1.0","scopes":["staff"]}]}'


@pytest.fixture(autouse=True)
def _packages(registry, monkeypatch):
    monkeypatch.setattr("fanlight.content.tools.editing.POLL_SECONDS", 0.02)
    monkeypatch.setattr("fanlight.content.updates.POLL_SECONDS", 0.02)
    for name in "kiln", "loom":
        registry.add_wheel(name, "1.0", {}, readme=f"# {name}\n\nOil the {name} weekly.")


@pytest.fixture
def replica(tmp_path):
    @asynccontextmanager
    async def start(cache="cache", **options):
        options = {"editable_sources": True, "package_docs": "installed", **options}
        settings = Settings(cache_dir=tmp_path / cache, **options)
        async with Gateway("docs", settings=settings) as gateway:
            yield gateway

    return start


async def names(gateway, caller=ADMIN):
    return {s["name"] for s in (await gateway.call("listSources", {}, caller=caller))["sources"]}


async def serves(gateway, wanted):
    with anyio.fail_after(30):
        while await names(gateway) != wanted:
            await asyncio.sleep(0.02)


def add(gateway, name, location=None, caller=ADMIN, **more):
    arguments = {"name": name, "location": location or f"pypi:{name}", **more}
    return gateway.call("addSource", arguments, caller=caller)


async def test_a_source_is_served_at_once_and_after_a_restart_without_its_registry(
    replica, registry
):
    async with replica() as gateway:
        assert (await gateway.call("search", {"query": "oil"}))["total"] == 0
        assert (await add(gateway, "kiln"))["version"] == "1.0"
        await add(gateway, "loom", scopes=["staff"])
        asked = await gateway.call("ask", {"question": "when do I oil it?"}, caller=STRANGER)
        assert [source["quote"] for source in asked["sources"]] == ["Oil the kiln weekly."]
    registry.is_down = True
    async with replica() as gateway:
        assert (await names(gateway), await names(gateway, STRANGER)) == (
            {"kiln", "loom"},
            {"kiln"},
        )
        await gateway.call("removeSource", {"name": "kiln"}, caller=ADMIN)
        assert await names(gateway) == {"loom"}
    async with replica() as gateway:
        assert await names(gateway) == {"loom"}


async def test_replicas_follow_each_other_and_lose_no_change_in_a_race(replica, redis_url):
    async with AsyncExitStack() as stack:
        one, other = [
            await stack.enter_async_context(replica(cache, redis_url=redis_url)) for cache in "ab"
        ]
        await asyncio.gather(add(one, "kiln"), add(other, "loom"))
        for gateway in one, other:
            await serves(gateway, {"kiln", "loom"})
        await other.call("removeSource", {"name": "kiln"}, caller=ADMIN)
        await serves(one, {"loom"})
        assert (await one.call("grep", {"pattern": "kiln"}))["matches"] == []


async def test_what_cannot_be_added_is_refused_with_its_cause_and_leaves_nothing(
    replica, registry, tmp_path
):
    own = write_files(tmp_path / "docs", {"guide/a.md": "# A"})
    host = registry.url.removeprefix("http://")
    async with replica(docs=own, sources=[f"own/v1={own}"]) as gateway:
        for location in (own, f"file://{own}", "installed:pypi:kiln", f"https://a:b@{host}/x"):
            with pytest.raises(InvalidInput, match="Give an https address"):
                await add(gateway, "x", str(location))
        for location in (f"web:{registry.url}", registry.url, f"https://{host}/x.git"):
            with pytest.raises(SourceUnavailable, match="is a private address"):
                await add(gateway, "x", location)
        assert registry.requests == []
        with pytest.raises(SourceUnavailable, match="no such package"):
            await add(gateway, "nothing")
        for name in "guide", "OWN":
            with pytest.raises(NameTaken):
                await add(gateway, name, "pypi:kiln")
        with pytest.raises(InvalidInput, match="hold each"):
            await add(gateway, "kiln", scopes=["board"])
        with pytest.raises(Forbidden):
            await add(gateway, "kiln", caller=Caller("bob", True, scopes=["staff"]))
        with pytest.raises(ResourceNotFound, match="only there"):
            await gateway.call("removeSource", {"name": "own/v1"}, caller=ADMIN)
        assert await gateway.runtime.services[LastingStore].get("sources:added") is None


async def test_a_stored_list_of_version_1_opens_and_a_later_one_is_refused(replica):
    async with replica() as gateway:
        store = gateway.runtime.services[LastingStore]
        assert await store.swap("sources:added", None, STORED)
        await serves(gateway, {"kiln"})
        assert await names(gateway, STRANGER) == set()
        assert not await store.swap("sources:added", b"other", b"")
        await store.swap("sources:added", STORED, b'{"version":2}')
    with pytest.raises(SetupError, match="version 2"):
        async with replica():
            pass


async def test_dependencies_follow_the_manifest_and_outlast_a_broken_one(replica, shop):
    for name in "kiln", "loom":
        install(shop, name, "1.0", {}, readme=f"# {name}")
    manifest = shop / "pyproject.toml"
    manifest.write_text("[project]\ndependencies = ['kiln']")
    async with replica(deps=shop, editable_sources=False) as gateway:
        docs = gateway.runtime.services[Docs]
        manifest.write_text("[project")
        with anyio.fail_after(30):
            while not docs.stale:
                await asyncio.sleep(0.02)
        assert ("manifest cannot be read" in docs.stale, await names(gateway)) == (True, {"kiln"})
        manifest.write_text("[project]\ndependencies = ['loom']")
        await serves(gateway, {"loom"})
        assert docs.stale is None
