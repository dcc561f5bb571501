"""Resources and prompts: the docs' own, and after them those of upstreams."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from mcp import types

from fanlight.capabilities import Context, InvalidInput
from fanlight.capabilities.features.identity import Identity
from fanlight.content.failures import ResourceNotFound

from . import approvals, blocks
from .docs.completion import Completion, completed
from .docs.prompts import Prompts
from .docs.resources import Resources, not_found
from .relay import Kind, Relay
from .requests import Request, Result, cache_hint, refuse_cursor

_Page = types.PaginatedRequestParams | None


class DocsProviders(NamedTuple):
    resources: Resources
    prompts: Prompts
    completion: Completion


class ResourceProvider:
    """Answers the methods for resources and prompts. At least one of the two sources is there."""

    def __init__(self, identity: Identity, docs: DocsProviders | None, relay: Relay | None) -> None:
        self._identity, self._docs, self._relay = identity, docs, relay

    async def on_list_resources(self, request: Request, params: _Page) -> Result:
        docs = self._docs_for(request)
        own = docs.resources.on_list if docs else None
        return await self._list("resource", "resources", own, request, params)

    async def on_list_templates(self, request: Request, params: _Page) -> Result:
        docs = self._docs_for(request)
        own = docs.resources.on_list_templates if docs else None
        return await self._list("template", "resourceTemplates", own, request, params)

    async def on_list_prompts(self, request: Request, params: _Page) -> Result:
        docs = self._docs_for(request)
        own = docs.prompts.on_list if docs else None
        return await self._list("prompt", "prompts", own, request, params)

    async def on_read(self, request: Request, params: types.ReadResourceRequestParams) -> Result:
        if self._relay and (read := await self._relay.read(params.uri, _context(request))):
            return read | cache_hint(self._identity, request)
        if self._docs:
            return await self._docs.resources.on_read(request, params)
        advice = "Use a URI from the listing, or call the tool that linked to it again."
        missing = ResourceNotFound(f"No resource has that URI. {advice}", suggestions=[])
        raise not_found(request, params.uri, missing)

    async def on_get_prompt(self, request: Request, params: types.GetPromptRequestParams) -> Result:
        name, arguments = params.name, params.arguments or {}
        if self._relay and (got := await self._relay.prompt(name, arguments, _context(request))):
            messages, version = got["messages"], request.protocol_version
            content = blocks.for_revision([message["content"] for message in messages], version)
            messages = [m | {"content": block} for m, block in zip(messages, content, strict=True)]
            return got | {"resultType": "complete", "messages": messages}
        if self._docs:
            return await self._docs.prompts.on_get(request, params)
        raise InvalidInput.of([("name", "No prompt has that name. Use one from the listing")])

    async def on_complete(self, request: Request, params: types.CompleteRequestParams) -> Result:
        """Suggest values for an argument. An upstream's prompt gets none, and no error."""
        reference, context = params.ref, request.lifespan_context
        if isinstance(reference, types.PromptReference):
            is_relayed = any(p["name"] == reference.name for p in self._relayed("prompt", context))
        else:
            templates = self._relayed("template", context)
            is_relayed = any(template["uriTemplate"] == reference.uri for template in templates)
        docs = self._docs_for(request)
        if docs and not is_relayed:
            return await docs.completion.on_complete(request, params)
        return completed([])

    def _docs_for(self, request: Request) -> DocsProviders | None:
        return self._docs if request.lifespan_context.caller.sees_public else None

    async def _list(
        self,
        kind: Kind,
        key: str,
        own: Callable[[Request, _Page], Awaitable[Result]] | None,
        request: Request,
        params: _Page,
    ) -> Result:
        if own is None:
            refuse_cursor(params)
        page = (
            await own(request, params) if own else {key: [], **cache_hint(self._identity, request)}
        )
        if page.get("nextCursor") is None:
            page[key] += self._relayed(kind, request.lifespan_context)
        return page

    def _relayed(self, kind: Kind, context: Context) -> list[dict[str, Any]]:
        return self._relay.listing(kind, context) if self._relay else []


def _context(request: Request) -> Context:
    context = request.lifespan_context
    if isinstance(token := (request.meta or {}).get(approvals.TOKEN_KEY), str):
        context.approval_token = token
    return context
