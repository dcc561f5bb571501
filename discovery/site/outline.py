"""The headings that stand beside a page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fanlight.content.formats.markdown.headings import Heading
from fanlight.content.formats.markdown.syntax import covers
from fanlight.content.pages.page import Page

_MOST_HEADINGS, _MOST_WITH_OBJECTS = 80, 1000


def outline_of(page: Page) -> list[Heading]:
    """Return the top level of headings, the second if it is short, and an API's objects."""
    headings = page.outline[1:] if page.document.opens_with_title else page.outline
    top = min((heading.level for heading in headings), default=0)
    is_short = sum(heading.level <= top + 1 for heading in headings) <= _MOST_HEADINGS
    shown = [h for h in headings if h.level <= top + is_short or _is_object(page, h)]
    for deepest in (top + 1, top):
        if len(shown) > _MOST_WITH_OBJECTS:
            shown = [heading for heading in shown if heading.level <= deepest]
    return list(_without_owners(shown[:_MOST_WITH_OBJECTS]))


def _is_object(page: Page, heading: Heading) -> bool:
    """Return whether a heading is a name in code, as an API's reference has them."""
    return covers(page.document.code, heading.tail[0] - 1) and " " not in heading.text.split("(")[0]


def _without_owners(headings: Sequence[Heading]) -> Iterator[Heading]:
    """Yield headings without their parent's name: `BaseModel.copy` becomes `copy`."""
    above: list[Heading] = []
    for heading in headings:
        above = [outer for outer in above if outer.level < heading.level]
        owner = above[-1].text.rpartition(".")[2] + "." if above else ""
        name = heading.text.removeprefix(owner)
        yield replace(heading, text=name) if name.isidentifier() else heading
        above.append(heading)
