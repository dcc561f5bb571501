# ruff: noqa: E501 (one program a line)
import json
import subprocess

import pytest

from support.programs import node

SHAPES = [
    "const a: number = 7; return a",
    "return [...new Set<number>([7])][0]",
    "interface P { x: number }\nenum E { A = 7 }\nconst p = { x: E.A } satisfies P; return p!.x",
    "import type { X } from 'x'\ndeclare const tools: any\nreturn await tools.echo({value: 7}) as X",
    "async () => { return 7 }",
    "async (): Promise<number> => 7;",
    "// Sum it up.\nasync ({ tools }) => tools.echo({ value: 7 }) // done",
    "async (t) => t.echo({ value: 7 })",
    "async function () { return 7 }",
    "async () => {\nreturn 7 }",
    "async function main(): Promise<{ n: number } | number> {\n  return 7\n}",
    "function f(): { n: number } { return { n: 7 } }\nf().n",
    "type N = Array<number>\nconst main = async (): Promise<number> => 7",
    "const LIMIT = 7\nconst run = async function () { return LIMIT }",
    "(async () => { return 7 })()",
    ";(async function () { return 7 })();",
    "const n = 7;\nawait (async () => n)();",
    "async function main() { return 7 }\nmain().catch(console.error)",
    "async function main() { return 7 }\nawait main()",
    "export default async () => 7",
    "export default async function main() { return n() }\nfunction n() { return 7 }",
    "export default async function () { return 7 }",
    "const go = () => 7\nexport default go;",
    "export default 7",
    "export async function main() {\nreturn 7\n}\nexport {}",
    "export const n = 7\nreturn n",
    "module.exports = async () => 7",
    "#!/usr/bin/env node\nreturn 7",
    "\ufeff```TypeScript\r\nreturn 7\r\n```\r\n",
    "```js\nreturn 7```",
    "```\nreturn 7",
    "`return 7`",
    "n = 0\nfor (x of [3, 4])\n  n += x\nn",
    "const r = /[)'`]/; const t = `}${`${7}`}(`; // ) export\n+t[1]",
    "const a = 1, b = 2; return a < b && b > (1) ? 7 : 0",
    "const type = { n: 7 }\ntype.n",
    "let n = 0; await new Promise(done => { const t = setInterval(() => { if (++n == 7) done(clearInterval(t)) }) }); return n",
    "const slow = new Promise(r => setTimeout(r, 6e4)); return Promise.race([slow, tools.echo({value: 7})])",
    "let n = 0; for (let i = 0; i < 1.1e5; i++) await null; return 7",
    "function sum(_, n = 7) { return n && 1 + sum(_, n - 1) }",
    "const { echo } = tools; return echo.call(null, { value: 7 })",
]  # fmt: skip


@pytest.mark.parametrize("code", SHAPES)
async def test_what_models_send_runs(run, code):
    output = await run(code)
    assert output.get("result", output) == 7


@pytest.mark.parametrize(
    "code",
    [
        "let n = 0\nn = 7",
        "for (const n of [1, 2])\n  console.log(n)",
        "await tools.echo()\nfunction unused() { throw 1 }",
        "if (false) throw 1\nelse\n  7",
        "let n;\n{ n = 7; console.log(n) }",
    ],
)
async def test_a_statement_is_not_a_result(run, code):
    assert (await run(code))["result"] is None


@pytest.mark.parametrize(
    ("code", "kind", "line"),
    [
        ("const a: number = 1\n\nconst b = ;\nreturn a", "ParseError", 3),
        ("const a: number = 1\n\n\nlet a\nreturn a", "ParseError", 4),
        ("if (1) {\n  f(\n", "ParseError", 2),
        ("\nimport fs from 'fs'\nreturn 1", "ParseError", 2),
        ("interface A {\n  x: 1\n}\n\nconst a: A = { x: 1, y: 2 }\nthrow new TypeError('x')", "ExecutionFailure", 6),
        ("const a: any = {}\n\n\nawait tools.get_order({ id: 'x' })", "ToolFailure", 4),
        ("const a = Object({})\n\nreturn a.b.c", "ExecutionFailure", 3),
        ("const a = Object({c: {}})\na.c.c\nreturn a.b.c", "ExecutionFailure", None),
        ("const x = 1; x++\nJSON.stringify(x)", "ExecutionFailure", None),
        ("const a = {}\n\na.f()", "ExecutionFailure", 3),
        ("\n\nJSON.parse('{')", "ExecutionFailure", 3),
        ("\nnew URL('nope')", "ExecutionFailure", 2),
        ("class E extends Error {\n  constructor() { super('x') }\n}\nthrow new E()", "ExecutionFailure", 4),
        ("setTimeout(() => {\n  throw new Error('late')\n})", "ExecutionFailure", 2),
        ("enum E { A }\n\nthrow new Error(E[0])", "ExecutionFailure", 3),
        ("".join(f"const v{n}: number = {n}\n" for n in range(1500)) + "throw Error()", "ExecutionFailure", 1501),
        ("throw null", "ExecutionFailure", None),
        ("throw new Proxy({}, { getPrototypeOf() { throw 1 } })", "ExecutionFailure", None),
        ("const m = new Map(); m.set('m', m); return m", "InvalidDataValue", None),
        ("const a = {}; a.a = a\nawait tools.echo(a)", "InvalidDataValue", 2),
        ("return " + "[" * 20_000, "ExecutionFailure", None),
    ],
    ids=lambda value: str(value)[:40],
)  # fmt: skip
async def test_an_error_has_its_true_line_or_none(run, code, kind, line):
    fault = await run(code)
    assert (fault.get("kind", fault), fault.get("line")) == (kind, line)


async def test_an_import_on_the_first_line_is_told_that_there_are_no_packages(run):
    fault = await run("import { tools } from './tools'\nreturn 1")
    assert (fault["kind"], fault["line"]) == ("ParseError", 1)
    assert fault["message"].startswith("There is no network, file, environment or package")


async def test_the_console_shows_any_value(run):
    output = await run(
        "const loop = { n: 1n }; loop.self = loop\n"
        "console.log('a', { b: 1 }, undefined, null, Symbol('s'), new Map([[1, 2]]))\n"
        "console.error(new RangeError('far'), loop)\n"
        "console.info('%s has %d', 'it', 2, '\\ud800')\n"
        "setTimeout(() => console.log('late'), 1)"
    )
    assert output["logs"] == [
        'a {"b":1} undefined null Symbol(s) {"1":2}',
        'RangeError: far {"n":"1","self":"[Circular]"}',
        "it has 2 \ufffd",
        "late",
    ]


WEB_APIS = r"""
const out = [];
const attempt = (f) => { try { out.push(f()) } catch (e) { out.push(e.name) } };
const parts = (u) => [u.href, u.origin, u.host, u.pathname, u.search, u.hash, [...u.searchParams]];
for (const text of ["", "?q=é+%zz&a&=b", "#a b", "../../x/./y/..", "//other.example", "/a b/%2e%2e/ü",
  "HTTP://U:p@Docs.EXAMPLE:80/a\\b", "https:x", "http:x", "mailto:a@b.example?s=1", "file:///a/../b",
  "docs://lore/cartridges", "http://[::1]:8080/", "http://", "http://a:99999", "http://a b", " x\n"]) {
  attempt(() => parts(new URL(text)));
  attempt(() => parts(new URL(text, "https://docs.example/a/b?c=1#d")));
}
const u = new URL("https://docs.example/?b=1&a=2&b=3");
for (const change of [() => u.searchParams.set("b", "x y&'"), () => u.searchParams.sort(),
  () => u.pathname = "p?q", () => u.port = 443, () => u.host = "h.example:1", () => u.hash = "#h",
  () => u.search = "z=1", () => u.searchParams.delete("z"), () => u.protocol = "http"]) {
  attempt(() => (change(), parts(u)));
}
attempt(() => String(new URLSearchParams({ a: 1, "é": "~*" })));
attempt(() => [...new TextEncoder().encode("é🐘\ud800")]);
const broken = new Uint8Array([239, 187, 191, 97, 240, 159, 144, 255, 195, 169, 237, 160, 128]);
attempt(() => new TextDecoder().decode(broken));
attempt(() => new TextDecoder("utf-8", { fatal: true }).decode(broken));
attempt(() => [btoa("é"), atob("6Q==")]);
attempt(() => btoa("🐘"));
attempt(() => structuredClone(() => 1));
const a = { d: new Date(5), m: new Map([[1, [2]]]), b: new Uint8Array([3]) }; a.a = a;
const b = structuredClone(a);
out.push([b !== a, b.a === b, +b.d, b.m.get(1), b.m.get(1) === a.m.get(1), b.b[0]]);
return out;
"""


async def test_the_web_apis_agree_with_node(run):
    script = f"console.log(JSON.stringify((() => {{{WEB_APIS}}})()))"
    expected = json.loads(subprocess.check_output([node(), "-e", script]))
    assert (await run(WEB_APIS))["result"] == expected
