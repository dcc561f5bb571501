"""The Python API: every public name and option."""

from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module

import httpx
import pytest
from fastapi import FastAPI
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.testclient import TestClient

from fanlight import capabilities
from fanlight.capabilities import (
    ApprovalDenied,
    ApprovalRequest,
    ApprovalRequired,
    Caller,
    Capability,
    Context,
    Contract,
    DefinitionError,
    Failure,
    TimedOut,
    capability,
    contract,
    inject,
)
from fanlight.gateway import Gateway, Plugin, Settings, SetupError
from fanlight.gateway.testing import Results, call_everywhere
from fanlight.protocols.client import Client

from . import shop
from .matching import assert_holds
from .running import rpc
from .shop import HANDBOOK, KEY, REFUND, NoSuchOrder, Order, open_shop

FAILURES = {
    "InvalidInput": (400, {"issues": [{"path": "a", "message": "b"}]}, {"issues": [{"path": "a"}]}),
    "Unauthorized": (401, {}, {}),
    "Forbidden": (403, {"scopes": ["a"]}, {"scopes": ["a"]}),
    "ApprovalDenied": (403, {}, {}),
    "UnknownCapability": (404, {"suggestions": ["a"]}, {"suggestions": ["a"]}),
    "TooLarge": (413, {}, {}),
    "ApprovalRequired": (428, {"approval_token": "t", "prompt": "?"}, {"approvalToken": "t"}),
    "RateLimited": (429, {"retry_after": 3}, {"retryAfter": 3}),
    "InternalError": (500, {"request_id": "r"}, {"requestId": "r"}),
    "Busy": (503, {"retry_after": 3}, {"retryAfter": 3}),
    "TimedOut": (504, {}, {}),
}
NAMES = {
    "fanlight.capabilities": [
        *("capability", "contract", "inject", "Capability", "Contract", "Context", "Caller"),
        *("Failure", "DefinitionError", "ApprovalRequest", "confirm_with_caller", *FAILURES),
    ],
    "fanlight.gateway": ["Gateway", "Plugin", "Settings", "SetupError"],
    "fanlight.gateway.interest": ["join_interest"],
    "fanlight.gateway.testing": ["Results", "call_everywhere"],
    "fanlight.protocols.client": ["Client"],
}
OPTIONS = {
    **dict.fromkeys(["read_only", "idempotent", "destructive", "open_world", "task"], True),
    **dict.fromkeys(["sandbox", "public", "interruptible"], False),
    **dict.fromkeys(["limit", "total_limit"], "20/10 seconds"),
    "name": "other-name",
    "raises": [NoSuchOrder],
    "approval": "Act?",
    "scopes": ["staff"],
    "timeout": 1.5,
    "describe": repr,
}


def act() -> str:
    """Do a thing."""
    return "done"


@pytest.mark.parametrize("module", NAMES)
def test_public_names_are_exported(module):
    assert [name for name in NAMES[module] if not hasattr(import_module(module), name)] == []


@pytest.mark.parametrize("option", OPTIONS)
def test_both_decorators_take_each_option(option):
    given = {option: OPTIONS[option]}
    declared = contract(**given)(act)
    assert isinstance(declared, Contract)
    assert isinstance(declared.implement(act), Capability)
    assert isinstance(capability(act, **given), Capability)


def test_mistakes_raise_their_own_errors():
    with pytest.raises(DefinitionError):
        Gateway(capabilities=[capability(act, name="serve")])
    with pytest.raises(SetupError):
        Gateway("not a name")


@pytest.mark.parametrize("name", FAILURES)
def test_a_handler_may_raise_each_standard_failure(name):
    status, fields, sent = FAILURES[name]
    failure = getattr(capabilities, name)("Not today.", **fields)

    @capability
    async def fail() -> None:
        raise failure

    gateway = Gateway(capabilities=[fail], settings=Settings(no_code_mode=True))
    with TestClient(gateway) as http:
        response = http.post("/api/fail", json={})

    assert isinstance(failure, Failure)
    assert (response.status_code, response.json()) == (status, failure.to_json())
    assert_holds(response.json(), {"_tag": name, "message": "Not today.", **sent})


async def test_call_raises_failures_and_takes_an_approval_token():
    async with open_shop() as gateway:
        assert_holds(await gateway.call("whoami", {}), {"surface": "python"})
        with pytest.raises(TimedOut):
            await gateway.call("stall", {})
        with pytest.raises(ApprovalRequired) as asked:
            await gateway.call("refund", REFUND)
        token = asked.value.approval_token
        assert await gateway.call("refund", REFUND, approval_token=token) == "refunded 500 of A1"


async def test_an_approver_sees_the_call_and_decides():
    seen = []

    async def approve(request: ApprovalRequest) -> bool:
        seen.append(
            (request.capability, request.prompt, request.caller.authenticated, request.surface)
        )
        return request.input["cents"] < request.input["order"].cents

    async with Gateway(capabilities=[shop.refund], approver=approve) as gateway:
        assert await gateway.call("refund", REFUND) == "refunded 500 of A1"
        with pytest.raises(ApprovalDenied):
            await gateway.call("refund", REFUND | {"cents": 1000})
    assert seen[0] == ("refund", "Refund 500 cents?", True, "python")


@dataclass
class Till:
    name: str = "class"


def function(settings: Settings = inject()) -> Till:
    return Till(settings.name)


async def coroutine() -> Till:
    return Till("coroutine")


def generator():
    yield Till("generator")


async def async_generator():
    yield Till("async generator")


@pytest.mark.parametrize(
    ("service", "name"),
    [
        (Till("object"), "object"),
        (Till, "class"),
        (function, "shop"),
        (coroutine, "coroutine"),
        (generator, "generator"),
        (async_generator, "async generator"),
        (contextmanager(generator), "generator"),
    ],
)
async def test_a_service_comes_from_any_kind_of_factory(service, name):
    @capability
    def which(till: Till = inject()) -> str:
        return till.name

    async with Gateway("shop", capabilities=[which], services={Till: service}) as gateway:
        assert await gateway.call("which") == name


def test_a_gateway_with_a_plugin_and_an_authenticator_is_installed_under_a_prefix():
    @capability(public=False, describe=lambda visible: f"One of {visible[0].name}'s peers.")
    async def facts(context: Context = inject()) -> list[str]:
        return [context.caller.id, context.surface, context.base_url, context.request_id]

    def page(request):
        return JSONResponse([request.state.services[Till].name, request.state.context.caller.id])

    async def by_header(request):
        return Caller(request.headers["x-user"], authenticated=True)

    plugin = Plugin(capabilities=[facts], services={Till: Till}, routes=[Route("/-/till", page)])
    gateway = Gateway(
        "shop",
        capabilities=[shop.total],
        settings=Settings(docs=HANDBOOK),
        plugins=[plugin],
        authenticator=by_header,
    )
    app = FastAPI()
    gateway.install(app, prefix="/agents")

    with TestClient(app, base_url="http://localhost", headers={"x-user": "ada"}) as http:
        reply = http.post("/agents/api/facts", json={})
        request_id = reply.headers["x-request-id"]
        assert reply.json() == ["ada", "rest", "http://localhost/agents", request_id]
        assert http.get("/agents/-/till").json() == ["class", "ada"]
        assert http.get("/agents/guides/lid").status_code == 200
        skills = http.get("/.well-known/agent-card.json").json()["skills"]
        tools = rpc(http, "/agents/mcp", "tools/list")["result"]["tools"]
    assert_holds(tools, [{"name": "facts", "description": "One of total's peers."}])
    assert [skill["id"] for skill in skills[:3]] == ["total", "facts", "search"]


async def test_call_everywhere_reaches_every_surface():
    async with open_shop() as gateway:
        results = await call_everywhere(gateway, "total", {"prices": [1, 2]})
        callers = await call_everywhere(gateway, "whoami", {}, key=KEY)
        missing = await call_everywhere(gateway, "getOrder", {"order_id": "Z"})

    assert isinstance(results, Results)
    assert results.same() == 3
    surfaces = ["rest", "rpc", "mcp", "a2a", "cli", "python", "program"]
    assert_holds(callers, {surface: {"surface": surface} for surface in surfaces})
    with pytest.raises(AssertionError):
        callers.same()
    with pytest.raises(NoSuchOrder):
        missing.same()


async def test_the_client_returns_types_and_raises_failures(server):
    async with Client(server.url, key=KEY) as client:
        order = await client.call(shop.get_order, order_id="A1")
        assert order == Order(id="A1", cents=900)
        assert (await client.call(shop.whoami))["surface"] == "rest"
        with pytest.raises(NoSuchOrder) as missing:
            await client.call(shop.get_order, "Z")
        assert missing.value.order_id == "Z"
        with pytest.raises(ApprovalRequired) as asked:
            await client.call(shop.refund, order, cents=5)
        approving = client.with_approval(asked.value.approval_token)
        assert await approving.call(shop.refund, order, cents=5) == "refunded 5 of A1"

    async with httpx.AsyncClient() as http, Client(server.url, http=http) as client:
        assert await client.call(shop.total, [1, 2], less=1) == 2
