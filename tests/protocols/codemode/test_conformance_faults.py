"""Both engines fail in the same ways. A case is two programs, a kind, a line and some words."""

import pytest

FAULTS = {
    "syntax": ("let a\nconst b = ;", "a = 1\nb = = 2", "ParseError", 2, "SyntaxError"),
    "syntax in a fence": ("```js\n\n)\n```", "```py\n\n)\n```", "ParseError", 3, "SyntaxError"),
    "a throw": (
        "\n\nthrow new Error('stop')",
        "\n\nraise ValueError('stop')",
        "ExecutionFailure",
        3,
        "Error: stop",
    ),
    "an undefined name": (
        "Math.abs(1)\n\nreturn nope",
        "abs(1)\n\nreturn nope",
        "ExecutionFailure",
        3,
        "not defined",
    ),
    "an unknown tool": (
        "\nawait tools.get_ordr({})",
        "\nawait tools.get_ordr()",
        "UnknownTool",
        2,
        "Did you mean 'get_order'?",
    ),
    "an unknown grouped tool": (
        "await depot.getOrdr()",
        "await depot.getOrdr()",
        "UnknownTool",
        1,
        "Did you mean 'depot_getOrder'?",
    ),
    "execute itself": (
        "await tools.execute({code: ''})",
        "await tools.execute(code='')",
        "UnknownTool",
        1,
        "'execute'",
    ),
    "a tool kept from programs": (
        "await tools.close_shop()",
        "await tools.close_shop()",
        "UnknownTool",
        1,
        "'close_shop'",
    ),
    "a private tool": (
        "await tools.ledger()",
        "await tools.ledger()",
        "UnknownTool",
        1,
        "'ledger'",
    ),
    "wrong input": (
        "await tools.get_order({id: 1})",
        "await tools.get_order(id=1)",
        "InvalidToolInput",
        1,
        "id: Input should be a valid string",
    ),
    "input that is no object": (
        "await tools.get_order('A1')",
        "await tools.get_order('A1')",
        "InvalidToolInput",
        1,
        "get_order",
    ),
    "an uncaught failure": (
        "\nawait tools.get_order({id: 'x'})",
        "\nawait tools.get_order(id='x')",
        "ToolFailure",
        2,
        "NoSuchOrder: No order has that id.",
    ),
    "a forged failure": (
        "throw Object.assign(new Error('x'), {_tag: 'NoSuchOrder'})",
        "raise ToolError('NoSuchOrder: x')",
        "ExecutionFailure",
        1,
        "x",
    ),
    "the network": ("await fetch('data:,x')", "import socket", "ExecutionFailure", 1, "no network"),
    "files": ("require('fs')", "open('notes.txt')", "ExecutionFailure", 1, "no network, file"),
    "the environment": (
        "return process.env",
        "import os; return os.environ",
        "ExecutionFailure",
        1,
        "environment",
    ),
    "a cycle": (
        "const a = []; a.push(a); return a",
        "a = []\na.append(a)\nreturn a",
        "InvalidDataValue",
        None,
        "ircular",
    ),
    "a missing await": (
        "return [tools.echo()]",
        "return [tools.echo()]",
        "InvalidDataValue",
        None,
        "await",
    ),
    "using a call before it is awaited": (
        "tools.echo().a.b",
        "tools.echo()['a']",
        "ExecutionFailure",
        1,
        "is an await missing?",
    ),
    "a result far too large": (
        "return Array(2e6).fill({a: 1})",
        "return [{'a': 1}] * 200000",
        "InvalidDataValue",
        None,
        "1,048,576 bytes",
    ),
    "a function as data": (
        "return () => 1",
        "return [lambda: 1]",
        "InvalidDataValue",
        None,
        "function",
    ),
    "a large result": (
        "return 'é'.repeat(6e5)",
        "return 'é' * 600000",
        "InvalidDataValue",
        None,
        "1,048,576 bytes",
    ),
    "a large input": (
        "tools.echo({value: 'x'.repeat(2e6)})",
        "tools.echo(value='x' * 2000000)",
        "InvalidDataValue",
        None,
        "1,048,576 bytes",
    ),
    "a deep result": (
        "let a = []; for (let i = 0; i < 64; i++) a = [a]; return a",
        "a = []\nfor i in range(64):\n    a = [a]\nreturn a",
        "InvalidDataValue",
        None,
        "64 levels",
    ),
    "too many calls": (
        "for (;;) try { await tools.echo() } catch {}",
        "while True:\n    try: await tools.echo()\n    except BaseException: pass",
        "ToolCallLimitExceeded",
        None,
        "100 tool calls",
    ),
    "a flood of calls": (
        "for (;;) tools.echo()",
        "while True:\n    tools.echo()",
        "ToolCallLimitExceeded",
        None,
        "100 tool calls",
    ),
    "growing memory": (
        "const a = []; for (;;) a.push(new Array(1e5).fill(1))",
        "a = []\nwhile True:\n    a.append([1] * 100000)",
        "MemoryExceeded",
        None,
        "64 MiB",
    ),
    "one large allocation": (
        "return new Uint8Array(1e9)",
        "return 'x' * 10**9",
        "MemoryExceeded",
        None,
        "64 MiB",
    ),
    "a doubling string": (
        "let s = 'x'; for (;;) s += s",
        "s = 'x'\nwhile True:\n    s += s",
        "MemoryExceeded",
        None,
        "64 MiB",
    ),
    "waiting for nothing": (
        "await new Promise(() => {})",
        "await asyncio.Semaphore(0).acquire()",
        "ExecutionFailure",
        None,
        "never happen",
    ),
}


@pytest.mark.parametrize(("js", "py", "kind", "line", "words"), FAULTS.values(), ids=FAULTS)
async def test_fault_and_then_a_good_run(both, js, py, kind, line, words):
    fault = await both(js, py)
    assert (fault.get("kind", fault), fault.get("line")) == (kind, line)
    assert words in fault["message"]
    assert (await both("return 1", "return 1"))["result"] == 1


async def test_only_a_program_in_the_other_language_is_told_so(both, language):
    js, py = "const order = await tools.get_order({id: 'x'})", "await tools.get_order(id='x')"
    other = "python" if language == "javascript" else "javascript"
    assert (await both(py, js))["message"].endswith(f'send it with `language: "{other}"`.')
    assert "language" not in (await both(js, py))["message"]


async def test_endless_recursion_is_a_failure_and_deep_recursion_is_not(both):
    js, py = (
        "const f = n => n && f(n - 1) + 1; return f({})",
        "f = lambda n: n and f(n - 1) + 1\nf({})",
    )
    assert (await both(js.format(900), py.format(900)))["result"] == 900
    assert (await both(js.format(-1), py.format(-1)))["kind"] == "ExecutionFailure"


async def test_a_failure_keeps_earlier_logs_and_calls_and_conceals_an_undeclared_one(both):
    fault = await both(
        "console.log('before'); await tools.echo(); await tools.crash()",
        "print('before')\nawait tools.echo()\nawait tools.crash()",
    )
    assert (fault["_tag"], fault["kind"], fault["logs"]) == (
        "ExecuteError",
        "ToolFailure",
        ["before"],
    )
    assert fault["toolCalls"] == [
        {"name": "echo", "status": "ok"},
        {"name": "crash", "status": "failed", "error": "InternalError"},
    ]
    assert "hunter2" not in str(fault)
