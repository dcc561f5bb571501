"""Monty evaluates a generator expression whole. These forms of one stop where CPython would."""

import ast
from typing import cast


def searching(function: str, generator: ast.GeneratorExp) -> ast.expr:
    """Rewrite a generator for `next`, `any` or `all`, so that it stops at the deciding item.

    It is still a comprehension, so `await` and `:=` work in it as they did.
    """
    first, *inner = loops = generator.generators
    search = ast.comprehension(_name("_search"), ast.List([_call("Search", first.iter)]), [], 0)
    first.iter = _name("_search")
    for loop in inner:
        loop.iter = _call("Search", loop.iter, _name("_search"))
    item = generator.elt
    if function != "next":
        loops[-1].ifs.append(item if function == "any" else ast.UnaryOp(ast.Not(), item))
        item = ast.Constant(function == "any")
    loops[-1].ifs.append(_parsed("_search.stop()"))
    return _call("iterator", ast.ListComp(item, [search, *loops]))


def lazy(generator: ast.GeneratorExp) -> ast.expr | None:
    """Rewrite a generator to give an item at a time, or return None if no lambda can hold it."""
    if any(isinstance(node, ast.Await | ast.NamedExpr) for node in ast.walk(generator)):
        return None
    first = generator.generators[0]
    source, first.iter = first.iter, _parsed("[_item]")
    function = cast(ast.Lambda, _parsed("lambda _item: None"))
    function.body = ast.ListComp(generator.elt, generator.generators)
    return _call("flat_map", function, source)


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(_name(f"_runtime.{function}"), list(arguments), [])


def _parsed(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body
