"""Prompts and skills as MCP prompts."""

import base64
from contextlib import suppress

from mcp.types import GetPromptRequestParams, PaginatedRequestParams

from fanlight.capabilities import Context, InvalidInput, TooLarge
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.features.identity import Identity
from fanlight.content.docs import Docs
from fanlight.content.failures import ResourceNotFound
from fanlight.content.pages.assets import asset_route
from fanlight.content.text.decoding import media_type_of
from fanlight.content.tools.names import GET_PROMPT, LIST_PROMPTS

from ..blocks import text_block
from ..passthrough import Block
from ..requests import Request, Result, cache_hint, refuse_cursor
from .resources import Resources

# What every model takes: any other kind fails the client's whole request to it.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_MOST_IMAGES = 5


class Prompts:
    """Lists and fills the docs' prompts and skills."""

    def __init__(
        self, dispatcher: Dispatcher, identity: Identity, docs: Docs, resources: Resources
    ) -> None:
        self._call = dispatcher.call_builtin
        self._identity = identity
        self._docs = docs
        self._resources = resources

    async def on_list(self, request: Request, params: PaginatedRequestParams | None) -> Result:
        refuse_cursor(params)
        listing = await self._call(LIST_PROMPTS, {}, request.lifespan_context)
        prompts = [
            {"name": prompt["slug"]} | {k: prompt[k] for k in ("title", "description", "arguments")}
            for prompt in listing["prompts"]
        ]
        return {"prompts": prompts, **cache_hint(self._identity, request)}

    async def on_get(self, request: Request, params: GetPromptRequestParams) -> Result:
        """Return a prompt's text, its images, and the resources that its arguments name."""
        context, arguments = request.lifespan_context, params.arguments or {}
        prompt = await self._call(
            GET_PROMPT, {"slug": params.name, "arguments": arguments}, context
        )
        content = [
            text_block(prompt["text"]),
            *await self._images(prompt["routePath"], context),
            *await self._embedded(arguments, context),
        ]
        return {
            "resultType": "complete",
            "description": prompt["description"],
            "messages": [{"role": "user", "content": block} for block in content],
        }

    async def _images(self, route: str, context: Context) -> list[Block]:
        snapshot = await self._docs.seen_by(context.caller)
        if (page := snapshot.by_route(route)) is None:
            return []
        targets = (snapshot.resolver.resolve(page, link) for link in page.document.links)
        files = dict.fromkeys(asset_route(file) for file in targets if isinstance(file, str))
        images = []
        for file in [file for file in files if media_type_of(file) in _IMAGE_TYPES][:_MOST_IMAGES]:
            with suppress(TooLarge):
                if data := await self._resources.read_file(snapshot, file):
                    encoded = base64.b64encode(data).decode()
                    images.append(
                        {"type": "image", "mimeType": media_type_of(file), "data": encoded}
                    )
        return images

    async def _embedded(self, arguments: dict[str, str], context: Context) -> list[Block]:
        embedded = []
        for value in dict.fromkeys(arguments.values()):
            if value.startswith(self._resources.scheme):
                # The value is in the text already, and may be prose that only starts like a URI.
                with suppress(ResourceNotFound, InvalidInput):
                    resource = await self._resources.read(value, context)
                    embedded.append({"type": "resource", "resource": resource})
        return embedded
