"""A write that a program has started runs to its end, and one that it has not never starts."""

import asyncio
import os
import signal
from dataclasses import dataclass, field

import pytest

from fanlight.capabilities import capability, inject
from fanlight.gateway import Gateway, Settings
from support.servers import serve_app
from support.waiting import eventually, wait_until

from .outside import children, posting


@dataclass
class Books:
    entries: list = field(default_factory=list)
    is_open: bool = True
    may_finish: bool = False


async def _move(*, books: Books = inject()) -> None:
    """Move money, in two steps."""
    books.entries.append("debited")
    await eventually(lambda: books.may_finish)
    books.entries.append("credited" if books.is_open else "too late")


@capability(read_only=True)
async def watch(*, books: Books = inject()) -> None:
    """Let the transfers finish once this call is cancelled, which marks the program's end."""
    books.entries.append("watching")
    try:
        await asyncio.Event().wait()
    finally:
        books.may_finish = True


@capability(read_only=True)
async def ready(*, books: Books = inject()) -> None:
    """Wait until `watch` has started."""
    await eventually(lambda: "watching" in books.entries)


def bank(books, approver=None, **settings):
    def open_books():
        yield books
        books.is_open = False

    return Gateway(
        "bank",
        capabilities=[
            *(watch, ready),
            capability(name="transfer", sandbox=True)(_move),
            capability(name="draft", sandbox=True, interruptible=True)(_move),
            capability(name="wire", sandbox=True, timeout=60)(_move),
            capability(name="refund", sandbox=True, approval="Refund?")(_move),
        ],
        services={Books: open_books},
        approver=approver,
        settings=Settings(no_rate_limits=True, **settings),
    )


def statuses(output):
    return [call["status"] for call in output["toolCalls"]]


@pytest.fixture(scope="module")
def _books():
    return Books()


@pytest.fixture
def books(_books):
    vars(_books).update(vars(Books()))
    return _books


@pytest.fixture(scope="module")
async def gateway(_books):
    async with bank(_books, program_cpu_seconds=0.3, program_concurrent_calls=3) as gateway:
        yield gateway


START = "tools.transfer()\ntools.watch()\nawait tools.ready()\n"
WHOLE = ["debited", "watching", "credited"]
ENDS = {
    "another call fails": ("await tools.nope()", "await tools.nope()", "UnknownTool"),
    "it throws": ("throw 1", "1 / 0", "ExecutionFailure"),
    "it spins": ("for (;;);", "while True: pass", "TimeoutExceeded"),
    "it hoards": ("new Uint8Array(1e9)", "'x' * 10**9", "MemoryExceeded"),
}


@pytest.mark.parametrize(("js", "py", "kind"), ENDS.values(), ids=ENDS)
async def test_a_write_outlives_a_program_that_fails(both, books, js, py, kind):
    fault = await both(START + js, START + py)
    assert (fault["kind"], statuses(fault)[:3]) == (kind, ["ok", "cancelled", "ok"])
    assert books.entries == WHOLE


async def test_a_write_is_made_even_if_the_next_line_throws(both, books):
    books.may_finish = True
    fault = await both("tools.transfer(); throw 1", "tools.transfer()\n1 / 0")
    assert (statuses(fault), books.entries) == (["ok"], ["debited", "credited"])


async def test_an_interruptible_write_is_cancelled(both, books):
    start = START.replace("transfer", "draft")
    fault = await both(start + "throw 1", start + "1 / 0")
    assert statuses(fault) == ["cancelled", "cancelled", "ok"]
    assert books.entries == ["debited", "watching"]


async def test_a_write_that_waits_for_a_place_never_starts(both, books):
    start = START + "tools.transfer()\n" * 3
    fault = await both(start + "throw 1", start + "1 / 0")
    assert statuses(fault) == ["ok", "cancelled", "ok", "ok", "cancelled", "cancelled"]
    assert books.entries == ["debited", "watching", "debited", "credited", "credited"]


async def test_a_write_that_waits_for_approval_never_starts(run_on, books):
    async def approver(request):
        return await eventually(lambda: books.may_finish)

    async with bank(books, approver) as gateway:
        fault = await run_on(gateway, START.replace("transfer", "refund") + "throw 1")
    assert (statuses(fault)[0], books.entries) == ("cancelled", ["watching"])


async def test_a_write_outlives_the_wall_time(run_on, books):
    async with bank(books, program_wall_seconds=1) as gateway:
        output = await run_on(gateway, START + "return 1")
    assert (output["result"], statuses(output)) == (1, ["ok", "cancelled", "ok"])
    assert books.entries == WHOLE


async def test_a_write_that_outlasts_the_answer_is_reported_as_running(run_on, books):
    async with bank(books, handler_seconds=0.05) as gateway:
        fault = await run_on(gateway, "tools.wire(); throw 1")
        books.may_finish = True
    assert (statuses(fault), books.entries) == (["running"], ["debited", "credited"])


async def test_a_write_outlives_its_worker(run_on, books):
    before = children()
    async with bank(books) as gateway:
        running = asyncio.create_task(run_on(gateway, START))
        await eventually(lambda: "watching" in books.entries)
        for pid in children() - before:
            os.kill(pid, signal.SIGKILL)
        fault = await running
    assert (fault["kind"], statuses(fault)[0], books.entries) == ("ExecutionFailure", "ok", WHOLE)


async def test_a_gateway_that_closes_keeps_its_services_open_for_a_write(run_on, books):
    async with bank(books) as gateway:
        running = asyncio.create_task(run_on(gateway, START))
        await eventually(lambda: "watching" in books.entries)
    assert books.entries == WHOLE
    assert statuses(await running)[0] == "ok"


def test_a_write_outlives_its_client(books):
    with serve_app(bank(books)) as url:
        with posting(url, START):
            wait_until(lambda: "watching" in books.entries)
        wait_until(lambda: books.entries == WHOLE, 8)
