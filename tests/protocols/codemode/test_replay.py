"""Generated programs give the same result and writes whether or not they are paused.

Two runs share a seed, but cannot share a clock. So a program writes each reading out through a
tool, which echoes it, and reports whether its own copy still agrees after every replay.
"""

import asyncio
import random
from collections import Counter
from contextvars import ContextVar
from functools import partial
from textwrap import indent

import pytest

from fanlight.capabilities import ApprovalRequired, Caller, capability, confirm_with_caller
from fanlight.gateway import Gateway, Settings
from fanlight.protocols.codemode.sandbox import service
from fanlight.protocols.codemode.sandbox.journal import Journal

WRITES = ContextVar("writes")
UNASKED = Caller("unasked")


@capability(sandbox=True)
async def write(value: int, delay: float = 0) -> int:
    WRITES.get().append(("write", value))
    await asyncio.sleep(delay)
    return value


@capability(sandbox=True, approval="Pay {value}?")
async def pay(value: int) -> int:
    WRITES.get().append(("pay", value))
    return value + 1


@capability(read_only=True)
async def echo(value: object) -> object:
    return value


@capability(read_only=True)
async def toss() -> float:
    """Take a time that differs from run to run, so that a race has no fixed winner."""
    await asyncio.sleep(delay := random.random() / 200)
    return delay


def is_allowed(value):
    return value % 3 != 0


async def approver(request):
    if request.caller == UNASKED:
        return is_allowed(request.input["value"])
    return await confirm_with_caller(request)


JAVASCRIPT = {
    "start": """let n = 1; const out = [], kept = [];
        const pay = (value) => tools.pay({value}).catch((e) => e._tag.length);
        const keep = async (value) => kept.push([value, await tools.echo({value})]);
        const sleep = (ms) => new Promise((done) => setTimeout(done, ms, -1));
        const hash = async () => Buffer.from(await crypto.subtle.digest("SHA-1", Buffer.of(n)))[0];
        """,
    "end": "return [n, out, kept.every(([a, b]) => JSON.stringify(a) === JSON.stringify(b))]",
    "loop": "for (const _ of [1, 2]) {{\n{}\n}}",
    "branch": "if (Math.random() < 0.5) {{\n{}\n}} else {{\n{}\n}}",
    "steps": [
        "n += await tools.write({value: n});",
        "n += await pay(n);",
        "n += await pay(Math.floor(Math.random() * 1000));",
        "out.push(await Promise.all([pay(n), tools.write({value: n, delay: 0.005}), pay(n + 1)]));",
        "out.push(await Promise.all([1, 2].map(async (k) => pay(await tools.write({value: k})))));",
        "out.push(await Promise.race([pay(n), sleep(5000)]));",
        "out.push(await Promise.race([tools.write({value: 0, delay: 0.25}), pay(n)]));",
        "await keep(await Promise.race([tools.toss(), tools.toss(), sleep(3)]));",
        "await keep([Date.now(), new Date().toISOString(), Date(), performance.now()]);",
        "await sleep(2); out.push(Math.random());",
        "await keep(new Date().toLocaleString('sv-SE', {timeZone: 'Asia/Kolkata'}));",
        "n += await Promise.race([hash(), tools.write({value: n}), sleep(0)]);",
    ],
}
PYTHON = {
    "start": """import datetime, random, time
n, out, kept = 1, [], []
async def pay(value):
    try:
        return await tools.pay(value=value)
    except ToolError as e:
        return len(e._tag)
async def chain(k):
    return await pay(await tools.write(value=k))
async def keep(value):
    kept.append([value, await tools.echo(value=value)])
async def race(*calls):
    return await asyncio.as_completed(calls)[0]""",
    "end": "return [n, out, all([a == b for a, b in kept])]",
    "loop": "for _ in range(2):\n{}",
    "branch": "if random.random() < 0.5:\n{}\nelse:\n{}",
    "steps": [
        "n += await tools.write(value=n)",
        "n += await pay(n)",
        "n += await pay(random.randrange(1000))",
        "out.append(await asyncio.gather(pay(n), tools.write(value=n, delay=0.005), pay(n + 1)))",
        "out.append(await asyncio.gather(chain(1), chain(2)))",
        "out.append(await asyncio.wait_for(pay(n), 5))",
        "out.append(await race(tools.write(value=0, delay=0.25), pay(n)))",
        "await keep(await race(tools.toss(), tools.toss(), asyncio.sleep(0.003)))",
        "await keep([time.time(), time.monotonic(), str(datetime.datetime.now())])",
        "time.sleep(0.002); random.seed(); out.append([random.random(), random.Random().random()])",
    ],
}


def generate(grammar, choose):
    def block(depth):
        lines = []
        for _ in range(choose.randint(1, 2) if depth else 5):
            form = choose.choice(["loop", "branch", *[""] * (4 if depth < 2 else 1000)])
            inner = (indent(block(depth + 1), "    ") for _ in range(2))
            lines.append(grammar[form].format(*inner) if form else choose.choice(grammar["steps"]))
        return "\n".join(lines)

    return "\n".join([grammar["start"], block(0), grammar["steps"][1], grammar["end"]])


@pytest.fixture(scope="module")
async def gateway():
    settings = Settings(no_rate_limits=True, program_cpu_seconds=5, program_tool_calls=1000)
    tools = [write, pay, echo, toss]
    async with Gateway(capabilities=tools, approver=approver, settings=settings) as gateway:
        yield gateway


async def run(gateway, request, caller):
    WRITES.set(writes := [])
    token, pauses = None, 0
    while True:
        try:
            output = await gateway.call("execute", request, caller=caller, approval_token=token)
            return output["result"], Counter(writes), pauses
        except ApprovalRequired as asked:
            answer = "" if is_allowed(int(asked.prompt[4:-1])) else "no:"
            token, pauses = answer + asked.approval_token, pauses + 1


@pytest.mark.parametrize("seed", range(8))
async def test_pausing_changes_neither_the_result_nor_the_writes(
    gateway, language, seed, monkeypatch
):
    seeded = partial(Journal, seed=f"{seed + 1:08x}" * 4)
    seeded.load = Journal.load
    monkeypatch.setattr(service, "Journal", seeded)
    code = generate(PYTHON if language == "python" else JAVASCRIPT, random.Random(seed))
    request = {"code": code, "language": language, "pause": True}
    runs = run(gateway, request, UNASKED), run(gateway, request, Caller("asked"))
    (*unpaused, never), (*paused, pauses) = await asyncio.gather(*runs)
    assert paused == unpaused, code
    assert (never, pauses > 0, paused[0][-1]) == (0, True, True)
