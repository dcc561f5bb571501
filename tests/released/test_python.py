"""The Python API: every public name, argument and attribute."""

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
    RateLimited,
    TimedOut,
    Unauthorized,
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
# Each option's default, and another value.
OPTIONS = {
    "name": ("act", "other-name"),
    "read_only": (False, True),
    "idempotent": (False, True),
    "destructive": (False, True),
    "open_world": (False, True),
    "raises": ((), (NoSuchOrder,)),
    "approval": (None, "Act?"),
    "sandbox": (False, True),
    "public": (True, False),
    "timeout": (None, 1.5),
    "interruptible": (False, True),
    "describe": (None, repr),
}


def act() -> str:
    """Do a thing."""
    return "done"


@pytest.mark.parametrize("module", NAMES)
def test_public_names_are_exported(module):
    found = import_module(module)
    assert {name for name in found.__all__ if hasattr(found, name)} >= set(NAMES[module])


@pytest.mark.parametrize("option", OPTIONS)
def test_both_decorators_take_each_option(option):
    default, other = OPTIONS[option]
    assert getattr(contract(act), option) == default
    assert getattr(contract(**{option: other})(act), option) == other
    assert getattr(capability(act, **{option: other}).contract, option) == other


def test_read_only_changes_three_defaults():
    reading = contract(act, read_only=True)
    assert (reading.idempotent, reading.sandbox, reading.interruptible) == (True, True, True)


def test_a_contract_is_implemented_and_stays_a_plain_function():
    declared = contract(act)
    implemented = declared.implement(handler=act)
    assert isinstance(declared, Contract)
    assert isinstance(implemented, Capability)
    assert (implemented.name, declared.description) == ("act", "Do a thing.")
    assert implemented() == "done"


def test_mistakes_raise_their_own_errors():
    with pytest.raises(DefinitionError):
        capability(act, name="serve")
    with pytest.raises(SetupError) as raised:
        Gateway("not a name")
    assert isinstance(raised.value, ValueError)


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
    assert {field: getattr(failure, field) for field in fields} == fields
    assert (response.status_code, response.json()) == (status, failure.to_json())
    assert_holds(response.json(), {"_tag": name, "message": "Not today.", **sent})


def test_a_failure_of_your_own_has_a_message_and_a_status():
    class SoldOut(Failure):
        """None are left."""

    assert (SoldOut().message, SoldOut.http_status) == ("None are left.", 422)
    assert NoSuchOrder.from_json(NoSuchOrder(order_id="Z").to_json()).order_id == "Z"


async def test_call_takes_a_caller_and_an_approval_token():
    async with open_shop() as gateway:
        ada = Caller(id="ada", authenticated=True)
        assert await gateway.call("whoami", caller=ada) == {"caller": "ada", "surface": "python"}
        with pytest.raises(Unauthorized):
            await gateway.call("whoami", caller=Caller("bob"))
        with pytest.raises(TimedOut):
            await gateway.call("stall")
        with pytest.raises(ApprovalRequired) as asked:
            await gateway.call(name="refund", arguments=REFUND)
        token = asked.value.approval_token
        assert await gateway.call("refund", REFUND, approval_token=token) == "refunded 500 of A1"


async def test_limits_count_each_caller_and_all_together():
    outcomes = []
    async with open_shop() as gateway:
        for name in ["ada", "ada", "ada", "bob", "bob"]:
            try:
                outcomes.append(await gateway.call("reserve", caller=Caller(name)))
            except RateLimited:
                outcomes.append("limited")
    assert outcomes == ["held", "held", "limited", "held", "limited"]


async def test_an_approver_sees_the_call_and_decides():
    seen = []

    async def approve(request: ApprovalRequest) -> bool:
        seen.append((request.capability, request.prompt, request.caller.id, request.surface))
        return request.input["cents"] < request.input["order"].cents

    async with Gateway(capabilities=[shop.refund], approver=approve) as gateway:
        assert await gateway.call("refund", REFUND, caller=Caller("ada")) == "refunded 500 of A1"
        with pytest.raises(ApprovalDenied):
            await gateway.call("refund", REFUND | {"cents": 1000})
    assert seen[0] == ("refund", "Refund 500 cents?", "ada", "python")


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
        name="shop",
        capabilities=[shop.total],
        content=HANDBOOK,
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
        callers = await call_everywhere(gateway=gateway, name="whoami", arguments={}, key=KEY)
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
        approving = client.with_approval(token=asked.value.approval_token)
        assert await approving.call(shop.refund, order, cents=5) == "refunded 5 of A1"

    async with httpx.AsyncClient() as http, Client(url=server.url, http=http) as client:
        assert await client.call(shop.total, [1, 2], less=1) == 2
