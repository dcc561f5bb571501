"""The API reference that a package's TypeScript declarations give."""

import re

import pytest

from fanlight.content.sources.packages.npm_package import NpmPackage
from support.packages import npm_files
from support.paths import write_files


@pytest.fixture
def api(tmp_path):
    def read(files, **fields):
        files = {"index.d.ts": files} if isinstance(files, str | bytes) else files
        root = write_files(tmp_path, npm_files("loom", "1.0.0", files, **fields))
        return NpmPackage(root, "loom").api({}, 10_000)

    return read


def headings(text):
    return re.findall(r"(?m)^###? `([^`]*)`.* \{#", text)


def test_overloads_and_jsdoc_make_a_section(api):
    source = """
/**
 * Weave <b> a {@link Cloth}, see {@link https://example.com | this}.
 * # Care
 * @param {number} [rows=2] - How many.
 * @returns The cloth.
 * @deprecated Use knit.
 * @example
 * weave(2)
 */
export declare function weave(rows?: number): import("./a").Cloth<1>;
export declare function weave(pattern: string): void;
"""
    assert api(source).pages["index.md"].split("\n\n") == [
        "# `loom`",
        "## `weave` {#weave}",
        '```ts\nfunction weave(rows?: number): import("./a").Cloth<1>\n'
        "function weave(pattern: string): void\n```",
        "Weave \\<b> a `Cloth`, see [this](https://example.com).\n**Care**",
        ":::warning Deprecated\nUse knit.\n:::",
        "**Parameters**",
        "- `rows` (`number`, default `2`): How many.",
        "**Returns**: The cloth.",
        "**Example**",
        "```ts\nweave(2)\n```\n",
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("declare const a: 1, b: 2; interface C {}", ["a", "b", "C"]),
        ("declare const a: 1, b: 2; export { a as c };", ["c"]),
        ("export default function (a: 1): void;", ["default"]),
        ("declare class A { b(): void } export default A;", ["A", "A.b"]),
        ("declare function f(): 1; declare namespace f { let g: 1 } export = f;", ["g", "f"]),
        ("export interface A<in out T> { /** B. */ b: T; c: T; (): 1 }", ["A", "A.b", "A.call"]),
        ("export type A = { /** B. */ b: 1 } & ({ c(): 1 } | 2);", ["A", "A.b", "A.c"]),
        ("export enum A { /** B. */ B, C = 2 }", ["A", "A.B"]),
        ("type B = C; type C = 1; type D = 1; declare let a: B; export { a };", ["a", "B", "C"]),
        ("declare class B { c(): 1 } export class A extends B {} export {};", ["A", "A.c"]),
        ("export namespace A.B { let c: 1 }", ["A", "A.B", "A.B.c"]),
        ('declare module "loom" { let a: 1;\n global { let b: 1 } }', ["a", "b"]),
    ],
)
def test_each_form_of_declaration_gets_its_headings(api, source, expected):
    pages, _, gaps, _ = api(source)
    assert (headings("".join(pages.values())), gaps) == (expected, [])


def test_what_is_private_or_internal_is_left_out(api):
    source = """
/** @internal */ export declare const secret1: 1;
export declare class A { private secret2; #secret3; /** @private */ secret4(): 1; open: 1 }
export type B = { /** Hidden.
  * @hidden */ secret5: 1; open: 1 };"""
    text = api(source).pages["index.md"]
    assert ("secret" in text, text.count("open: 1")) == (False, 2)


def test_re_exports_are_followed_and_each_definition_appears_once(api):
    files = {
        "types/main.d.ts": 'export * from "./a.js"; export * as knots from "./knots";\n'
        'import { b } from "./b.mjs"; export { b as c }; export type * from "./main.js";',
        "types/a.d.ts": 'export * from "./main.js"; export let a: 1; export default 1;',
        "types/b.d.mts": "export let b: 1; export let more: 1;",
        "types/knots/index.d.ts": "export let bow: 1;",
        **{f"types/dyes/{name}.d.ts": f"export let {name}: 1;" for name in ("red", "own")},
    }
    exports = {
        "./b": {"import": "./types/b.mjs"},
        ".": {"require": "./main.cjs", "import": {"types": "./types/main.d.ts"}},
        "./dyes/*": "./types/dyes/*.js",
        "./dyes/own": None,
    }
    pages = api(files, exports=exports).pages
    assert {path: headings(text) for path, text in pages.items()} == {
        "index.md": ["knots", "c", "a"],
        "b.md": ["more"],
        "dyes/red.md": ["red"],
        "knots.md": ["knots.bow"],
    }
    assert "Described under `loom`: `b`." in pages["b.md"]


def test_an_open_fence_does_not_swallow_the_next_section(api, page_of):
    text = api("/** ```js\n * a() */ export let a: 1;\n/** <!-- B */ export let b: 1;")
    outline = page_of(text.pages["index.md"]).outline
    assert [entry.anchor for entry in outline if entry.level == 2] == ["a", "b"]


def test_what_cannot_be_read_is_named(api):
    index = 'export * from "./big"; export * from "./odd"; export { a } from "warp";'
    files = {"index.d.ts": index, "big.d.ts": " " * 10_001, "odd.d.ts": "export let b: 1;\n} ) ("}
    pages, _, gaps, _ = api(files)
    assert headings(pages["index.md"]) == ["b"]
    assert gaps == [
        "what it exports from warp is left out: that has no types here",
        "loom/big.d.ts is left out: its 10,001 bytes exceed the 10,000 limit",
        "loom/odd.d.ts cannot be parsed at line 2",
    ]


def test_an_export_is_also_headed_by_its_name_in_a_namespace(api):
    files = {
        "index.d.ts": 'export * from "./all"; export * as l from "./all";',
        "all.d.ts": "export function weave(): void;",
    }
    assert "## `weave`, `l.weave` {#weave}" in api(files).pages["index.md"]
