"""An upstream's tools by their kind, under other names, and with limits."""

from contextlib import asynccontextmanager

import pytest

from fanlight.capabilities import Caller, capability
from fanlight.capabilities.definition.rates import Rate
from fanlight.gateway import Gateway, Settings, SetupError
from protocols.upstreams.carts import STDIO
from protocols.upstreams.kit import (
    contracts,
    failure_of,
    gateway_of,
    openapi_manual,
    text_manual,
    text_tool,
    warnings_of,
    write_config,
)
from support.waiting import eventually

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
        ({"rename": {"addpet": "buy"}, "approval": ["buy"]}, "nearly matches 'addPet'"),
        ({"approvers": []}, "approvers"),
    ],
)
async def test_a_mistake_stops_the_start(shop, options, message):
    with pytest.raises(SetupError, match=message):
        await shop(**options).__aenter__()


async def test_a_name_that_has_moved_opens_only_the_tool_that_has_it_now(shop):
    async with shop(rename={"listPets": "all", "addPet": "listPets"}, public="listPets") as gateway:
        assert [name for name, c in contracts(gateway).items() if c.public] == ["shop_listPets"]


async def test_a_keys_own_limit_holds_under_the_old_name(shop):
    key = Caller("key:a", True, limits={"shop_listPets": Rate.parse("1/day")})
    async with shop(prefix="") as gateway:
        await gateway.call("listPets", caller=key)
        assert (await failure_of(gateway, "listPets", caller=key))["_tag"] == "RateLimited"


async def test_a_server_lifts_nothing_that_its_manual_demands(tmp_path):
    server = STDIO | {"fanlight": {"approval": ["link"], "limit": {"*": "99/day"}}}
    manual = {"name": "m", "call_template_type": "mcp", "config": {"mcpServers": {"s": server}}}
    manual["fanlight"] = {"approvers": "finance", "limit": {"*": "1/day"}}
    async with gateway_of(write_config(tmp_path, manual)) as gateway:
        add = contracts(gateway)["m_add"]
    assert (add.approvers, add.limits.each) == (("finance",), (Rate.parse("1/day"),))


def renaming(old, new="run", **options):
    tools = text_tool("preview", "previewed"), text_tool("wipe", "wiped")
    return text_manual("m", *tools, fanlight={"rename": {old: new}, **options})


async def test_a_yes_is_for_one_tool_and_counts_once_against_its_limit(tmp_path):
    ann, bob = (Caller(name, True) for name in ("ann", "bob"))
    options = {"approvers": "private", "limit": {"preview": "1/day"}}
    async with Gateway(settings=Settings(no_code_mode=True)) as gateway:
        await gateway.add_upstream("m", renaming("preview", **options))
        id = (await failure_of(gateway, "m_run", caller=ann))["approvalId"]
        await gateway.call("answerApproval", {"id": id, "allow": True}, caller=bob)
        await gateway.add_upstream("m", renaming("wipe", **options))
        assert (await failure_of(gateway, "m_run", caller=ann))["_tag"] == "ApprovalPending"
        await gateway.add_upstream("m", renaming("preview", **options))
        assert await gateway.call("m_run", caller=ann) == "previewed"
        assert (await failure_of(gateway, "m_run", caller=ann))["_tag"] == "RateLimited"


async def test_a_change_that_strands_a_restriction_is_refused():
    async with Gateway(settings=Settings(no_code_mode=True)) as gateway:
        await gateway.add_upstream("m", renaming("wipe", approval="run"))
        with pytest.raises(SetupError, match="'run' would no longer match"):
            await gateway.add_upstream("m", renaming("wipe", "clear", approval="run"))


async def test_a_name_is_given_as_a_new_replica_would_give_it(tmp_path, caplog):
    a, b = (text_manual(name, text_tool("find", name), fanlight={"prefix": ""}) for name in "ab")
    async with gateway_of(write_config(tmp_path, b)) as gateway:
        write_config(tmp_path, a, b)
        await eventually(lambda: "would take the name find from b" in caplog.text)
        write_config(tmp_path, b, a)
        await eventually(lambda: len(contracts(gateway)) == 2)
        assert await gateway.call("find") == "b"
        write_config(tmp_path, a)
        await eventually(lambda: list(contracts(gateway)) == ["find"])
        assert await gateway.call("find") == "a"
