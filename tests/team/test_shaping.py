"""An upstream's tools by their kind, under other names, and with limits."""

from contextlib import asynccontextmanager

import pytest

from fanlight.capabilities import Caller, capability
from fanlight.gateway import Gateway, Settings, SetupError
from protocols.upstreams.kit import contracts, failure_of, openapi_manual, warnings_of, write_config

OPERATIONS = {"get": "listPets", "post": "addPet", "delete": "deletePets"}


@pytest.fixture(scope="module")
def api():
    from protocols.upstreams.api import make_api
    from support.servers import serve_app

    with serve_app(app := make_api()) as app.url:
        yield app


@pytest.fixture
def shop(tmp_path, api):
    @asynccontextmanager
    async def start(capabilities=(), more=None, no_code_mode=True, **options):
        paths = {"/pets": {method: {"operationId": name} for method, name in OPERATIONS.items()}}
        manual = openapi_manual("shop", api, paths, fanlight=options)
        path = write_config(tmp_path, manual, **more or {})
        settings = Settings(upstreams=path, no_code_mode=no_code_mode)
        async with Gateway(capabilities=capabilities, settings=settings) as gateway:
            yield gateway

    return start


async def test_tools_are_chosen_by_their_kind(shop):
    async with shop(scopes={"@writes": "write"}, approval=["@destructive"]) as gateway:
        assert {name: (c.scopes, bool(c.approval)) for name, c in contracts(gateway).items()} == {
            "shop_listPets": (("private",), False),
            "shop_addPet": (("write",), contracts(gateway)["shop_addPet"].destructive),
            "shop_deletePets": (("write",), True),
        }


@pytest.mark.parametrize(
    "pattern",
    ["deletePets", "delete*", "shop_deletePets", "shop.delete*", "clear", "s_clear", "s_cl*"],
)
async def test_a_restriction_holds_under_the_old_name_and_the_new(shop, pattern):
    async with shop(
        prefix="s", rename={"deletePets": "clear"}, scopes={pattern: "admin"}
    ) as gateway:
        scopes = {name: contract.scopes for name, contract in contracts(gateway).items()}
    assert scopes == {"s_listPets": ("private",), "s_addPet": ("private",), "s_clear": ("admin",)}


async def test_post_processing_holds_under_the_old_name(shop):
    rule = {"tool_post_processor_type": "filter_dict", "only_include_keys": ["method"]}
    more = {"post_processing": [rule | {"only_include_tools": ["shop_listPets"]}]}
    async with shop(more=more, prefix="", rename={"listPets": "pets"}) as gateway:
        assert await gateway.call("pets") == {"method": "GET"}


async def test_a_tool_with_no_prefix_replaces_nothing_and_works_in_programs(shop):
    @capability(name="addPet")
    def own() -> str:
        """Add one."""
        return "own"

    texts = {"*": "A tool.", "pets": "All the pets."}
    options = {"prefix": "", "rename": {"listPets": "pets"}, "describe": texts}
    async with shop([own], no_code_mode=False, **options) as gateway:
        assert await gateway.call("addPet") == "own"
        assert "shop serves addPet as addPet_" in warnings_of(gateway)
        described = [contracts(gateway)[name].description for name in ("pets", "deletePets")]
        assert described == ["All the pets.", "A tool."]
        ran = await gateway.call("execute", {"code": "return (await tools.pets()).method"})
        assert ran["result"] == "GET"
        assert (await failure_of(gateway, "shop_listPets"))["_tag"] == "UnknownCapability"


async def test_every_limit_that_matches_holds_for_each_caller(shop):
    ann, bob = (Caller(name, True) for name in ("ann", "bob"))
    async with shop(limit={"*": "9/minute", "@writes": "2/minute", "list*": "3/day"}) as gateway:
        for name, most in ("shop_addPet", 2), ("shop_listPets", 3):
            for _ in range(most):
                await gateway.call(name, caller=ann)
            assert (await failure_of(gateway, name, caller=ann))["_tag"] == "RateLimited"
            await gateway.call(name, caller=bob)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deny": ["@write"]}, "the kinds of tool are @writes and @destructive"),
        ({"rename": {"addPet": "a", "listPets": "a"}}, "gives two tools the same name"),
        ({"rename": {"add*": "a"}}, "no wildcard"),
        ({"prefix": "a b"}, "prefix: write up to 40"),
        ({"limit": {"*": "often"}}, "is not a rate"),
        ({"limit": {"add_pet": "1/day"}}, "nearly matches 'addPet'"),
        ({"rename": {"deletePets": "clear_all"}, "deny": ["clearAll"]}, "nearly matches"),
        ({"approvers": []}, "approvers"),
    ],
)
async def test_a_mistake_stops_the_start(shop, options, message):
    with pytest.raises(SetupError, match=message):
        await shop(**options).__aenter__()
