"""The methods for resources, prompts and completions, which ask each provider in turn."""

from functools import partial

from mcp import types
from mcp.shared.exceptions import MCPError

from fanlight.capabilities import Context, InvalidInput
from fanlight.capabilities.features.identity import Identity
from fanlight.content.failures import ResourceNotFound

from . import blocks
from .docs.provider import DocsProvider
from .providers import Kind, Provider, Typed, completion
from .questions import asking
from .requests import Request, Result, cache_hint, refuse_cursor
from .revisions import is_modern

_FIELDS = {"resource": "resources", "template": "resourceTemplates", "prompt": "prompts"}
_NOT_FOUND_BEFORE_2026 = -32002


class ResourceMethods:
    """The docs are listed first, and asked last, since they take many spellings of a name."""

    def __init__(self, identity: Identity, docs: DocsProvider | None, *others: Provider) -> None:
        self._identity, self._docs, self._others = identity, docs, others
        self.providers = [*others, *filter(None, [docs])]

    async def on_list(
        self, kind: Kind, request: Request, params: types.PaginatedRequestParams | None
    ) -> Result:
        context, docs = request.lifespan_context, self._docs
        given = params.cursor if params else None
        if docs and kind == "resource" and context.caller.sees_public:
            items, cursor = await docs.pages(given, context)
        else:
            refuse_cursor(params)
            items, cursor = await docs.listing(kind, context) if docs else [], None
        for provider in () if given else self._others:  # Many clients read only the first page.
            items += await provider.listing(kind, context)
        return {_FIELDS[kind]: items, "nextCursor": cursor, **cache_hint(self._identity, request)}

    async def on_read(self, request: Request, params: types.ReadResourceRequestParams) -> Result:
        try:
            return await asking(request, partial(self._read, request, params.uri))
        except ResourceNotFound as missing:
            is_new = is_modern(request.protocol_version)
            code = types.INVALID_PARAMS if is_new else _NOT_FOUND_BEFORE_2026
            raise MCPError(code, missing.message, missing.to_json() | {"uri": params.uri}) from None

    async def on_get_prompt(self, request: Request, params: types.GetPromptRequestParams) -> Result:
        return await asking(request, partial(self._prompt, request, params))

    async def on_complete(self, request: Request, params: types.CompleteRequestParams) -> Result:
        found = await self._completion(_typed(params), request.lifespan_context)
        return {"resultType": "complete", "completion": found}

    async def _read(self, request: Request, uri: str) -> Result:
        for provider in self.providers:
            if read := await provider.read(uri, request.lifespan_context):
                return read | cache_hint(self._identity, request)
        advice = "Use a URI from the listing, or call the tool that linked to it again."
        raise ResourceNotFound(f"No resource has that URI. {advice}", suggestions=[])

    async def _prompt(self, request: Request, params: types.GetPromptRequestParams) -> Result:
        context, version = request.lifespan_context, request.protocol_version
        for provider in self.providers:
            if got := await provider.prompt(params.name, params.arguments or {}, context):
                content = blocks.for_revision([m["content"] for m in got["messages"]], version)
                pairs = zip(got["messages"], content, strict=True)
                messages = [message | {"content": block} for message, block in pairs]
                return got | {"resultType": "complete", "messages": messages}
        raise InvalidInput.of([("name", "No prompt has that name. Use one from the listing")])

    async def _completion(self, typed: Typed, context: Context) -> Result:
        for provider in self.providers:
            if found := await provider.complete(typed, context):
                return found
        return completion([])


def _typed(params: types.CompleteRequestParams) -> Typed:
    others = (params.context and params.context.arguments) or {}
    rest = params.argument.name, params.argument.value, others
    if isinstance(params.ref, types.PromptReference):
        return Typed("prompt", params.ref.name, *rest)
    return Typed("template", params.ref.uri, *rest)
