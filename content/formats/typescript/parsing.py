"""Parse a TypeScript file into its scope."""

import re

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from .signatures import Signatures, commented, text_of
from .symbols import NAMELESS, Declaration, Link, Scope

_LANGUAGE = Language(tree_sitter_typescript.language_typescript())
_COMMENTS = Query(_LANGUAGE, "(comment) @comment")
_KINDS = {
    **dict.fromkeys(("class", "class_declaration", "abstract_class_declaration"), "class"),
    **dict.fromkeys(("function_signature", "function_declaration"), "function"),
    **dict.fromkeys(("function_expression", "generator_function_declaration"), "function"),
    "interface_declaration": "interface",
    "type_alias_declaration": "type",
    "enum_declaration": "enum",
}
# The grammar lacks three forms that are common in declarations, so they are put another way.
_NAMELESS = re.compile(r"^([ \t]*+export default function) ?(?=[(<])", re.MULTILINE)
_INNER_GLOBAL = re.compile(r"^([ \t]++)(?=global \{)", re.MULTILINE)
_IMPORTED_TYPE = re.compile(rb"(/\*.*?(?:\*/|\Z))|import\([^()\n]*+\)(?=\.)", re.DOTALL)
_REFERENCE = re.compile(r"""^/// *<reference +path=["']([^"'\n]+)""", re.MULTILINE)
_ABOUT_THE_FILE = re.compile(r"@(?:module|packageDocumentation|fileoverview)\b")
_DECLARATIONS_ONLY = re.compile(r"\.d\.[cm]?ts$")


def parse(path: str, text: str) -> Scope:
    source = _INNER_GLOBAL.sub(r"\1declare ", _NAMELESS.sub(rf"\1 {NAMELESS}", text)).encode()
    # A name of the same length stands in, so that signatures can still be cut from the source.
    masked = _IMPORTED_TYPE.sub(lambda found: found[1] or b"_" * len(found[0]), source)
    root = Parser(_LANGUAGE).parse(masked).root_node
    comments = QueryCursor(_COMMENTS).captures(root).get("comment", [])
    scope = Scope(path, references=_REFERENCE.findall(text))
    scope.exports_all = bool(_DECLARATIONS_ONLY.search(path))
    opening = (text_of(node) for node in root.children[:3] if node.type == "comment")
    scope.comment = next(filter(_ABOUT_THE_FILE.search, opening), "")
    _Reader(scope, Signatures(source, comments)).read(root, scope)
    return scope


class _Reader:
    def __init__(self, file: Scope, signatures: Signatures) -> None:
        self._file, self._signatures = file, signatures
        self._is_ambient = file.exports_all

    def read(self, block: Node, scope: Scope) -> None:
        self._note_errors(block)
        for node, comment in commented(block):
            comment = "" if comment == self._file.comment else comment
            if node.type == "import_statement":
                _import(node, scope)
            elif node.type == "export_statement":
                self._export(node, comment, scope)
            else:
                self._declare(node, comment, scope)

    def _export(self, node: Node, comment: str, scope: Scope) -> None:
        parts = {child.type: child for child in node.children}
        module = _module_of(node)
        declared = node.child_by_field_name("declaration") or node.child_by_field_name("value")
        if declared and (names := self._declare(declared, comment, scope)):
            for name in names:
                scope.exports["default" if "default" in parts else name] = Link(None, name)
            return
        if clause := parts.get("export_clause"):
            scope.exports |= _specifiers(clause, module)
        elif (whole := parts.get("namespace_export")) and module:
            scope.exports[_unquoted(whole.named_children[-1])] = Link(module, "*")
        elif module:
            scope.stars.append(module)
            return
        elif "default" in parts:
            scope.exports["default"] = Link(None, text_of(declared))
        elif "=" in parts:
            scope.assigned = text_of(node.named_children[0])
        scope.exports_all &= "namespace" in parts

    def _declare(self, node: Node, comment: str, scope: Scope) -> list[str]:
        """Add what a statement declares, and return the names."""
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        match node.type:
            case "ambient_declaration" | "expression_statement" if node.named_children:
                return self._declare(node.named_children[0], comment, scope)
            case "statement_block" if node.prev_sibling and node.prev_sibling.type == "global":
                self._block("", node, comment, scope)
            case "module" if name and body and name.type == "string":
                self._block(_unquoted(name), body, comment, scope)
            case "module" | "internal_module" if body:
                names = text_of(name).split(".")
                for part in names:
                    symbol = scope.symbol(part)
                    symbol.declarations.append(
                        Declaration(part, "namespace", f"namespace {part}", comment)
                    )
                    inner = Scope(scope.path, scope, exports_all=self._is_ambient)
                    scope = symbol.inner = symbol.inner or inner
                self.read(body, scope)
                return names[:1]
            case "import_alias":
                alias, target = map(text_of, node.named_children[:2])
                scope.imports[alias] = Link(None, target)
                return [alias]
            case "lexical_declaration" | "variable_declaration":
                kind = text_of(node.children[0])
                variables = (n for n in node.named_children if n.type == "variable_declarator")
                return [self._add(variable, kind, comment, scope) for variable in variables]
            case kind if kind in _KINDS:
                self._note_errors(body if _KINDS[kind] != "function" else None)
                return [self._add(node, _KINDS[kind], comment, scope)]
        return []

    def _add(self, node: Node, kind: str, comment: str, scope: Scope) -> str:
        name = text_of(node.child_by_field_name("name")) or NAMELESS
        declaration = self._signatures.declaration(node, name, kind, comment)
        scope.symbol(name).declarations.append(declaration)
        return name

    def _block(self, name: str, body: Node, comment: str, outer: Scope) -> None:
        scope = Scope(outer.path, outer, comment=comment)
        self._file.blocks.append((name, scope))
        self.read(body, scope)

    def _note_errors(self, block: Node | None) -> None:
        """Note what is lost. An error within a declaration is harmless, since its text is shown."""
        for node in (block, *block.children) if block and block.has_error else ():
            if node.is_error or (node.type == "expression_statement" and node.has_error):
                self._file.unparsed.append(node.start_point.row + 1)


def _import(node: Node, scope: Scope) -> None:
    for clause in node.named_children:
        module = _module_of(node) or _module_of(clause)
        for part in clause.named_children if clause.type.startswith("import_") else ():
            if part.type == "identifier":
                is_default = clause.type == "import_clause"
                scope.imports[text_of(part)] = Link(module, "default" if is_default else "*")
            elif part.type == "namespace_import":
                scope.imports[text_of(part.named_children[-1])] = Link(module, "*")
            elif part.type == "named_imports":
                scope.imports |= _specifiers(part, module)


def _specifiers(clause: Node, module: str | None) -> dict[str, Link]:
    """Read `{ a, b as c }`."""
    return {
        _unquoted(part.child_by_field_name("alias") or name): Link(module, _unquoted(name))
        for part in clause.named_children
        if (name := part.child_by_field_name("name"))
    }


def _module_of(node: Node) -> str | None:
    return _unquoted(node.child_by_field_name("source")) or None


def _unquoted(node: Node | None) -> str:
    return text_of(node).strip("\"'")
