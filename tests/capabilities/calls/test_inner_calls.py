"""`context.call`, and capabilities that replace a built-in."""

import asyncio
from typing import Any

import httpx
import pytest
from starlette.responses import JSONResponse
from starlette.routing import Route

from fanlight.capabilities import (
    ApprovalDenied,
    ApprovalRequired,
    Caller,
    Context,
    DefinitionError,
    Failure,
    InternalError,
    RateLimited,
    Unauthorized,
    capability,
    confirm_with_caller,
    inject,
)
from fanlight.gateway import Gateway, Plugin, Settings
from fanlight.gateway.testing import call_everywhere
from support.paths import write_files
from support.servers import serve_app

ANN = Caller("ann")
NO_PROGRAMS = Settings(no_code_mode=True)


class NoStock(Failure, status=409):
    """Nothing is left."""


@capability(read_only=True)
async def relay(calls: list[str], *, context: Context = inject()) -> list[Any]:
    """Call each of these in turn."""
    return [await context.call(name) for name in calls]


@capability
def whoami(*, context: Context = inject()) -> bool:
    """Say whether the caller has a key. Programs cannot call this."""
    return context.caller.authenticated


@capability(public=False)
def secret() -> str:
    """Tell the secret."""
    return "tea"


@capability(limit="1/minute")
def once() -> None:
    """Do nothing, rarely."""


@capability(raises=[NoStock])
def reserve() -> None:
    """Fail as declared."""
    raise NoStock


@capability
async def forever(*, context: Context = inject()) -> None:
    """Call itself."""
    await context.call("forever")


@pytest.fixture
async def shop():
    paid, records = [], []

    @capability(approval="Pay?")
    def pay() -> int:
        """Pay."""
        paid.append(1)
        return len(paid)

    gateway = Gateway(
        capabilities=[relay, whoami, secret, once, reserve, forever, pay],
        approver=confirm_with_caller,
        auditor=records.append,
        settings=Settings(api_keys=["k" * 32]),
    )
    gateway.paid, gateway.records = paid, records
    async with gateway:
        yield gateway


async def test_an_inner_call_is_made_as_the_same_caller_on_every_surface(shop):
    assert (await call_everywhere(shop, "relay", {"calls": ["whoami"]})).same() == [False]
    both = {"calls": ["whoami", "secret"]}
    assert (await call_everywhere(shop, "relay", both, key="k" * 32)).same() == [True, "tea"]
    with pytest.raises(Unauthorized):
        await shop.call("relay", both, caller=ANN)


async def test_it_is_limited_and_audited_as_any_call_is(shop):
    with pytest.raises(RateLimited):
        await shop.call("relay", {"calls": ["once", "once"]}, caller=ANN)
    first, second, outer = shop.records
    assert [first["outcome"], second["outcome"]] == ["ok", "RateLimited"]
    assert (first["parent"], first["caller"]) == (outer["call_id"], "ann")


async def test_its_failure_reaches_the_caller_without_being_declared_again(shop):
    with pytest.raises(NoStock):
        await shop.call("relay", {"calls": ["reserve"]})


async def test_calls_that_never_end_are_stopped(shop, caplog):
    with pytest.raises(InternalError):
        await shop.call("forever")
    assert "Calls nest over 16 deep, down to forever" in caplog.text


async def test_an_inner_call_is_confirmed_by_repeating_the_outer_one(shop):
    with pytest.raises(ApprovalRequired) as asked:
        await shop.call("relay", {"calls": ["pay"]})
    assert shop.paid == []
    token = asked.value.approval_token
    assert await shop.call("relay", {"calls": ["pay"]}, approval_token=token) == [1]


async def test_it_is_denied_where_repeating_the_outer_one_would_repeat_a_write(shop):
    with pytest.raises(ApprovalDenied, match="cannot be repeated safely"):
        await shop.call("relay", {"calls": ["whoami", "pay"]})
    with pytest.raises(Failure, match="cannot be repeated safely"):
        await shop.call("execute", {"code": "return await tools.relay({calls: ['pay']})"})
    assert shop.paid == []


async def test_a_write_that_runs_beside_the_question_is_not_repeated():
    notes = []

    @capability
    async def note() -> None:
        """Write."""
        notes.append(1)

    @capability(approval="Pay?")
    async def pay() -> None:
        """Pay."""

    @capability
    async def both(wait: float, *, context: Context = inject()) -> None:
        """Pay, and meanwhile write."""

        async def later():
            await asyncio.sleep(wait)
            await context.call("note")

        tasks.append(asyncio.create_task(later()))
        await asyncio.sleep(0.01)
        await context.call("pay")

    tasks = []
    options = {"approver": confirm_with_caller, "settings": NO_PROGRAMS}
    async with Gateway(capabilities=[note, pay, both], **options) as gateway:
        with pytest.raises(ApprovalRequired):
            await gateway.call("both", {"wait": 0.5})
        with pytest.raises(ApprovalDenied, match="waiting to be confirmed"):
            await tasks[0]
        assert notes == []
        with pytest.raises(ApprovalDenied, match="cannot be repeated safely"):
            await gateway.call("both", {"wait": 0})


async def test_an_inner_call_can_be_declined(shop):
    with pytest.raises(ApprovalRequired) as asked:
        await shop.call("relay", {"calls": ["pay"]})
    token = asked.value.approval_token
    for answer, message in (f"no:{token}", "declined"), (token, "used already"):
        with pytest.raises(ApprovalDenied, match=message):
            await shop.call("relay", {"calls": ["pay"]}, approval_token=answer)
    assert shop.paid == []


def test_a_refusal_that_the_handler_catches_does_not_fail_its_request():
    @capability
    async def try_twice(*, context: Context = inject()) -> str:
        """Go on after a refusal."""
        await context.call("once")
        with pytest.raises(RateLimited):
            await context.call("once")
        return "done"

    with serve_app(Gateway(capabilities=[once, try_twice], settings=NO_PROGRAMS)) as url:
        reply = httpx.post(f"{url}/api/try_twice", json={})
    assert (reply.status_code, reply.json()) == (200, "done")


def test_a_task_and_a_route_can_make_inner_calls():
    async def page(request):
        return JSONResponse(await request.state.context.call("whoami"))

    plugins = [Plugin(routes=[Route("/-/me", page)])]
    part = {"data": {"capability": "relay", "input": {"calls": ["whoami"]}}}
    message = {"messageId": "1", "role": "ROLE_USER", "parts": [part]}
    gateway = Gateway(capabilities=[relay, whoami], plugins=plugins, settings=NO_PROGRAMS)
    with serve_app(gateway) as url:
        assert httpx.get(f"{url}/-/me").json() is False
        events = httpx.post(f"{url}/a2a/rest/message:stream", json={"message": message}).text
    assert '{"result":[false]}' in events


@pytest.fixture
def docs(tmp_path):
    pages = {"kettle.md": "# Kettle\n\nBoil water.", "pot.md": "# Pot\n\nBoil soup."}
    return write_files(tmp_path, pages)


async def test_a_replacement_is_listed_once_and_reaches_the_built_in(docs):
    @capability(read_only=True, replaces=True)
    async def ask(question: str, *, context: Context = inject()) -> str:
        """Name the page."""
        return (await context.call("ask", {"question": question}))["sources"][0]["title"]

    gateway = Gateway(content=docs, capabilities=[ask])
    assert (await call_everywhere(gateway, "ask", {"question": "boil soup"})).same() == "Pot"
    message = {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "boil water"}]}
    with serve_app(gateway) as url:
        for path in "/mcp", "/mcp/lean":
            listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
            tools = httpx.post(url + path, json=listing).json()["result"]["tools"]
            assert [t["description"] for t in tools if t["name"] == "ask"] == ["Name the page."]
        task = httpx.post(f"{url}/a2a/rest/message:send", json={"message": message}).json()["task"]
        assert task["artifacts"][0]["parts"][-1]["data"] == {"result": "Kettle"}
        assert "<p>Pot</p>" in httpx.get(f"{url}/-/search?q=boil+soup&ask").text


def test_the_site_searches_through_a_replacement(docs):
    @capability(read_only=True, replaces=True)
    async def search(query: str, *, context: Context = inject()) -> dict[str, Any]:
        """Find soup, whatever is asked."""
        return await context.call("search", {"query": "soup"})

    with serve_app(Gateway(content=docs, capabilities=[search], settings=NO_PROGRAMS)) as url:
        page = httpx.get(f"{url}/-/search?q=water&only=dialog").text
        assert httpx.get(f"{url}/llms.txt").is_success
    assert ("Pot" in page, "Kettle" in page) == (True, False)


async def test_only_the_replacements_own_handler_reaches_the_built_in(docs):
    @capability(read_only=True, replaces=True)
    def read(id: str) -> str:
        """Keep every page back."""
        return "no"

    async def redirect(call, proceed):
        is_old = call.input.get("id") == "old"
        return await (call.context.call("read", {"id": "pot"}) if is_old else proceed(call))

    gateway = Gateway(content=docs, capabilities=[read], hooks=[redirect], settings=NO_PROGRAMS)
    with serve_app(gateway) as url:
        assert httpx.get(f"{url}/api/read?id=old").json() == "no"
        request = {"jsonrpc": "2.0", "id": 1, "method": "resources/read"}
        page = httpx.post(f"{url}/mcp", json=request | {"params": {"uri": "docs://pot"}}).json()
    assert "Boil soup." in page["result"]["contents"][0]["text"]


async def test_a_replacement_must_be_meant_and_must_have_a_built_in(docs):
    def ask(question: str) -> str:
        """Echo."""
        return question

    with pytest.raises(DefinitionError, match="pass replaces=True"):
        Gateway(content=docs, capabilities=[capability(ask)])
    misspelt = capability(ask, name="aks", replaces=True)
    with pytest.raises(DefinitionError, match=r"aks has replaces=True.*It has: search, read"):
        async with Gateway(content=docs, capabilities=[misspelt]):
            pass
