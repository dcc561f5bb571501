"""Take out of an OpenAPI document all that it marks as not for readers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..markdown.front_keys import is_true, listed_texts
from .document import METHODS, Document, listed, mapping

EVERYTHING = "the document"

_MARKS = (
    *("x-hidden", "x-excluded", "x-internal", "x-private"),
    *("x-fern-ignore", "x-gitbook-ignore", "x-scalar-ignore"),
)


class Hidden(NamedTuple):
    marks: dict[str, str]
    """The mark of each part that was taken out, by a name such as `GET /users`."""
    fields: set[str]
    """The names of the properties among them, which no example may show."""


def remove_hidden(document: Document) -> Hidden:
    """Remove each marked part, each use of one, and the operations of a marked tag."""
    root, follow = document.root, document.follow
    if mark := _mark(root) or _mark(root.get("info")):
        root.clear()
        return Hidden({EVERYTHING: mark}, set())
    tags = {str(tag.get("name")): m for tag in listed(root.get("tags")) if (m := _mark(tag))}
    hidden, found = Hidden({}, set()), []
    for holder, place, key in _tables(document.files):
        node = follow(holder[key])
        is_operation = str(key).upper() in METHODS
        inner = {} if key == "properties" else follow(node.get("items") or node.get("schema"))
        marks = [_mark(node), _mark(inner), *map(tags.get, listed_texts(node.get("tags")))]
        if mark := next(filter(None, marks if is_operation else marks[:2]), ""):
            found.append((holder, key))
            label = node.get("name", key) if isinstance(key, int) else key
            hidden.marks[f"{key.upper()} {place}" if is_operation else f"{label} in {place}"] = mark
            if place in ("properties", "allOf"):
                hidden.fields.update(mapping(node.get("properties")) if place == "allOf" else [key])
    document.problems.clear()  # Those that matter come up again as the pages are written.
    # Only now, and from the end, since a reference may count the items of a list.
    for holder, key in reversed(found):
        del holder[key]
    return hidden


def _mark(node: Any) -> str:
    node = mapping(node)
    return next((mark for mark in _MARKS if mark in node and is_true(str(node[mark]))), "")


def _tables(files: list[Any]) -> Iterator[tuple[Any, str, Any]]:
    """Yield each table in some files, as its holder, the holder's own key, and its key there."""
    pending = [(data, "the document") for data in files if isinstance(data, dict | list)]
    while pending:
        holder, place = pending.pop()
        for key, node in holder.items() if isinstance(holder, dict) else enumerate(holder):
            if isinstance(node, dict):
                yield holder, place, key
            if isinstance(node, dict | list):
                pending.append((node, str(key)))
