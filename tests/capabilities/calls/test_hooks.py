import pytest

from fanlight.capabilities import (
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


async def wrong_type(call, proceed):
    return "hunter2"


async def crash(call, proceed):
    raise KeyError("hunter2")


async def rename(call, proceed):
    call.name = "secret"
    return await proceed(call)


@pytest.mark.parametrize(
    ("hook", "logged"),
    [(wrong_type, "valid integer"), (crash, "hunter2"), (rename, "cannot rename")],
)
async def test_a_hooks_mistake_is_logged_and_kept_from_the_caller(hook, logged, caplog):
    async with hooked(hook) as gateway:
        with pytest.raises(InternalError):
            await gateway.call("double", {"number": 1})
    assert logged in caplog.text


def test_a_function_with_other_parameters_is_refused_as_a_hook():
    with pytest.raises(DefinitionError, match=r"async def hook\(call, proceed\)"):
        hooked(lambda call: None)
