"""Pages, and the files that they use, as MCP resources."""

import asyncio
import base64
import sys
from urllib.parse import quote, unquote

from fanlight.capabilities import Context, TooLarge
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.features.identity import Identity
from fanlight.content.docs import Docs
from fanlight.content.failures import ResourceNotFound
from fanlight.content.store.snapshot import Snapshot
from fanlight.content.text.decoding import exact_text, media_type_of
from fanlight.content.tools.names import LIST_PAGES, READ

from ..requests import Result
from .skills import skill_file

MARKDOWN = "text/markdown"
_LONGEST_URI = 2000


class Resources:
    """Lists and reads pages as resources, through the docs' own capabilities."""

    def __init__(self, dispatcher: Dispatcher, identity: Identity, docs: Docs) -> None:
        self._call = dispatcher.call_builtin
        self._docs = docs
        self._id_prefix = f"{identity.name}://"
        self.scheme = self._id_prefix.replace("_", "-")
        self.template = {
            "uriTemplate": self.scheme + "{+path}",
            "name": "page",
            "title": "Documentation page",
            "description": "A page as Markdown, by its route; or a file that a page uses.",
        }

    def uri(self, route: str) -> str:
        """Return a page's id as a valid URI, with no `_` in its scheme and its route encoded."""
        return self.scheme + quote(route[1:], safe="/!$&'()*+,;=:@")

    async def pages(self, cursor: str | None, context: Context) -> tuple[list[Result], str | None]:
        listing = await self._call(LIST_PAGES, {"cursor": cursor}, context)
        resources = [
            {
                "uri": self.uri(page["routePath"]),
                "name": page["routePath"][1:] or "index",
                "title": page["title"],
                "description": page["description"],
                "mimeType": MARKDOWN,
            }
            for page in listing["pages"]
        ]
        return resources, listing["nextCursor"]

    async def read(self, uri: str, context: Context) -> Result:
        """Return a whole page, since MCP cannot read a resource in parts, or else a file."""
        snapshot = await self._docs.seen_by(context.caller)
        skill, name = skill_file(snapshot, uri) or (None, "")
        may_read = context.caller.sees_public  # If not, the call below refuses.
        if skill and may_read and (data := await asyncio.to_thread(skill.read, name)) is not None:
            kind = MARKDOWN if name.endswith(".md") else media_type_of(name)
            return {"uri": uri, "mimeType": kind, **_body(data)}
        page_id = self._page_id(uri)
        try:
            page = await self._call(READ, {"id": page_id, "maxChars": sys.maxsize}, context)
        except ResourceNotFound:
            route = self._file_route(snapshot, uri)
            if route and (data := await self.read_file(snapshot, route)) is not None:
                return {"uri": uri, "mimeType": media_type_of(route), **_body(data)}
            raise
        return {"uri": uri, "mimeType": MARKDOWN, "text": page["text"]}

    async def read_file(self, snapshot: Snapshot, route: str) -> bytes | None:
        """Return a file that a page uses, or None if it has gone."""
        limit = self._docs.settings.max_file_bytes

        def load() -> bytes | None:
            asset = snapshot.asset(route)
            return asset.read(limit + 1) if asset else None

        data = await asyncio.to_thread(load)
        if data and len(data) > limit:
            raise TooLarge(f"{route} is over {limit} bytes. Fetch it over HTTP, at that path.")
        return data

    def may_be_page(self, snapshot: Snapshot, uri: str) -> bool:
        """Return whether a URI may be a page's. Images and a skill's files are not watched."""
        if len(uri) > _LONGEST_URI or skill_file(snapshot, uri):
            return False
        return not snapshot.file_at("/" + unquote(uri.removeprefix(self.scheme)))

    def version_of(self, snapshot: Snapshot, uri: str) -> list[str]:
        return [page.digest for page in snapshot.names.find(self._page_id(uri))]

    def _page_id(self, uri: str) -> str:
        path = uri.removeprefix(self.scheme)
        return uri if path == uri else self._id_prefix + path

    def _file_route(self, snapshot: Snapshot, uri: str) -> str | None:
        """Return the route of the file at a URI, whose extension may be left out if one fits."""
        if not uri.startswith(self.scheme):
            return None
        route = "/" + unquote(uri.removeprefix(self.scheme))
        fitting = [route] if snapshot.file_at(route) else snapshot.routes_of_stem(route)
        return fitting[0] if len(fitting) == 1 else None


def _body(data: bytes) -> Result:
    """Return a file as text if it is text, since models cannot read base64, or as a blob."""
    text = exact_text(data)
    return {"blob": base64.b64encode(data).decode()} if text is None else {"text": text}
