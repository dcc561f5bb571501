# ruff: noqa: E501 (one program a line)
"""Adapting a program to its engine never changes what it means."""

import json
import subprocess
from random import Random

import pytest

from support.programs import program

from .js_programs import random_program

COMPLETION_VALUES = """
const programs = JSON.parse(require("fs").readFileSync(0, "utf8"));
const values = programs.map((code) => {
  try { return [require("vm").runInNewContext(code)] } catch { return null }
});
console.log(JSON.stringify(values));
"""


async def test_random_javascript_has_the_value_that_node_gives_it(run):
    random = Random(1)
    programs = [random_program(random) for _ in range(160)]
    command = [program("node"), "-e", COMPLETION_VALUES]
    values = json.loads(subprocess.check_output(command, input=json.dumps(programs).encode()))
    valid = {code: value[0] for code, value in zip(programs, values, strict=True) if value}
    assert len(valid) > 50
    for code, value in valid.items():
        output = await run(code)
        assert output.get("result", output) == value, code


async def test_random_python_keeps_the_text_of_its_strings(run):
    random = Random(1)
    pieces = ["f", '"', "'", "{", "}", "#", "\\", "\n", "  \n", "```\n", "~~~\n", """f"{d["k"]}" """]  # fmt: skip
    for _ in range(25):
        texts = ["".join(random.choices(pieces, k=8)) for _ in range(6)]
        escaped = (text.replace("\\", "\\\\").replace("'", "\\'") for text in texts)
        literals = [*map(repr, texts), *(f"'''{text}'''" for text in escaped)]
        code = f"""  # it's f"\nd = dict(k=7)\n[{", ".join(literals)}, f"{{d["k"]}}", d.k]"""
        output = await run(code, "python")
        assert output.get("result", output) == [*texts, *texts, "7", 7], code


JAVASCRIPT = [
    "const s = 'a';\nif (s) /[(]/.test(s);\n3 + 4",
    "1, 7",
    "let n = 6\nn++ + 1",
    "const type = 6\ntype + 1",
    "function main() {\nreturn '{'.length + 6 }",
    "let n = 0\ndo n++; while (n < 7)\nn",
    "let n\n[7][0]",
    "let n = 0; function* more() { yield n += 7 }\nreturn [...more()][0]",
    "(await tools.echo({ value:\n`\n~~~\n1\n~~~\n` })).length - 4",
    "String.raw`\n~~~\n1\n~~~\n`.length - 4",
    "8 +\n~~~0",
    "const n: number | null = 14\nn! / 2 // (",
    "let a: Array<number>\n7",
    "const a = [7] as Array<number>\na[0]",
    "const a = [7] as const\na[0]",
    "let f: () => void\n7",
    "function f(): void {}\n/[(]/.test('(') ? 7 : 0",
    "function f<T>(x: T): Promise<T> { return x }\n[f(7)][0]",
    "function f(): () => number { return () => 7 }\nf()()",
    "const f = (n: number): number => n\nf(7)",
    "const f = (n: number): number => Math.abs\n(n)\nf(7)",
    "interface P\n{ x: number }\nabstract class A<T> implements P { x = 7 }\nnew (A as any)().x",
    "type A =\n  | { a: 1 }\n  | Array<2>\n(7)",
]  # fmt: skip
PYTHON = [
    "made = []\ndef make():\n    made.append(1)\n    return {1: 2}\nsum(map(make().get, [1, 1, 1])) + len(made)",
    "import math\nint(sum(map(math.sqrt, [9, 16])))",
    "class Quiet:\n    async def __aenter__(self): pass\n    async def __aexit__(self, kind, error, trace): return kind is KeyError\nasync with Quiet():\n    {}['k']\n7",
]  # fmt: skip


@pytest.mark.parametrize(
    ("language", "code"), [*(("js", c) for c in JAVASCRIPT), *(("py", c) for c in PYTHON)]
)
async def test_an_ambiguous_program_is_read_as_its_language_reads_it(run, language, code):
    output = await run(code, language)
    assert output.get("result", output) == 7


async def test_a_function_that_the_first_word_calls_is_not_called_again(run, shop):
    await run("main()\nasync function main() { await tools.note({ text: 'once' }) }")
    assert shop.notes == ["once"]


async def test_an_error_passes_through_async_with(run):
    fault = await run("async with asyncio.Lock():\n    1 / 0", "python")
    assert fault["message"] == "ZeroDivisionError: division by zero"
