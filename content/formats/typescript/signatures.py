"""Show a declaration as its source has it, without comments, bodies or private members."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from textwrap import dedent

from tree_sitter import Node

from .jsdoc import is_hidden
from .symbols import Declaration

_WHOLE_CHARS, _VALUE_BYTES = 2000, 400
_COMBINATIONS = ("union_type", "intersection_type", "parenthesized_type", "type_annotation")
_UNNAMED = {"call_signature": "call", "construct_signature": "new", "index_signature": "index"}
_FIELDS = ("property_signature", "public_field_definition", "index_signature", "enum_assignment")


class Signatures:
    """Reads the declarations of one file."""

    def __init__(self, source: bytes, comments: Sequence[Node]) -> None:
        self._source = source
        self._comments = sorted(node.byte_range for node in comments)

    def declaration(self, node: Node, name: str, kind: str, comment: str) -> Declaration:
        body = node.child_by_field_name("body")
        holders = [body] if body and kind != "function" else list(_object_types(node))
        members, hidden = [], []
        for member, own in (pair for holder in holders for pair in commented(holder)):
            if is_hidden(own) or _is_private(member):
                hidden.append((member.start_byte, _end_with_separator(member)))
            else:
                members.append(self._member(member, own))
        signature = self._shown(node, hidden)
        has_code = any(child.type == "method_definition" for h in holders for child in h.children)
        is_whole = not body or (len(signature) <= _WHOLE_CHARS and not has_code)
        if body and not is_whole:
            signature = self._text(node.start_byte, body.start_byte)
        if kind in ("const", "let", "var"):
            signature = f"{kind} {signature}"
        bases = tuple(_bases(node))
        return Declaration(name, kind, signature, comment, tuple(members), bases, is_whole)

    def _member(self, node: Node, comment: str) -> Declaration:
        name = _UNNAMED.get(node.type) or text_of(node.child_by_field_name("name") or node)
        is_field = node.type in _FIELDS or not node.named_child_count
        kind = "property" if is_field else "method"
        return Declaration(name.strip("\"'"), kind, self._shown(node), comment)

    def _shown(self, node: Node, hidden: Sequence[tuple[int, int]] = ()) -> str:
        """Return a node's text up to its code, which only a source file has."""
        value = node.child_by_field_name("value") if node.type != "type_alias_declaration" else None
        code = (value or node).child_by_field_name("body")
        if code and (value or code.type == "statement_block"):
            return self._text(node.start_byte, code.start_byte) + " ..." * bool(value)
        if value and value.end_byte - value.start_byte > _VALUE_BYTES:
            return self._text(node.start_byte, value.start_byte) + " ..."
        return self._text(node.start_byte, node.end_byte, hidden)

    def _text(self, start: int, end: int, hidden: Sequence[tuple[int, int]] = ()) -> str:
        first, last = (bisect_left(self._comments, (at, 0)) for at in (start, end))
        parts = []
        for gap_start, gap_end in sorted([*self._comments[first:last], *hidden, (end, end)]):
            parts.append(self._source[start:gap_start])
            start = max(start, gap_end)
        lines = [line.rstrip() for line in b"".join(parts).decode().split("\n") if line.strip()]
        # The first line has lost its margin already.
        return "\n".join([*lines[:1], dedent("\n".join(lines[1:]))]).rstrip(";,\n")


def commented(parent: Node) -> Iterator[tuple[Node, str]]:
    """Yield a node's children, each with the JSDoc comment above it."""
    comment = ""
    for child in parent.named_children:
        if child.type == "comment":
            comment = text if (text := text_of(child)).startswith("/**") else comment
        elif child.type not in ("decorator", "ERROR"):
            yield child, comment
            comment = ""


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def _object_types(node: Node) -> Iterator[Node]:
    """Yield the `{ ... }` types of which an alias or a variable is made."""
    field = "value" if node.type == "type_alias_declaration" else "type"
    waiting = node.children_by_field_name(field)
    while waiting:
        if (part := waiting.pop()).type == "object_type":
            yield part
        elif part.type in _COMBINATIONS:
            waiting += reversed(part.named_children)


def _bases(node: Node) -> Iterator[str]:
    for child in node.named_children:
        if child.type == "extends_type_clause":
            yield from (text_of(base).partition("<")[0] for base in child.named_children)
        elif child.type == "class_heritage":
            values = (clause.child_by_field_name("value") for clause in child.named_children)
            yield from map(text_of, filter(None, values))


def _is_private(member: Node) -> bool:
    return member.type == "class_static_block" or any(
        child.type == "private_property_identifier"
        or (child.type == "accessibility_modifier" and child.text == b"private")
        for child in member.named_children
    )


def _end_with_separator(member: Node) -> int:
    after = member.next_sibling
    return after.end_byte if after and after.type in (";", ",") else member.end_byte
