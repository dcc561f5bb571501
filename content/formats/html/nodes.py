"""Small helpers for a parsed page's elements."""

from selectolax.lexbor import LexborHTMLParser, LexborNode


def element(markup: str) -> LexborNode:
    return LexborHTMLParser(markup).css("body > *")[0]


def ancestors(node: LexborNode, most: int) -> list[LexborNode]:
    found = [node]
    while len(found) <= most and (parent := found[-1].parent):
        found.append(parent)
    return found[1:]


def classes(node: LexborNode) -> str:
    return attribute(node, "class") if node.is_element_node else ""


def attribute(node: LexborNode, name: str) -> str:
    return node.attributes.get(name) or ""


def words(node: LexborNode) -> str:
    return " ".join(node.text().split())
