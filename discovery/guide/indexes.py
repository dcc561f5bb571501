"""Lists of pages for agents, in the `llms.txt` form, each small enough to read in one fetch."""

from collections.abc import Iterable, Iterator
from itertools import chain
from urllib.parse import quote

from fanlight.content.formats.markdown.plain import counted
from fanlight.content.pages.page import Page
from fanlight.content.tree.nodes import Node

from .. import routes
from ..text import markdown_link, markdown_text
from ..view import SiteView

PAGES_IN_A_PART = 150
# The characters that the guide may spend on its list of pages.
GUIDE_BUDGET = 30_000


def guide_index(view: SiteView) -> str:
    """List the pages as directly as fits: every page, each section's index, or numbered parts."""
    for lines in (_every_page(view, view.tree.root), _each_section(view, view.tree.root)):
        listing, complete = _within_budget(lines)
        if complete:
            return listing
    # Each part links to the next, so the ones left out here are still reached.
    listing, _ = _within_budget(_part_links(view, view.tree.root))
    return f"## Pages\n\n{listing}"


def section_index(view: SiteView, section: Node, part: int) -> str | None:
    pages = section.pages()
    start = (part - 1) * PAGES_IN_A_PART
    listed = pages[start : start + PAGES_IN_A_PART]
    if not listed:
        return None
    title = section.title if section.parent else view.identity.name
    lines = [
        f"# {markdown_text(title)}\n",
        f"> Pages {start + 1} to {start + len(listed)} of {len(pages)}. "
        f"The agent guide is at {view.url(routes.GUIDE)}\n",
        "## Pages\n",
        *(page_link(view, page) for page in listed),
    ]
    if start + len(listed) < len(pages):
        following = view.url(index_path(section, part + 1))
        lines += ["\n## More\n", markdown_link(f"Part {part + 1}", following)]
    return "\n".join(lines) + "\n"


def index_path(section: Node, part: int = 1) -> str:
    name = "llms.txt" if part == 1 and section.parent else f"llms-{part}.txt"
    return f"{quote(section.route.rstrip('/'))}/{name}"


def page_link(view: SiteView, page: Page) -> str:
    return markdown_link(page.title, view.url(page.markdown_path), page.description)


def _every_page(view: SiteView, root: Node) -> Iterator[str]:
    yield from _loose_pages(view, root)
    for section in root.children:
        if section.children and section.pages():
            yield f"\n## {markdown_text(section.title)}\n"
            yield from (page_link(view, page) for page in section.pages())


def _each_section(view: SiteView, root: Node) -> Iterator[str]:
    yield from _loose_pages(view, root)
    yield "\n## Sections\n"
    for section in root.children:
        if section.children:
            yield from _part_links(view, section)


def _loose_pages(view: SiteView, root: Node) -> Iterator[str]:
    nodes = chain([root], (node for node in root.children if not node.children))
    for number, page in enumerate(p for node in nodes if (p := node.page) and p.is_listed):
        if not number:
            yield "## Pages\n"
        yield page_link(view, page)


def _part_links(view: SiteView, section: Node) -> Iterator[str]:
    pages = section.pages()
    for part, start in enumerate(range(0, len(pages), PAGES_IN_A_PART), 1):
        listed = pages[start : start + PAGES_IN_A_PART]
        title, notes = section.title, counted(len(listed), "page")
        if len(listed) < len(pages):
            title = f"{title}, part {part}" if section.parent else f"Part {part}"
            notes += f", from {listed[0].route_path} to {listed[-1].route_path}"
        yield markdown_link(title, view.url(index_path(section, part)), notes)


def _within_budget(lines: Iterable[str]) -> tuple[str, bool]:
    """Return the lines that fit, and whether that is all of them."""
    text = ""
    for line in lines:
        if len(text) + len(line) > GUIDE_BUDGET:
            return text.strip(), False
        text += f"{line}\n"
    return text.strip(), True
