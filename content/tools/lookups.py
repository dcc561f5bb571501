"""What a model may do while it writes: search, grep and read, through the call path."""

from collections.abc import Iterator
from typing import Any

from fanlight.capabilities import Context, Failure
from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.schemas import decode_json, encode_json

from ..search.answers import label_of
from ..writing.evidence import Evidence
from . import names, shapes
from .briefs import BRIEFS

_OFFERED = {
    names.SEARCH: ("query", {"limit": 6}),
    names.GREP: ("pattern", {"limit": 8, "context": 1, "ignoreCase": True}),
    names.READ: ("id", {"maxChars": 8000}),
}
"""Each tool's one argument, and the others that it always gets."""


class Lookups:
    """Calls each tool as the asker, and adds what it finds to the evidence."""

    def __init__(
        self,
        registry: Registry,
        context: Context,
        evidence: Evidence[shapes.Source],
        **scope: str | None,
    ) -> None:
        """`scope` has the question's `prefix` and `language`."""
        self._registry, self._context, self._evidence = registry, context, evidence
        self._scope = {name: value for name, value in scope.items() if value}
        self._usable = {n: found for n in _OFFERED if (found := registry.builtin(n, context))}

    @property
    def definitions(self) -> list[dict[str, Any]]:
        return [{"type": "function", "function": _definition(name)} for name in self._usable]

    async def run(self, name: str, arguments: str) -> str:
        if name not in self._usable:
            return f"There is no such tool. There are: {', '.join(self._usable)}."
        own, fixed = _OFFERED[name]
        try:
            given = {own: decode_json(arguments)[own]}
        except (KeyError, TypeError, ValueError):
            return f'Give the arguments as {{"{own}": "..."}}.'
        try:
            result = await self._context.call(
                name, self._usable[name].accepted(**given, **fixed, **self._scope)
            )
            # A replacement or a hook may give anything.
            self._registry.builtins[name].contract.output.dump(result)
        except Failure as failure:
            return encode_json(failure.to_json()).decode()
        except ValueError:
            return "This tool gives nothing that can be cited."
        return self._evidence.add(map(_passage, _sources(name, result)))


def _definition(name: str) -> dict[str, Any]:
    own, brief = _OFFERED[name][0], BRIEFS[name]
    properties = {own: {"type": "string", "description": brief.arguments[own]}}
    parameters = {"type": "object", "properties": properties, "required": [own]}
    return {"name": name, "description": brief.description, "parameters": parameters}


def _sources(name: str, result: Any) -> Iterator[shapes.Source]:
    for found in [result] if name == names.READ else result["matches"]:
        page: Any = {key: found[key] for key in shapes.Page.__annotations__ if key in found}
        if name == names.READ:
            whole = {"heading": found["title"], "anchor": ""}
            yield shapes.cited(page, found.get("section", whole), found["text"])
        elif name == names.GREP:
            lines = [*found["before"], found["text"], *found["after"]]
            yield shapes.cited(page, found["section"], "\n".join(lines))
        else:
            yield shapes.cited(page, found["section"], found["excerpt"])


def _passage(source: shapes.Source) -> tuple[shapes.Source, str, str]:
    return source, url_of(source), f"{reference_to(source)}\n\n{source['quote']}"


def url_of(source: shapes.Source) -> str:
    return source.get("publishedUrl", source["url"])


def reference_to(source: shapes.Source) -> str:
    return f"{label_of(source['title'], source['section']['heading'])} ({url_of(source)})"
