"""The resources and prompts that the operator has defined with `@resource` and `@prompt`."""

import re
from collections.abc import Mapping
from typing import Any

from mcp.shared.uri_template import InvalidUriTemplate

from fanlight.capabilities import Context, DefinitionError
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.peers import Json
from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.schemas import inline

from ..arguments import from_pairs
from .providers import Kind, Provider, Typed, completion
from .templates import parsed

# A handler may well join a variable to a folder's path.
_LEAVES_FOLDER = re.compile(r"\0|^[/\\]|(?:^|[/\\])\.\.(?:$|[/\\])")


class OwnProvider(Provider):
    """Finds the function that a URI or a name means, and calls it."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._own: dict[Kind, dict[str, AnyCapability]] = {
            kind: {} for kind in ("resource", "template", "prompt")
        }
        for capability in dispatcher.registry.of_every_kind():
            if capability.contract.kind != "tool":
                self._add(capability)

    def __bool__(self) -> bool:
        return any(self._own.values())

    async def listing(self, kind: Kind, context: Context) -> list[Json]:
        usable = (each for each in self._own[kind].values() if _admits(each, context))
        return [_definition(kind, capability) for capability in usable]

    async def read(self, uri: str, context: Context) -> Json | None:
        capability, variables = self._own["resource"].get(uri), dict[str, Any]()
        for template, each in () if capability else self._own["template"].items():
            if (found := parsed(template).match(uri)) is not None and _stay_inside(found):
                capability, variables = each, found
                break
        if not (capability and (body := await self._call(capability, variables, context))):
            return None
        meta = capability.contract.meta
        return {"contents": [{"uri": uri, **body, **({"_meta": meta} if meta else {})}]}

    async def prompt(
        self, name: str, arguments: Mapping[str, str], context: Context
    ) -> Json | None:
        if (capability := self._own["prompt"].get(name)) is None:
            return None
        # Some clients send an empty text for each argument that their user has skipped.
        required = capability.contract.input.schema.get("required", ())
        given = {key: text for key, text in arguments.items() if text or key in required}
        messages = await self._call(capability, given, context)
        return {"description": capability.contract.description, "messages": messages}

    async def complete(self, typed: Typed, context: Context) -> Json | None:
        capability = self._own[typed.kind].get(typed.owner)
        if not (capability and _admits(capability, context)):
            return None
        if completer := capability.contract.completers.get(typed.argument):
            known = completer.accepted(**{**typed.others, typed.argument: typed.text})
            return completion(list(map(str, await self._call(completer, known, context))))
        field = inline(capability.contract.input.schema)["properties"].get(typed.argument, {})
        branches = field.get("anyOf", [field])
        choices = (str(choice) for branch in branches for choice in branch.get("enum", ()))
        return completion([c for c in choices if c.casefold().startswith(typed.text.casefold())])

    def _add(self, capability: AnyCapability) -> None:
        name, uri = capability.name, capability.contract.uri
        try:
            kind: Kind = "template" if parsed(uri).variable_names else "resource"
        except InvalidUriTemplate as error:
            raise DefinitionError(f"{name}: {uri} is no usable template. {error}") from None
        if (
            self._own[kind if uri else "prompt"].setdefault(uri or name, capability)
            is not capability
        ):
            raise DefinitionError(f"Two resources have the URI {uri}.")

    async def _call(self, capability: AnyCapability, texts: Json, context: Context) -> Any:
        pairs = [(name, text) for name, value in texts.items() for text in _as_list(value)]
        arguments = from_pairs(pairs, inline(capability.contract.input.schema))
        call = self._dispatcher.call
        return await call(capability.name, arguments, context, capability=capability)


def _admits(capability: AnyCapability, context: Context) -> bool:
    return context.caller.may_use(capability.contract.scopes, is_public=capability.contract.public)


def _as_list(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]


def _stay_inside(variables: Json) -> bool:
    return not any(_LEAVES_FOLDER.search(t) for v in variables.values() for t in _as_list(v))


def _definition(kind: Kind, capability: AnyCapability) -> Json:
    contract = capability.contract
    fields: Json = {"name": contract.name, "title": contract.title}
    fields |= {"description": contract.description, "icons": contract.icons, "_meta": contract.meta}
    if kind == "prompt":
        required = contract.input.schema.get("required", ())
        fields["arguments"] = [
            {"name": name, "description": field.get("description"), "required": name in required}
            for name, field in contract.input.schema["properties"].items()
        ]
    else:
        fields["uriTemplate" if kind == "template" else "uri"] = contract.uri
        fields["mimeType"] = getattr(contract.output, "mime_type", None)
    return {key: value for key, value in fields.items() if value}
