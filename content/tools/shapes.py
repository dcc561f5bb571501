"""What the content capabilities return."""

from collections.abc import Sequence
from typing import NotRequired

# pydantic needs this one before Python 3.12.
from typing_extensions import TypedDict

from ..formats.markdown import headings
from ..pages import page as pages
from ..pages.graph import EdgeKind
from ..pages.links import published_anchor
from ..pages.prompts import Prompt
from ..search.passages import heading_at
from ..store.snapshot import OpenSource, Snapshot


class Page(TypedDict):
    id: str
    title: str
    description: str
    routePath: str
    sourcePath: str
    url: str
    publishedUrl: NotRequired[str]


class Section(TypedDict):
    heading: str
    anchor: str
    publishedAnchor: NotRequired[str]


class Match(Page):
    kind: str
    digest: str
    score: float
    excerpt: str
    section: Section


class SearchResult(TypedDict):
    matches: list[Match]
    total: int
    weak: bool
    notice: NotRequired[str]


class LineMatch(Page):
    line: int
    text: str
    before: list[str]
    after: list[str]
    section: Section


class LineMatches(TypedDict):
    matches: list[LineMatch]
    nextCursor: str | None


class OutlineEntry(TypedDict):
    heading: str
    anchor: str
    level: int


class Outline(TypedDict):
    section: NotRequired[Section]
    outline: list[OutlineEntry]
    outlineTotal: NotRequired[int]


class PageText(Page, Outline):
    kind: str
    digest: str
    text: str
    nextCursor: str | None


class Backlink(TypedDict):
    kind: EdgeKind
    page: Page


class Backlinks(TypedDict):
    backlinks: list[Backlink]
    nextCursor: str | None


class Neighbor(TypedDict):
    distance: int
    node: Page


class Neighbors(TypedDict):
    neighbors: list[Neighbor]
    nextCursor: str | None


class Mention(TypedDict):
    excerpt: str
    page: Page


class Mentions(TypedDict):
    mentions: list[Mention]
    nextCursor: str | None


PathEdge = TypedDict("PathEdge", {"from": str, "to": str, "kind": EdgeKind})


class PagePath(TypedDict):
    nodes: list[Page]
    edges: list[PathEdge]


class Source(Page):
    quote: str
    section: Section


class Answer(TypedDict):
    found: bool
    answer: str
    sources: list[Source]
    missing: list[str]
    weak: bool
    written: bool
    notice: NotRequired[str]
    nearest: NotRequired[list[Page]]


class Receipt(TypedDict):
    receipt: str


class PageList(TypedDict):
    pages: list[Page]
    total: int
    nextCursor: str | None


class SourceInfo(TypedDict):
    name: str
    routePath: str
    pages: int
    versions: list[str]
    languages: list[str]
    commit: str | None
    version: NotRequired[str | None]
    parts: NotRequired[dict[str, str]]
    missing: NotRequired[list[str]]


class RemovedSource(TypedDict):
    removed: str


class SourceList(TypedDict):
    sources: list[SourceInfo]


class PromptArgument(TypedDict):
    name: str
    description: str
    required: bool


class PromptInfo(Page):
    slug: str
    name: str
    kind: str
    arguments: list[PromptArgument]


class PromptList(TypedDict):
    prompts: list[PromptInfo]


class PromptText(PromptInfo):
    text: str


def page_of(page: pages.Page, base_url: str) -> Page:
    shape: Page = {
        "id": page.id,
        "title": page.title,
        "description": page.description,
        "routePath": page.route_path,
        "sourcePath": page.source_path,
        "url": base_url + page.url_path,
    }
    if page.published_url:
        shape["publishedUrl"] = page.published_url
    return shape


def cited(page: Page, section: Section, quote: str) -> Source:
    """Describe a quote, with URLs that lead to its section."""
    anchor = f"#{section['anchor']}" * bool(section["anchor"])
    source: Source = {**page, "url": page["url"] + anchor, "quote": quote, "section": section}
    if "publishedUrl" in page:
        published = section.get("publishedAnchor", section["anchor"])
        source["publishedUrl"] = page["publishedUrl"] + f"#{published}" * bool(published)
    return source


def source_of(source: OpenSource, snapshot: Snapshot) -> SourceInfo:
    facts, contents = source.facts, snapshot.overview.contents[source.mount]
    shape: SourceInfo = {
        "name": facts.name,
        "routePath": f"/{facts.name}",
        "pages": contents.pages,
        "versions": contents.versions,
        "languages": contents.languages,
        "commit": facts.commit,
    }
    if package := facts.package:
        shape["version"] = package.version
        shape["parts"], shape["missing"] = package.parts, package.missing
    return shape


def section_of(page: pages.Page, heading: headings.Heading | None) -> Section:
    """Name a section. Text above the first heading has the page's title, and no anchor."""
    if heading is None:
        return {"heading": page.title, "anchor": ""}
    section: Section = {"heading": heading.text, "anchor": heading.anchor}
    if (published := published_anchor(page, heading.anchor)) != heading.anchor:
        section["publishedAnchor"] = published
    return section


def outline_of(page: pages.Page, listed: Sequence[headings.Heading], start: int | None) -> Outline:
    """Describe a page's headings. `start` is that of the one section which is being read."""
    shape: Outline = {
        "outline": [{"heading": h.text, "anchor": h.anchor, "level": h.level} for h in listed]
    }
    if len(listed) < len(page.outline):
        shape["outlineTotal"] = len(page.outline)
    if start is not None:
        shape["section"] = section_of(page, heading_at(page.document, start))
    return shape


def prompt_of(prompt: Prompt, base_url: str) -> PromptInfo:
    return {
        **page_of(prompt.page, base_url),
        "slug": prompt.name,
        "name": prompt.name,
        "kind": prompt.kind,
        "arguments": [
            {
                "name": argument.name,
                "description": argument.description,
                "required": argument.required,
            }
            for argument in prompt.arguments
        ],
    }
