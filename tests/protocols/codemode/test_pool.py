"""Workers: runaways, fair shares, deaths and clean-up."""

import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from fanlight.capabilities import capability
from support.paths import write_files
from support.servers import serve, serve_app
from support.waiting import eventually, wait_until

from .outside import children, posting, processes

HOLD = "await tools.hold(); return 1"


@pytest.fixture(scope="module")
async def hasty(new_gateway):
    sizes = {"program_memory_bytes": 16 << 20, "program_result_bytes": 1000}
    async with new_gateway(program_cpu_seconds=0.1, sandbox_workers=2, **sizes) as gateway:
        yield gateway


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("js", "for (;;) { try { while (true) {} } catch {} finally { continue } }"),
        ("js", "/^(a+)+$/.test('a'.repeat(40) + 'b')"),
        ("js", "Array.prototype.indexOf.call({ length: 2 ** 40 }, 1)"),
        ("js", "for (;;) await null"),
        ("js", "for (;;) await new Promise(r => setTimeout(r))"),
        ("js", "return { toJSON() { for (;;); } }"),
        ("py", "while True:\n    try:\n        while True: pass\n    except BaseException: pass"),
        ("py", "sum(range(10**12))"),
        ("py", "while True:\n    await asyncio.sleep(0)"),
    ],
)
async def test_a_runaway_is_stopped_with_its_logs_and_the_next_run_works(
    hasty, run_on, language, code
):
    log = "print('started')" if language == "py" else "console.log('started');"
    fault = await run_on(hasty, f"{log}\n{code}", language)
    assert (fault["kind"], fault["logs"]) == ("TimeoutExceeded", ["started"])
    assert "0.1 s of CPU" in fault["message"]
    assert (await run_on(hasty, "return 1", language))["result"] == 1


@pytest.mark.parametrize(
    "code",
    [
        "const half = new Uint8Array(9e6); for (;;) [{}]",
        "const most = new Uint8Array(13e6), f = () => Promise.resolve().then(f); await f()",
    ],
    ids=["the time ends first", "a job is dropped"],
)
async def test_memory_is_the_cause_even_when_no_allocation_throws(hasty, run_on, code):
    assert (await run_on(hasty, code))["kind"] == "MemoryExceeded"


async def test_the_input_of_all_calls_together_is_bounded(hasty, run_on, language):
    given = "{text: 'x'.repeat(900)}" if language == "javascript" else "text='x' * 900"
    fault = await run_on(hasty, f"tools.whoami({given})\n" * 18, language)
    assert (fault["kind"], fault["line"]) == ("InvalidDataValue", None)
    assert "16,000 bytes" in fault["message"]
    assert (await run_on(hasty, "return 1", language))["result"] == 1


async def test_wall_time_ends_a_sleeper_and_its_calls(new_gateway, run_on, shop):
    async with new_gateway(program_wall_seconds=1.5) as gateway:
        sleeper, python, waiter, leaver = await asyncio.gather(
            run_on(gateway, "await new Promise(r => setTimeout(r, 1e6))", caller="a"),
            run_on(gateway, "await asyncio.sleep(1000)", "python", caller="b"),
            run_on(gateway, HOLD, caller="c"),
            run_on(gateway, "tools.hold(); return 1", caller="d"),
        )
        assert [fault["kind"] for fault in (sleeper, python, waiter)] == ["TimeoutExceeded"] * 3
        assert waiter["toolCalls"] == [{"name": "hold", "status": "cancelled"}]
        assert leaver["result"] == 1
        assert leaver["logs"][0].endswith("It was cancelled before it finished.")
        await eventually(lambda: shop.inside == 0)


async def test_one_caller_never_holds_every_worker_or_queue_place(new_gateway, run_on, shop):
    async with new_gateway(sandbox_workers=2, sandbox_queue=2) as gateway:

        def start(caller):
            return asyncio.create_task(run_on(gateway, HOLD, caller=caller))

        greedy = [start("ann") for _ in range(3)]
        assert (await greedy.pop())["_tag"] == "Busy"
        assert (await run_on(gateway, "return 2", caller="bob"))["result"] == 2

        others = [start("bob"), start("cy")]
        await eventually(lambda: shop.inside == 2)
        refusal = await run_on(gateway, "return 3", caller="di")
        assert (refusal["_tag"], refusal["retryAfter"]) == ("Busy", 5)

        shop.released.set()
        assert [out["result"] for out in await asyncio.gather(*greedy, *others)] == [1] * 4


async def test_cancelled_runs_give_back_their_workers_and_places(new_gateway, run_on, shop):
    async with new_gateway(sandbox_workers=2, sandbox_queue=2) as gateway:
        for _ in range(2):
            runs = [asyncio.create_task(run_on(gateway, HOLD)) for _ in range(2)]
            await eventually(lambda: shop.inside == 1)
            for task in runs:
                task.cancel()
            await eventually(lambda: shop.inside == 0)
        assert (await run_on(gateway, "return 1"))["result"] == 1


async def test_calls_that_never_wait_let_other_work_in_between(new_gateway, run_on):
    order = []

    @capability(read_only=True)
    async def instant() -> None:
        order.append("call")
        asyncio.get_running_loop().call_soon(order.append, "other")

    async with new_gateway(instant) as gateway:
        code = "await Promise.all(Array.from({length: 20}, () => tools.instant()))"
        await asyncio.gather(run_on(gateway, code), run_on(gateway, code))
    assert order == ["call", "other"] * 40


async def test_replies_do_not_pile_up_for_a_program_that_reads_none(new_gateway, run_on):
    @capability(read_only=True)
    async def large() -> str:
        return "x" * 2_000_000

    code = "for (let n = 0; n < 50; n++) tools.large(); setTimeout(() => { for (;;); })"
    async with new_gateway(large, program_cpu_seconds=0.3) as gateway:
        fault = await run_on(gateway, code)
    assert [call["status"] for call in fault["toolCalls"][25:]] == ["cancelled"] * 25


def test_a_client_that_disconnects_cancels_its_calls(new_gateway, shop):
    with serve_app(new_gateway()) as url:
        with posting(url, HOLD):
            wait_until(lambda: shop.inside == 1)
        wait_until(lambda: shop.inside == 0, 8)  # Sooner than the wall time would end it.


@pytest.mark.parametrize(
    ("blow", "seconds", "kind"),
    [(signal.SIGKILL, 60, "ExecutionFailure"), (signal.SIGSTOP, 2, "TimeoutExceeded")],
)
async def test_a_worker_that_dies_or_hangs_is_replaced(
    new_gateway, run_on, shop, blow, seconds, kind
):
    before = children()
    async with new_gateway(sandbox_workers=2, program_wall_seconds=seconds) as gateway:
        await eventually(lambda: len(children() - before) == 2)
        running = asyncio.gather(*(run_on(gateway, HOLD, caller=name) for name in "ab"))
        await eventually(lambda: shop.inside == 2)
        struck = children() - before
        for pid in struck:
            os.kill(pid, blow)
        assert [fault["kind"] for fault in await running] == [kind] * 2
        assert (await run_on(gateway, "return 1"))["result"] == 1
        await eventually(lambda: not struck & children())
    assert children() <= before


async def test_a_program_never_notices_a_worker_that_died_idle(new_gateway, run_on):
    before = children()
    async with new_gateway() as gateway:
        await run_on(gateway, "return 1")
        for pid in children() - before:
            os.kill(pid, signal.SIGKILL)
        assert (await run_on(gateway, "return 2"))["result"] == 2


async def test_a_sandbox_that_cannot_start_says_so(new_gateway, run_on, monkeypatch, caplog):
    monkeypatch.setattr(sys, "executable", "false")
    async with new_gateway() as gateway:
        assert "could not start" in (await run_on(gateway, "return 1"))["message"]
        assert "A sandbox worker could not start" in caplog.text
        monkeypatch.undo()
        assert (await run_on(gateway, "return 1"))["result"] == 1


def test_workers_get_no_secrets_and_do_not_outlive_a_killed_gateway(tmp_path):
    docs = write_files(tmp_path, {"index.md": "# Home"})
    env = {"SHOP_TOKEN": "hunter2", "FANLIGHT_PROGRAM_CPU_SECONDS": "60"}
    with serve(docs, "--public-metrics", env=env) as served:
        program = {"code": "return 1", "language": "python"}
        reply = httpx.post(f"{served.url}/api/execute", json=program, timeout=60)
        assert reply.json()["result"] == 1
        with posting(served.url, "tools.search({query: 'a'}).then(() => { for (;;); })"):
            wait_until(lambda: 'capability="search"' in httpx.get(f"{served.url}/-/metrics").text)
            workers = children(served.process.pid)
            monty = wait_until(lambda: {pid for w in workers for pid in children(w, "monty")})
            if sys.platform == "linux":
                for pid in workers:
                    assert b"hunter2" not in Path(f"/proc/{pid}/environ").read_bytes()
            served.process.kill()
            wait_until(lambda: not (workers | monty) & processes().keys(), 10)


def test_the_gateway_process_loads_neither_engine():
    script = (
        "import sys, fanlight.protocols.codemode.capabilities;"
        "print({'wasmtime', 'pydantic_monty', 'tantivy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_one_worker_is_refused_since_one_caller_would_hold_it(new_gateway):
    with pytest.raises(ValueError, match=r"(?s)sandbox_workers.*greater than or equal to 2"):
        new_gateway(sandbox_workers=1)
