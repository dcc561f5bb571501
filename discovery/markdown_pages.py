"""Pages as agents get them: one at a time, or all of them in `llms-full.txt`."""

from collections.abc import AsyncIterator, Iterator, Sequence

from fanlight.content.pages import Page
from fanlight.content.rendering import linked_text
from fanlight.content.snapshot import Snapshot

from . import routes
from .indexes import index_path, page_link
from .navigation import Node
from .resources import off_loop
from .text import markdown_text
from .view import View

_CHUNK_CHARS = 128 * 1024


def page_text(view: View, snapshot: Snapshot, node: Node, page: Page) -> str:
    pointer = f"> For AI agents: the guide and index of this site is at {view.url(routes.GUIDE)}"
    if node.children and node.parent:
        pointer += f" and this section's pages are listed at {view.url(index_path(node))}"
    return _with_note(view, snapshot, page, pointer)


def not_found_text(view: View, path: str, closest: Sequence[Page]) -> str:
    lines = ["# Page not found\n", f"Nothing is at {markdown_text(view.prefix + path)}.\n"]
    if closest:
        lines += ["The closest pages are:\n", *(page_link(view, page) for page in closest), ""]
    return "\n".join([*lines, f"The guide and index is at {view.url(routes.GUIDE)}\n"])


async def full_text(view: View, pages: Sequence[Page]) -> AsyncIterator[bytes]:
    """Written a chunk at a time, as fast as the caller reads, so a huge site costs no memory."""
    chunks = _chunks(view, pages)
    while chunk := await off_loop(lambda: next(chunks, "")):
        yield chunk.encode(errors="replace")


def _chunks(view: View, pages: Sequence[Page]) -> Iterator[str]:
    chunk = (
        f"# {markdown_text(view.identity.name)}\n\n"
        f"> Every page of this site. The agent guide is at {view.url(routes.GUIDE)}\n"
    )
    if snapshot := view.snapshot:
        for page in pages:
            source = f"Source: {view.url(page.url_path)}"
            chunk += f"\n---\n\n{_with_note(view, snapshot, page, source)}"
            if len(chunk) >= _CHUNK_CHARS:
                yield chunk
                chunk = ""
    yield chunk


def _with_note(view: View, snapshot: Snapshot, page: Page, note: str) -> str:
    """The page under its title, with the note as its first paragraph."""
    text = linked_text(snapshot, page, view.base_url, markdown=True).strip("\r\n")
    if text.startswith("# "):
        title, _, text = text.partition("\n")
    else:
        title = "" if page.opens_with_title else f"# {markdown_text(page.title)}"
    return "\n\n".join(filter(None, (title, note, text.lstrip("\r\n")))) + "\n"
