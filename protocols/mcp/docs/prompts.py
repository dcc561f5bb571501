"""Prompts and skills as MCP prompts."""

import asyncio
import base64
from contextlib import suppress

from fanlight.capabilities import Context, InvalidInput, TooLarge
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.definition.content import Block
from fanlight.content.docs import Docs
from fanlight.content.failures import ResourceNotFound
from fanlight.content.pages.assets import asset_route
from fanlight.content.text.decoding import media_type_of
from fanlight.content.tools.names import GET_PROMPT, LIST_PROMPTS

from ..blocks import text_block
from ..requests import Result
from .resources import Resources

# What every model takes: any other kind fails the client's whole request to it.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_MOST_IMAGES = 5


class Prompts:
    """Lists and fills the docs' prompts and skills."""

    def __init__(self, dispatcher: Dispatcher, docs: Docs, resources: Resources) -> None:
        self._call = dispatcher.call_builtin
        self._docs = docs
        self._resources = resources

    async def listing(self, context: Context) -> list[Result]:
        listing = await self._call(LIST_PROMPTS, {}, context)
        return [
            {"name": prompt["slug"]} | {k: prompt[k] for k in ("title", "description", "arguments")}
            for prompt in listing["prompts"]
        ]

    async def get(self, name: str, arguments: dict[str, str], context: Context) -> Result:
        """Return a prompt's text, its images, and the resources that its arguments name."""
        prompt = await self._call(GET_PROMPT, {"slug": name, "arguments": arguments}, context)
        content = [
            text_block(prompt["text"]),
            *await self._images(prompt["routePath"], context),
            *await self._embedded(arguments, context),
        ]
        return {
            "description": prompt["description"],
            "messages": [{"role": "user", "content": block} for block in content],
        }

    async def _images(self, route: str, context: Context) -> list[Block]:
        snapshot = await self._docs.seen_by(context.caller)
        if (page := snapshot.by_route(route)) is None:
            return []
        targets = await asyncio.to_thread(
            lambda: [snapshot.resolver.resolve(page, link) for link in page.document.links]
        )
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
