# ruff: noqa: E501 (one program a line)
import re
import sys
from typing import Annotated

import pytest
from pydantic import Field

from fanlight.capabilities import capability
from support.paths import ROOT

SHAPES = [
    "    x = 7\n    return x",
    "import asyncio\nasync def main():\n    return 7\nasyncio.run(main())",
    "async def main():\n    return 7\nawait main()",
    "async def main():\n    return 7\nmain()",
    "async def main(tools):\n    return await tools.echo(value=7)",
    "from tools import echo\nimport tools\nreturn await echo(value=7)",
    "from asyncio import gather as all_of\nreturn sum(await all_of(tools.echo(value=7)))",
    "t = tools\nreturn await t.echo(value=7)",
    "name = 'ec' + 'ho'\nreturn await getattr(tools, name)(value=7)",
    "order = await tools.get_order(id='A7')\nreturn order.cents // 100",
    "d = {'a': 1, 'b': 7}\ndel d['a']\nreturn sum(d.values())",
    "d = {'n': 7}\nreturn int(f\"{d[\"n\"]}\")",
    "import asyncio\nd = {'n': 7}\n[n] = await asyncio.gather(tools.echo(value=f\"{d[\"n\"]}\"), return_exceptions=True)\nreturn int(n)",
    "order = await tools.get_order(id='A7')\nreturn dict(key=order.cents)['key'] // 100",
    "return next((n for n in (1, 7, 9) if n > 1), None)",
    "iter = (n for n in (1, 3, 4))\nnext(iter)\nreturn sum(iter)",
    "return len('-'.join(str(n) for n in sorted(n for n in range(4))))",
    "return sum(await asyncio.gather(*(tools.echo(value=n) for n in (3, 4))))",
    "n = 6\ndef more():\n    nonlocal n\n    n += 1\nmore()\nreturn n",
    "def total(n=7):\n    return n and 1 + total(n - 1)",
    "counts = {7: 2, 1: 1}\nreturn max(counts, key=counts.get)",
    "return len(sorted(map(str.strip, [' Seventh ', 'a']), key=str.lower)[1])",
    "return sum(await asyncio.gather(*map(lambda n: tools.echo(value=n), [3, 4])))",
    "from typing import TypedDict\nclass Row(TypedDict):\n    n: int\nreturn Row(n=7)['n']",
    "return len(KeyError('k').__class__.__name__) - 1",
    "try:\n    return 1\nfinally:\n    return 7",
    "import time\ntime.sleep(0.001)\nreturn 7",
    "return await asyncio.wait_for(tools.echo(value=7), timeout=60)",
    "try:\n    await asyncio.wait_for(asyncio.sleep(60), 0.001)\nexcept asyncio.TimeoutError:\n    return 7",
    "return sum([await c for c in asyncio.as_completed([tools.echo(value=n) for n in (3, 4)])])",
    "async with asyncio.TaskGroup() as group:\n    task = group.create_task(tools.echo(value=7))\nreturn task.result()",
    "try:\n    await tools.get_order(id='1234567')\nexcept Exception as e:\n    return len(f'{e.order_id}')",
]  # fmt: skip


@pytest.mark.parametrize("code", SHAPES)
async def test_what_models_send_runs(run, code):
    output = await run(code, "python")
    assert output.get("result", output) == 7


async def test_a_semaphore_bounds_the_calls(run, shop):
    code = """
gate = asyncio.Semaphore(3)
async def one():
    async with gate:
        await tools.hold(until=3)
return len(await asyncio.gather(*[one() for _ in range(9)]))
"""
    assert (await run(code, "python"))["result"] == 9
    assert shop.most_inside == 3


async def test_a_keyword_argument_takes_an_underscore(new_gateway, run_on):
    @capability(read_only=True)
    async def route(start: Annotated[str, Field(alias="from")]) -> str:
        return start

    async with new_gateway(route) as gateway:
        assert (await run_on(gateway, "return await tools.route(from_='a')", "py"))["result"] == "a"


async def test_an_error_keeps_its_line_through_the_rewriting(run):
    code = "# a\n\nimport asyncio, json\nx = [\n  1,\n]\n\ndef f():\n    return x[0].real / 0\nf()"
    assert (await run(code, "python"))["line"] == 9


async def test_syntax_that_monty_lacks_is_a_parse_error(run):
    fault = await run("def f():\n    yield 1\nlist(f())", "python")
    assert (fault["kind"], fault["line"]) == ("ParseError", 2)


async def test_print_gives_one_entry_a_line(run):
    output = await run("print('a', end='')\nprint('b\\nc')\nprint('d', end='')", "python")
    assert output["logs"] == ["ab", "c", "d"]


async def test_the_documented_modules_are_the_ones_that_import(run):
    page = (ROOT / "docs" / "code-mode.md").read_text()
    documented = set(re.findall(r"`(\w+)`", page.split("### Modules")[1].split("\n\n")[1]))
    attempts = "".join(
        f"try:\n    import {name} as m\n    found.append('{name}')\nexcept ImportError:\n    pass\n"
        for name in sys.stdlib_module_names
        if not name.startswith("_")
    )
    assert set((await run(f"found = []\n{attempts}return found", "python"))["result"]) == documented


async def test_calling_the_host_directly_gains_nothing(run):
    code = "return await _runtime.host('call', 'close_shop', '{}')"
    output = await run(code, "python")
    assert output["toolCalls"] == [
        {"name": "close_shop", "status": "failed", "error": "UnknownCapability"}
    ]
    assert (await run("_runtime.host('result', '{')", "python"))["kind"] == "InvalidDataValue"


async def test_a_python_fence_chooses_the_language(run):
    assert (await run("```python\nreturn len('ab')\n```"))["result"] == 2
