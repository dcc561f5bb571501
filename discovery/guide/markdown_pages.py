"""Pages as agents get them: one at a time, or all of them in `llms-full.txt`."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterator, Sequence
from functools import partial

from fanlight.content.pages.page import Page
from fanlight.content.pages.rendering import linked_text
from fanlight.content.store.snapshot import Snapshot
from fanlight.content.tree.nodes import Node

from .. import routes
from ..resources import PLAIN, Resource, ResourceCache, resource
from ..text import markdown_text
from ..view import SiteView
from .indexes import index_path, page_link

_CHUNK_CHARS = 128 * 1024
# Cached chunks hold this in place of the base URL, which a caller can vary with the Host header.
_ANY_BASE_URL = f"\x01{secrets.token_hex(8)}"


def page_text(view: SiteView, snapshot: Snapshot, node: Node, page: Page) -> str:
    pointer = f"> For AI agents: the guide and index of this site is at {view.url(routes.GUIDE)}"
    if node.children and node.parent:
        pointer += f" and this section's pages are listed at {view.url(index_path(node))}"
    return _with_note(snapshot, page, view.base_url, pointer)


def not_found_text(view: SiteView, path: str, closest: Sequence[Page]) -> str:
    lines = ["# Page not found\n", f"Nothing is at {markdown_text(view.prefix + path)}.\n"]
    if closest:
        lines += ["The closest pages are:\n", *(page_link(view, page) for page in closest), ""]
    return "\n".join([*lines, f"The guide and index is at {view.url(routes.GUIDE)}\n"])


async def full_text(
    view: SiteView, pages: Sequence[Page], cache: ResourceCache
) -> AsyncIterator[bytes]:
    """Yield every page, a chunk at a time as the caller reads, so that memory stays bounded."""
    yield (
        f"# {markdown_text(view.identity.name)}\n\n"
        f"> Every page of this site. The agent guide is at {view.url(routes.GUIDE)}\n"
    ).encode()
    if (snapshot := view.snapshot) is None:
        return
    for number, chunk in enumerate(_chunks(pages)):
        render = partial(_render_chunk, snapshot, chunk)
        rendered = await cache.get(number, render, view.context.caller)
        yield rendered.body.replace(_ANY_BASE_URL.encode(), view.base_url.encode())
        await asyncio.sleep(0)  # Neither a cached chunk nor a fast reader yields to the loop.


def _chunks(pages: Sequence[Page]) -> Iterator[list[Page]]:
    chunk: list[Page] = []
    size = 0
    for page in pages:
        chunk.append(page)
        if (size := size + page.chars) >= _CHUNK_CHARS or page is pages[-1]:
            yield chunk
            chunk, size = [], 0


def _render_chunk(snapshot: Snapshot, pages: list[Page]) -> Resource:
    base = _ANY_BASE_URL
    texts = (
        _with_note(snapshot, p, base, f"Source: {base}{p.url_path}")
        for p in snapshot.preloading(pages)
    )
    return resource("".join(f"\n---\n\n{text}" for text in texts), PLAIN)


def _with_note(snapshot: Snapshot, page: Page, base_url: str, note: str) -> str:
    """Return the page under its title, with the note as its first paragraph."""
    text = linked_text(snapshot, page, base_url, markdown=True).strip("\r\n")
    if text.startswith("# "):
        title, _, text = text.partition("\n")
    else:
        title = "" if page.document.opens_with_title else f"# {markdown_text(page.title)}"
    return "\n\n".join(filter(None, (title, note, text.lstrip("\r\n")))) + "\n"
