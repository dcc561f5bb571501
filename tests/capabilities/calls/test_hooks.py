import json

import httpx
import pytest

from fanlight.capabilities import (
    ApprovalDenied,
    ApprovalRequired,
    Caller,
    DefinitionError,
    Failure,
    InternalError,
    InvalidInput,
    RateLimited,
    Unauthorized,
    capability,
    confirm_with_caller,
)
from fanlight.gateway import Gateway, Plugin, Settings
from fanlight.gateway.testing import call_everywhere
from support.paths import write_files
from support.servers import FANLIGHT, serve_app


class Closed(Failure, status=423):
    """The shop is closed."""


@capability(read_only=True)
def double(number: int) -> int:
    """Double a number."""
    return 2 * number


@capability(public=False, limit="1/minute")
def secret() -> int:
    """Tell the secret."""
    return 7


@capability(approval="Pay {cents}?")
def pay(cents: int) -> int:
    """Pay."""
    return cents


def hooked(*hooks, **options):
    options.setdefault("settings", Settings(no_code_mode=True))
    return Gateway(capabilities=[double, secret, pay], hooks=hooks, **options)


async def test_hooks_wrap_every_call_on_every_surface_the_gateways_outermost():
    names = set()

    async def outer(call, proceed):
        names.add(call.name)
        if call.name == "double":
            call.input["number"] += 1
        return await proceed(call)

    async def inner(call, proceed):
        if call.name != "double":
            return await proceed(call)
        call.input["number"] *= 10
        return -await proceed(call)

    gateway = hooked(outer, plugins=[Plugin(hooks=[inner])], settings=Settings())
    assert (await call_everywhere(gateway, "double", {"number": 1})).same() == -40
    assert names == {"double", "execute"}


async def test_a_hook_can_refuse_with_a_failure_of_its_own():
    async def closed(call, proceed):
        raise Closed

    results = await call_everywhere(hooked(closed), "double", {"number": 1})
    assert {failure.to_json()["_tag"] for failure in results.values()} == {"Closed"}


async def test_a_hooks_own_result_skips_neither_access_nor_limits():
    async def cached(call, proceed):
        return 8

    async with hooked(cached) as gateway:
        with pytest.raises(Unauthorized):
            await gateway.call("secret", caller=Caller("ann"))
        assert await gateway.call("secret", caller=Caller("bob", True)) == 8
        with pytest.raises(RateLimited):
            await gateway.call("secret", caller=Caller("bob", True))


async def test_the_input_that_a_hook_leaves_is_what_is_validated_and_approved():
    async def cap(call, proceed):
        call.input["cents"] = min(call.input["cents"], 100) or "none"
        return await proceed(call)

    async with hooked(cap, approver=confirm_with_caller) as gateway:
        with pytest.raises(InvalidInput):
            await gateway.call("pay", {"cents": 0})
        with pytest.raises(ApprovalRequired) as asked:
            await gateway.call("pay", {"cents": 900})
        assert (asked.value.prompt, asked.value.input) == ("Pay 100?", {"cents": 100})
        token = asked.value.approval_token
        assert await gateway.call("pay", {"cents": 900}, approval_token=token) == 100


async def test_a_confirmation_holds_only_for_the_input_that_was_shown():
    rates = [1, 100]

    async def convert(call, proceed):
        call.input["cents"] *= rates.pop(0)
        return await proceed(call)

    async with hooked(convert, approver=confirm_with_caller) as gateway:
        with pytest.raises(ApprovalRequired) as asked:
            await gateway.call("pay", {"cents": 5})
        with pytest.raises(ApprovalDenied, match="has changed since it was confirmed"):
            await gateway.call("pay", {"cents": 5}, approval_token=asked.value.approval_token)


async def test_a_hook_that_writes_first_is_not_repeated_for_a_confirmation():
    async def record(call, proceed):
        if call.name == "pay":
            await call.context.call("secret")
        return await proceed(call)

    async with hooked(record, approver=confirm_with_caller) as gateway:
        with pytest.raises(ApprovalDenied, match="cannot be repeated safely"):
            await gateway.call("pay", {"cents": 5})


async def test_what_a_hook_takes_out_of_an_upstreams_result_is_in_no_mcp_block(tmp_path):
    server = """
from fanlight.capabilities import capability
from fanlight.gateway import Gateway

@capability(read_only=True)
def who() -> dict[str, str]:
    "Say who."
    return {"name": "Ann", "card": "4111"}

gateway = Gateway(capabilities=[who])
"""
    words = [*FANLIGHT, "mcp", "--app", "crm:gateway", "--no-code-mode"]
    entry = {"command": words, "fanlight": {"public": True, "isolation": "shared"}}
    write_files(tmp_path, {"crm.py": server, "up.json": json.dumps({"mcpServers": {"crm": entry}})})

    async def redact(call, proceed):
        output = await proceed(call)
        output.pop("card")
        return output

    settings = Settings(upstreams=tmp_path / "up.json", no_code_mode=True)
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "crm_who"}}
    with serve_app(Gateway(hooks=[redact], settings=settings)) as url:
        reply = httpx.post(f"{url}/mcp", json=request, timeout=60).text
    assert ("Ann" in reply, "4111" in reply) == (True, False)


async def crash(call, proceed):
    raise KeyError("hunter2")


async def rename(call, proceed):
    call.name = "secret"
    return await proceed(call)


@pytest.mark.parametrize(
    ("hook", "logged"),
    [(crash, "hunter2"), (rename, "cannot rename")],
)
async def test_a_hooks_mistake_is_logged_and_kept_from_the_caller(hook, logged, caplog):
    async with hooked(hook) as gateway:
        with pytest.raises(InternalError):
            await gateway.call("double", {"number": 1})
    assert logged in caplog.text


def test_a_function_with_other_parameters_is_refused_as_a_hook():
    with pytest.raises(DefinitionError, match=r"async def hook\(call, proceed\)"):
        hooked(lambda call: None)
