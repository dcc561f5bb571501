"""Rewrite what models really send into what Monty runs.

CPython only parses the text. None of it is compiled or run in this process.
"""

import ast
import re
import textwrap
import warnings
from typing import cast

from .py_generators import lazy, searching

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_NOT_IN_TYPING = ("TypedDict", "NotRequired", "Required")
_MODULES = {"asyncio": "_concurrency", "tools": "tools"}
_STAND_INS = {
    "collections.OrderedDict": "dict",
    "dataclasses.asdict": "_runtime.as_dict",
    "re.sub": "lambda *_given, **_named: _runtime.substitute_in('sub', *_given, **_named)",
    "re.subn": "lambda *_given, **_named: _runtime.substitute_in('subn', *_given, **_named)",
}
_TAKE_A_KEY = ("sorted", "sort", "min", "max", "groupby", "nlargest", "nsmallest")
_STRING_OR_COMMENT = re.compile(
    r"""\bf(["'])(?!\1\1)((?:\{\{|\{[^{}\n]*+\}|\\.|(?!\1).)*+)(\1?)
    |(["]{3}|'{3}|["'])(?s:\\.|(?!\4).)*+\4?
    |\#.*""",
    re.VERBOSE,
)
_INDENTED = re.compile(r"(?:[ \t]*+(?:#.*)?\n)*+[ \t]")
_HOLE = re.compile(r"\{\{|\{[^{}]*\}")
_LEAVE = """\
try: pass
except BaseException as _error:
    _failed, {manager} = {manager}, None
    if not await _failed.__aexit__(type(_error), _error, None): raise
finally:
    if {manager} is not None: await {manager}.__aexit__(None, None, None)"""


class PythonSource:
    """`text` is what Monty is given, and `line` leads back from it to what was sent."""

    def __init__(self, code: str) -> None:
        self.text = textwrap.dedent(code) if _INDENTED.match(code) else code
        self._tree: ast.Module | None = None
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = _Rewriter().rewrite(_parse(self.text))
            self.text, self._tree = ast.unparse(tree), tree
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass  # Monty has the last word: it knows newer syntax than this Python may.

    def line(self, line: int) -> int | None:
        if self._tree is None:
            return line
        pairs = zip(_statements(ast.parse(self.text)), _statements(self._tree), strict=False)
        return next((sent.lineno for run, sent in pairs if run.lineno == line), None)


class _Rewriter(ast.NodeTransformer):
    def rewrite(self, tree: ast.Module) -> ast.Module:
        self._depth = 0
        self._kept: set[ast.expr] = set()
        """Expressions of which the program may want only the start."""
        self._plain_names = {"self", "cls", "asyncio", "json"}
        self._own_names = set(filter(None, map(_name_bound_by, ast.walk(tree))))
        if entry := _uncalled_function(tree):
            call = f"{entry.name}({'tools' if _takes_tools(entry) else ''})"
            tree.body += _parsed(call, entry)
        _return_last(tree.body)
        tree.body.append(ast.Return(None, lineno=1))
        return cast(ast.Module, self.visit(tree))

    def visit_FunctionDef(self, node: _Function) -> ast.AST:
        self._depth += 1
        self.generic_visit(node)
        self._depth -= 1
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Return(self, node: ast.Return) -> ast.AST:
        """Encode the program's result inside the sandbox, where a cycle in it is an error."""
        self.generic_visit(node)
        if not self._depth:
            node.value = ast.Await(_call("_runtime.finish", node.value or ast.Constant(None)))
        return node

    def visit_Nonlocal(self, node: ast.Nonlocal) -> ast.AST:
        """Make `nonlocal` global, since a program is written as a function but runs as a module."""
        return ast.copy_location(ast.Global(node.names), node) if self._depth == 1 else node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        """Keep a generator an iterator. Monty makes a list of it, which `next` would refuse."""
        self.generic_visit(node)
        return (node in self._kept and lazy(node)) or _call("_runtime.iterator", node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self._kept.add(node.value)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        for keyword in node.keywords:
            if keyword.arg == "key" and name in _TAKE_A_KEY:
                keyword.value = _as_lambda(keyword.value)
        if node.args and isinstance(node.func, ast.Name) and name in ("map", "filter"):
            node.args[0] = _as_lambda(node.args[0])
        if name in ("islice", "takewhile"):
            self._kept.update(node.args)
        match node:
            case ast.Call(
                ast.Name("next" | "any" | "all" as name), [ast.GeneratorExp() as items, *_]
            ) if name not in self._own_names:
                node.args[0] = searching(name, items)
            case ast.Call(ast.Name("print")) if any(k.arg == "file" for k in node.keywords):
                node.func = ast.Name("_runtime.print_to")
            case ast.Call(ast.Attribute(owner, "sub" | "subn")):
                node.func = ast.Name("_runtime.substitute")
                node.args[:0] = owner, ast.Constant(name)
            case ast.Call(ast.Attribute(_, "utcnow" | "utcfromtimestamp" as old) as method):
                method.attr = old.removeprefix("utc")  # The time zone is UTC.
        if not isinstance(function := node.func, ast.Attribute):
            return self.generic_visit(node)
        # Monty can call a built-in method but cannot fetch one, so only the receiver is rewritten.
        node.func = function.value
        self.generic_visit(node)
        function.value, node.func = node.func, function
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if node.attr == "__class__" and isinstance(node.ctx, ast.Load):
            return _call("type", node.value)
        plain = isinstance(node.value, ast.Name) and node.value.id in self._plain_names
        if plain or not isinstance(node.ctx, ast.Load) or node.attr.startswith("__"):
            return node
        return _call("_runtime.field", node.value, ast.Constant(node.attr))

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        lines = []
        for alias in node.names:
            name = alias.asname or alias.name
            self._plain_names.add(name)
            given = _MODULES.get(alias.name)
            lines.append(f"{name} = {given}" if given else f"import {ast.unparse(alias)}")
        return _parsed("\n".join(lines), node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | list[ast.stmt]:
        if node.module == "tools" and node.names[0].name != "*":
            lines = (f"{a.asname or a.name} = tools[{a.name!r}]" for a in node.names)
            return _parsed("\n".join(lines), node)
        if any(f"{node.module}.{alias.name}" in _STAND_INS for alias in node.names):
            return _parsed("\n".join(_import_of(node.module, alias) for alias in node.names), node)
        if node.module == "asyncio":
            node.module = _MODULES["asyncio"]
        elif node.module == "typing":  # Annotations are never evaluated.
            kept = [alias for alias in node.names if alias.name not in _NOT_IN_TYPING]
            node.names = kept or [ast.alias("Any")]
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST | list[ast.stmt]:
        if [ast.unparse(base) for base in node.bases] == ["TypedDict"]:
            return _parsed(f"{node.name} = dict", node)
        return self.generic_visit(node)

    def visit_Delete(self, node: ast.Delete) -> ast.AST | list[ast.stmt]:
        """Rewrite `del`, which Monty lacks."""
        lines = []
        for target in node.targets:
            if isinstance(target, ast.Name):
                lines.append(f"{target.id} = None")
            elif isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
                lines.append(f"({ast.unparse(target.value)}).pop({ast.unparse(target.slice)})")
            else:
                return node
        return [self.visit(statement) for statement in _parsed("\n".join(lines), node)]

    def visit_AsyncWith(self, node: ast.AsyncWith) -> list[ast.stmt]:
        """Rewrite `async with`, which Monty lacks."""
        self.generic_visit(node)
        body = node.body
        for position, item in reversed(list(enumerate(node.items))):
            manager = f"_manager_{node.lineno}_{position}"
            target = f"{ast.unparse(item.optional_vars)} = " if item.optional_vars else ""
            outer = _parsed(
                f"{manager} = {ast.unparse(item.context_expr)}\n"
                f"{target}await {manager}.__aenter__()\n" + _LEAVE.format(manager=manager),
                node,
            )
            cast(ast.Try, outer[-1]).body, body = body, outer
        return body


def _parse(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError:
        return ast.parse(_STRING_OR_COMMENT.sub(_requoted, text))


def _requoted(literal: re.Match[str]) -> str:
    """Swap the quotes inside an f-string's braces, where Python 3.11 needs other ones."""
    if not (quote := literal[1]):
        return literal[0]
    other = "'" if quote == '"' else '"'

    def swap(hole: re.Match[str]) -> str:
        return hole[0] if other in hole[0] else hole[0].replace(quote, other)

    return f"f{quote}{_HOLE.sub(swap, literal[2])}{literal[3]}"


def _return_last(body: list[ast.stmt]) -> None:
    """Return the last expression as the result, also under `if __name__ == "__main__":`."""
    last = body[-1] if body else None
    if isinstance(last, ast.Expr):
        body[-1] = ast.copy_location(ast.Return(last.value), last)
    elif isinstance(last, ast.If) and "__name__" in ast.unparse(last.test):
        _return_last(last.body)


def _uncalled_function(tree: ast.Module) -> _Function | None:
    """Return the function that the program defines and expects to have called for it."""
    used = {
        node.id
        for statement in tree.body
        for node in ast.walk(statement)
        if isinstance(node, ast.Name) and node.id != getattr(statement, "name", None)
    }
    unused = {n.name: n for n in tree.body if isinstance(n, _Function) and n.name not in used}
    if not unused or isinstance(tree.body[-1], ast.Expr):
        return None
    declarations = _Function | ast.Import | ast.ImportFrom | ast.ClassDef | ast.Assign | ast.Expr
    only_declares = isinstance(tree.body[-1], _Function) and all(
        isinstance(node, declarations) for node in tree.body
    )
    last = list(unused.values())[-1]
    callable_ = _takes_tools(last) or len(last.args.args) == len(last.args.defaults)
    return unused.get("main") or (last if only_declares and callable_ else None)


def _as_lambda(function: ast.expr) -> ast.expr:
    """Wrap a method in a lambda, for `key=counts.get`, since Monty can only call methods."""
    if not isinstance(function, ast.Attribute):
        return function
    if isinstance(function.value, ast.Name) and function.value.id == "str":
        return ast.parse(f"lambda _text: _text.{function.attr}()", mode="eval").body
    bind = ast.parse(f"lambda _owner: lambda *_all: _owner.{function.attr}(*_all)", mode="eval")
    return ast.Call(bind.body, [function.value], [])


def _import_of(module: str | None, alias: ast.alias) -> str:
    if stand_in := _STAND_INS.get(f"{module}.{alias.name}"):
        return f"{alias.asname or alias.name} = {stand_in}"
    return f"from {module} import {ast.unparse(alias)}"


def _name_bound_by(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.arg(name):
            return name
    return None


def _takes_tools(function: _Function) -> bool:
    return [parameter.arg for parameter in function.args.args[:1]] == ["tools"]


def _call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function), list(arguments), [])


def _parsed(code: str, origin: ast.stmt) -> list[ast.stmt]:
    tree = ast.parse(code)
    for statement in _statements(tree):
        ast.copy_location(statement, origin)
    return tree.body


def _statements(tree: ast.AST) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
