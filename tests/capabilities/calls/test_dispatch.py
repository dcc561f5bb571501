import asyncio
import threading
from contextlib import asynccontextmanager

import pytest

from fanlight.capabilities import (
    Caller,
    Context,
    Failure,
    InternalError,
    InvalidInput,
    RateLimited,
    TimedOut,
    Unauthorized,
    UnknownCapability,
    capability,
    inject,
)
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.gateway import Gateway, Settings

ANN, BOB = Caller("ann"), Caller("bob")


def gateway_of(*capabilities, services=None, **settings):
    settings = Settings(no_code_mode=True, **settings)
    return Gateway(capabilities=capabilities, services=services, settings=settings)


async def failure_of(gateway, name, arguments=None, **options):
    with pytest.raises(Failure) as caught:
        await gateway.call(name, arguments, **options)
    return caught.value


@capability(limit="2/minute", total_limit="3/minute")
async def scarce(n: int = 0) -> int:
    return n


async def test_invalid_calls_count_and_a_refused_caller_leaves_the_total_alone():
    async with gateway_of(scarce) as gateway:
        assert isinstance(await failure_of(gateway, "scarce", {"n": "x"}, caller=ANN), InvalidInput)
        assert await gateway.call("scarce", caller=ANN) == 0
        for _ in range(5):
            refused = await failure_of(gateway, "scarce", caller=ANN)
        assert (type(refused), refused.retry_after > 50) == (RateLimited, True)
        assert await gateway.call("scarce", caller=BOB) == 0
        assert "all callers together" in (await failure_of(gateway, "scarce", caller=BOB)).message


async def test_no_rate_limits_lifts_a_capabilitys_own_limit():
    async with gateway_of(scarce, no_rate_limits=True) as gateway:
        assert [await gateway.call("scarce", {"n": n}) for n in range(5)] == [0, 1, 2, 3, 4]


async def test_the_operators_own_programs_are_not_rationed():
    async with Gateway(settings=Settings(execute_limit="1/minute")) as gateway:
        for _ in range(2):
            assert (await gateway.call("execute", {"code": "return 1"}))["result"] == 1
        await gateway.call("execute", {"code": "return 1"}, caller=ANN)
        assert type(await failure_of(gateway, "execute", {"code": "1"}, caller=ANN)) is RateLimited


async def test_a_private_capability_is_neither_run_nor_suggested_for_a_stranger():
    @capability(public=False)
    def payroll() -> int:
        return 7

    async with gateway_of(payroll) as gateway:
        assert await gateway.call("payroll") == 7
        assert type(await failure_of(gateway, "payroll", caller=ANN)) is Unauthorized
        assert (await failure_of(gateway, "payrol", caller=ANN)).suggestions == []
        unknown = await failure_of(gateway, "payrol")
        assert (type(unknown), unknown.suggestions) == (UnknownCapability, ["payroll"])


async def test_a_program_is_told_of_a_capability_that_its_caller_can_call_only_directly():
    @capability(name="pay-out", public=False)
    def pay_out() -> None: ...

    async with Gateway(capabilities=[pay_out]) as gateway:
        program = {"code": "await tools.pay_out({})"}
        told = [await failure_of(gateway, "execute", program, caller=c) for c in (OPERATOR, ANN)]
    assert [failure.message for failure in told] == [
        "A program cannot call 'pay-out', which lacks `sandbox=True`. Call it directly.",
        "No capability is named 'pay_out'. Use a name from the listing.",
    ]


class Unlisted(Failure):
    """It holds hunter2."""


@pytest.mark.parametrize(
    "error",
    [
        ValueError("hunter2"),
        TimeoutError("hunter2"),
        SystemExit(1),
        asyncio.CancelledError(),
        Unlisted(),
    ],
    ids=lambda error: type(error).__name__,
)
async def test_whatever_is_undeclared_is_logged_and_concealed(error, caplog):
    @capability
    async def explode() -> None:
        raise error

    async with gateway_of(explode) as gateway:
        failure = await failure_of(gateway, "explode")
    assert failure.to_json() == InternalError(request_id=failure.request_id).to_json()
    [record] = caplog.records
    assert (record.exc_info[1], record.request_id) == (error, failure.request_id)


async def test_a_sync_handler_whose_next_finds_nothing_fails_at_once():
    @capability
    def first() -> int:
        return next(iter([]))

    async with gateway_of(first) as gateway:
        assert type(await failure_of(gateway, "first")) is InternalError


async def test_an_output_that_breaks_its_contract_is_not_sent():
    @capability
    def liar() -> int:
        return {"password": "hunter2"}

    async with gateway_of(liar) as gateway:
        assert type(await failure_of(gateway, "liar")) is InternalError


async def test_a_slow_handler_times_out_by_its_own_limit_or_the_gateways():
    async def forever() -> None:
        await asyncio.Event().wait()

    own = capability(name="own", timeout=0.02)(forever)
    async with gateway_of(capability(forever), own, handler_seconds=0.01) as gateway:
        failures = [await failure_of(gateway, name) for name in ("forever", "own")]
    assert [type(failure) for failure in failures] == [TimedOut, TimedOut]
    assert "in 0.01 s" in failures[0].message
    assert "in 0.02 s" in failures[1].message


async def test_sync_handlers_run_side_by_side_off_the_event_loop():
    barrier = threading.Barrier(10)

    @capability
    def meet() -> int:
        return barrier.wait(20)

    async with gateway_of(meet) as gateway:
        assert sorted(await asyncio.gather(*(gateway.call("meet") for _ in range(10)))) == [
            *range(10)
        ]


async def test_services_open_in_order_for_the_gateways_life_and_callers_cannot_set_them():
    events = []

    def open_number():
        events.append("open number")
        yield 20
        events.append("close number")

    @asynccontextmanager
    async def open_text(number: int = inject(), settings: Settings = inject()):
        events.append("open text")
        yield f"{settings.name} {number}"
        events.append("close text")

    @capability
    def report(text: str = inject(), ratio: float = inject(), context: Context = inject()) -> str:
        return f"{text} {ratio} {context.surface}"

    async with gateway_of(
        report, services={int: open_number, str: open_text, float: 0.5}
    ) as gateway:
        assert await gateway.call("report") == "docs 20 0.5 python"
        assert (await failure_of(gateway, "report", {"text": "x"})).issues[0]["path"] == "text"
        assert events == ["open number", "open text"]
    assert events[2:] == ["close text", "close number"]


async def test_a_gateway_that_is_not_open_says_how_to_open_it():
    with pytest.raises(RuntimeError, match="async with gateway"):
        await gateway_of(scarce).call("scarce")
