"""One suite for both engines: each test gives a program in either language."""

import pytest

from fanlight.capabilities import capability


async def test_a_program_gives_its_result_logs_and_calls(both):
    assert await both(
        "const o = await tools.get_order({id: 'A2'}); console.log('got', o.id); return o",
        "o = await tools.get_order(id='A2')\nprint('got', o['id'])\nreturn o",
    ) == {
        "result": {"id": "A2", "cents": 200},
        "logs": ["got A2"],
        "toolCalls": [{"name": "get_order", "status": "ok"}],
        "truncated": False,
    }


RESULTS = {
    "no return": ("const a = 1", "a = 1", None),
    "an empty program": ("", "", None),
    "the last expression": ("const a = 2\na * 3", "a = 2\na * 3", 6),
    "a last object": ("const a = 2;\n{ a, b: 3 }", "a = 2\n{'a': a, 'b': 3}", {"a": 2, "b": 3}),
    "a fence": ("```js\nreturn 3\n```", "```python\nreturn 3\n```", 3),
    "a fence in prose": (
        "Here it is:\n```ts\nreturn 3\n```\nDone.",
        "Here it is:\n```py\nreturn 3\n```\nDone.",
        3,
    ),
    "a fence in a string": ("return `a\n\\`\\`\\`\n`", 'return """a\n```\n"""', "a\n```\n"),
    "a lone function": ("async function go() { return 5 }", "async def go():\n    return 5", 5),
    "main and a helper": (
        "const two = () => 2\nasync function main() { return two() }",
        "async def main():\n    return two()\ndef two():\n    return 2",
        2,
    ),
    "an invoked main": (
        "async function main() { return 6 }\nmain();",
        "async def main():\n    return 6\nif __name__ == '__main__':\n    asyncio.run(main())",
        6,
    ),
    "any text": ("return 'é召回🐘\\0'", "return 'é召回🐘\\0'", "é召回🐘\0"),
    "half a surrogate pair": (
        "return '\\ud83d\\\\ud83d'",
        "return '\\ud83d\\\\ud83d'",
        "\ufffd\\ud83d",
    ),
    "NaN and infinity": (
        "return [NaN, -Infinity, 'NaN']",
        "return [float('nan'), float('-inf'), 'NaN']",
        [None, None, "NaN"],
    ),
    "sets and dates": (
        "return [new Set([1]), new Date(0).toJSON().slice(0, 10)]",
        "import datetime\nreturn [{1}, datetime.date(1970, 1, 1)]",
        [[1], "1970-01-01"],
    ),
    "an instance": (
        "class P { x = 1 }; return new P()",
        "from dataclasses import dataclass\n@dataclass\nclass P:\n    x: int\nreturn P(1)",
        {"x": 1},
    ),
    "a call returned without await": (
        "return tools.echo({value: 1})",
        "return tools.echo(value=1)",
        1,
    ),
    "overlapping sleeps": (
        "const out = []\n"
        "const nap = n => new Promise(r => setTimeout(r, n)).then(() => out.push(n))\n"
        "await Promise.all([nap(30), nap(1)])\n"
        "return out",
        "out = []\nasync def nap(n):\n    await asyncio.sleep(n / 1000)\n    out.append(n)\n"
        "await asyncio.gather(nap(30), nap(1))\nreturn out",
        [1, 30],
    ),
    "a grouped tool by each name": (
        "const id = 'A1'\n"
        "return [await tools.depot.getOrder({id}), await depot.getOrder({id}),\n"
        "  await tools.depot_getOrder({id})].map(o => o.cents)",
        "calls = [tools.depot.getOrder(id='A1'), depot.getOrder(id='A1'),\n"
        "  tools.depot_getOrder(id='A1')]\nreturn [(await c)['cents'] for c in calls]",
        [100, 100, 100],
    ),
    "an alias": (
        "return (await depot['get-order']({id: 'A1'})).id",
        "return (await depot['get-order'](id='A1'))['id']",
        "A1",
    ),
    "a group named like a tool": (
        "return [await tools.echo({value: 1}), await tools.echo.twin({value: 2})]",
        "return [await tools.echo(value=1), await tools.echo.twin(value=2)]",
        [1, 2],
    ),
    "a name with a dash": (
        "return [await tools['say-back']({value: 1}), await tools.say_back({value: 2})]",
        "return [await tools['say-back'](value=1), await tools.say_back({'value': 2})]",
        [1, 2],
    ),
    "a name in its upstream's spelling": (
        "return (await tools['get-order']({id: 'A1'})).id",
        "return (await tools['get-order'](id='A1'))['id']",
        "A1",
    ),
    "listing the tools": (
        "return [Object.keys(tools.depot), 'echo' in tools, 'ledger' in tools]",
        "return [list(tools.depot), 'echo' in tools, hasattr(tools, 'ledger')]",
        [["getOrder"], True, False],
    ),
    "searchTools": (
        "return (await tools.searchTools({query: 'write a note'})).tools[0].name",
        "return (await tools.searchTools(query='write a note'))['tools'][0]['name']",
        "note",
    ),
    "a caught failure": (
        "try { await tools.get_order({id: 'x'}) }\n"
        "catch (e) { return [e._tag, e.order_id, e.message] }",
        "try:\n    await tools.get_order(id='x')\n"
        "except ToolError as e:\n    return [e._tag, getattr(e, 'order_id', None), e.message]",
        ["NoSuchOrder", "x", "No order has that id."],
    ),
    "failures side by side": (
        "const all = await Promise.allSettled(['x', 'y'].map(id => tools.get_order({id})))\n"
        "return all.map(r => r.reason.order_id)",
        "calls = [tools.get_order(id=i) for i in 'xy']\n"
        "return [e.order_id for e in await asyncio.gather(*calls, return_exceptions=True)]",
        ["x", "y"],
    ),
    "no approval from inside": (
        "return tools.refund().catch(e => e._tag)",
        "try:\n    await tools.refund()\nexcept Exception as e:\n    return e._tag",
        "ApprovalDenied",
    ),
    "the outer caller": ("return tools.whoami()", "return tools.whoami()", ["ann", "program"]),
    "a hundred calls": (
        "let n = 0; for (let i = 0; i < 100; i++) n += await tools.echo({value: i}); return n",
        "n = 0\nfor i in range(100):\n    n += await tools.echo(value=i)\nreturn n",
        4950,
    ),
    "a large reply": (
        "return (await tools.echo({value: 'é'.repeat(4e5)})).length",
        "return len(await tools.echo(value='é' * 400000))",
        400_000,
    ),
    "built-in names overwritten": (
        "JSON.stringify = JSON.parse = Promise = null; return await tools.echo({value: 1})",
        "json = list = type = str = None\nreturn await tools.echo(value=1)",
        1,
    ),
}


@pytest.mark.parametrize(("js", "py", "result"), RESULTS.values(), ids=RESULTS)
async def test_result(both, js, py, result):
    output = await both(js, py)
    assert output.get("result", output) == result


async def test_calls_overlap_eight_at_a_time(both, shop):
    await both(
        "await Promise.all(Array.from({length: 30}, () => tools.hold({until: 8})))",
        "await asyncio.gather(*[tools.hold(until=8) for _ in range(30)])",
    )
    assert shop.most_inside == 8


async def test_calls_that_nothing_awaits_are_made_and_reported(both, shop):
    output = await both(
        "[1].forEach(async () => tools.note({text: await tools.echo({value: 'a'})})); return 1",
        "async def later():\n    await tools.note(text=await tools.echo(value='a'))\n"
        "asyncio.create_task(later())\nreturn 1",
    )
    assert (output["result"], shop.notes) == (1, ["a"])
    assert [call["status"] for call in output["toolCalls"]] == ["ok", "ok"]

    output = await both("tools.get_order({id: 'x'}); return 1", "tools.get_order(id='x')\nreturn 1")
    assert output["logs"] == [
        "Warning: a call to get_order was not awaited. "
        "It failed with NoSuchOrder: No order has that id."
    ]


async def test_a_program_can_read_the_interfaces(both):
    start = "return [__getToolInterface('depot.getOrder'), __getToolInterface('ledger'), "
    output = await both(
        start + "__interfaces.includes('tools.echo(')]", start + "'tools.echo(' in __interfaces]"
    )
    assert output["result"] == [
        "/** Fetch one order. Throws NoSuchOrder. */\n"
        "tools.depot.getOrder(input: { /** Such as A1. */ id: string }): "
        "Promise<{ id: string; cents: number }>",
        None,
        True,
    ]


async def test_a_key_holder_reaches_private_tools(both):
    output = await both("return tools.ledger()", "return tools.ledger()", authenticated=True)
    assert output["result"] == 42


@pytest.mark.parametrize("size", [3, 99, 10**6])
async def test_logs_are_cut_at_the_limit(both, size):
    lines = 70_000 // (size + 1) + 1
    output = await both(
        f"const s = 'x'.repeat({size}); for (let i = 0; i < {lines}; i++) console.log(s)",
        f"s = 'x' * {size}\nfor i in range({lines}):\n    print(s)",
    )
    assert output["truncated"] is True
    assert sum(len(entry) + 1 for entry in output["logs"]) in (65536, 65537)


async def test_nothing_carries_over(both):
    draws = set()
    for _ in range(5):  # More runs than workers.
        output = await both(
            "const seen = typeof z + typeof {}.p; z = Object.prototype.p = 1\n"
            "return [seen == 'undefinedundefined', Math.random()]",
            "import random\ntry:\n    clean = not z\nexcept NameError:\n    clean = True\n"
            "z = 1\nreturn [clean, random.random()]",
        )
        assert output["result"][0] is True
        draws.add(output["result"][1])
    assert len(draws) == 5


async def test_code_over_the_limit_is_too_large(both):
    assert (await both("é" * 40_000, "é" * 40_000))["_tag"] == "TooLarge"


async def test_inner_calls_count_against_their_own_limit_only(new_gateway, run_on, language):
    @capability(read_only=True, limit="2/minute")
    async def scarce() -> None: ...

    async with new_gateway(scarce, no_rate_limits=False) as gateway:
        fault = await run_on(
            gateway, "await tools.echo()\n" * 9 + "await tools.scarce()\n" * 3, language
        )
    assert [call.get("error") for call in fault["toolCalls"]] == [None] * 11 + ["RateLimited"]
