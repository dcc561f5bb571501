"""Walk the core schemas from which pydantic builds its validators."""

from collections.abc import Callable
from typing import Any, TypeAlias

Node: TypeAlias = Any
"""A core schema, or a field of one."""

_CHILDREN = {"schema", "definitions", "fields", "choices", "steps", "arguments_schema"}
_CHILDREN |= {"items_schema", "values_schema", "extras_schema"}
_CHILDREN |= {"lax_schema", "strict_schema", "json_schema"}
_WRAPPERS = {"model-field", "default", "nullable", "function-after"}
_SCALARS = {"str", "int", "float", "bool", "none"}


def takes_only_scalars(node: Node) -> bool:
    """Return True only if a node refuses every list and object without looking inside it."""
    if node["type"] in _WRAPPERS:
        return takes_only_scalars(node["schema"])
    return node["type"] in _SCALARS


def map_nodes(node: Node, change: Callable[[Node], Node]) -> Node:
    """Copy a node with `change` applied to each node directly inside it that reads a value."""

    def visit(child: Any) -> Any:
        if isinstance(child, list | tuple):
            return type(child)(map(visit, child))
        return change(child) if isinstance(child, dict) else child

    copy = dict(node)
    for key in _CHILDREN & node.keys():
        if key in ("fields", "choices") and isinstance(node[key], dict):
            copy[key] = {name: visit(child) for name, child in node[key].items()}
        else:
            copy[key] = visit(node[key])
    return copy


def references(node: Node) -> set[str]:
    """Return the definitions that a node refers to, at any depth."""
    found = {node["schema_ref"]} if "schema_ref" in node else set()
    map_nodes(node, lambda child: found.update(references(child)))
    return found


def recursive(definitions: dict[str, Node]) -> set[str]:
    """Return the definitions whose values can nest without end."""
    links = {name: references(node) for name, node in definitions.items()}
    while ends := [name for name, targets in links.items() if links.keys().isdisjoint(targets)]:
        for name in ends:
            del links[name]
    return set(links)
