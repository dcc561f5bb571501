"""The headings that stand beside a page."""

from collections.abc import Iterator
from dataclasses import replace

from fanlight.content.formats.markdown.headings import Heading
from fanlight.content.pages.page import Page

_MOST_HEADINGS = 80


def outline_of(page: Page) -> list[Heading]:
    """Return the top two levels of headings under the title, or one if two would be too long."""
    headings = page.outline[1:] if page.document.opens_with_title else page.outline
    top = min((heading.level for heading in headings), default=0)
    shown = [heading for heading in headings if heading.level <= top + 1]
    if len(shown) > _MOST_HEADINGS:
        shown = [heading for heading in shown if heading.level == top]
    return list(_without_owners(shown[: _MOST_HEADINGS * 3], top))


def _without_owners(headings: list[Heading], top: int) -> Iterator[Heading]:
    """Yield headings without their parent's name: `BaseModel.copy` becomes `copy`."""
    owner = ""
    for heading in headings:
        if heading.level == top:
            owner = heading.text.rpartition(".")[2] + "."
        name = heading.text.removeprefix(owner)
        yield replace(heading, text=name) if name.isidentifier() else heading
