"""A page's Markdown, parsed: all that can be known about it without looking at other pages."""

import hashlib
import posixpath
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from zlib import crc32

from msgspec import Struct

from ..formats.markdown.front_keys import FrontMatter, kind_of
from ..formats.markdown.headings import Heading, other_anchors, read_headings, title_heading
from ..formats.markdown.links import Link, read_links
from ..formats.markdown.plain import inline_text, shorten, visible_text
from ..formats.markdown.structure import Structure, read_structure
from ..formats.markdown.syntax import FOOTNOTE_MARK, apply_edits, covers, is_mdx
from ..formats.marks import Origin, Reference, Target, Unmarked
from ..generators.navigation import Entry, summary_entries
from ..text.languages import detect, tag_of

_DESCRIPTION_CHARS = 200
_SAMPLE_CHARS = 1500
_NOT_PROSE = re.compile(r"\[\[|\{|<[A-Z]|:::|!\[|\[!\[|-+8<|<<<")
# mkdocstrings' `[words][package.Name]` and ``[`package.Name`][]``.
_AUTOREF = re.compile(
    r"\[(?<![\w\]\\]\[)(?P<words>(?:[^\[\]]|\[[^\[\]]*+\]){1,200}+)\]\[(?P<name>[\w.-]*+)\]"
)


class Document(Struct, frozen=True, array_like=True):
    """A page's Markdown, with its includes expanded, and all that was found in it."""

    path: str
    """Within its source."""
    kind: str
    """One of "page", "prompt" and "skill"."""
    front: FrontMatter
    text: str
    digest: str
    summary: str
    """The first paragraph, shortened."""
    heading: str
    """The first H1."""
    opens_with_title: bool
    headings: tuple[Heading, ...]
    anchors: tuple[str, ...]
    links: tuple[Link, ...]
    code: tuple[int, ...]
    code_blocks: tuple[int, ...]
    hidden: tuple[int, ...]
    """These three are boundaries, as in `Structure`."""
    origins: tuple[Origin, ...]
    header: str
    """What precedes the text in the file. Kept for prompts and skills only."""
    language: str | None
    """As it declares, or else as its words suggest."""
    targets: tuple[Target, ...]
    references: tuple[Reference, ...]

    @property
    def mdx(self) -> bool:
        return is_mdx(self.path)

    def origin(self, offset: int) -> Origin:
        return self.origins[bisect_right(self.origins, offset, key=lambda at: at.offset) - 1]

    def place(self, offset: int) -> tuple[str, int | None]:
        """Return the file and line that an offset in the text came from."""
        origin = self.origin(offset)
        lines = self.text.count("\n", origin.offset, offset)
        return origin.file, origin.line + lines if origin.line else None


class Metadata(Struct, array_like=True, gc=False):
    """The part of a document that its source's other pages need. A build holds only these."""

    path: str
    kind: str
    front: FrontMatter
    heading: str
    opens_with_title: bool
    language: str | None
    targets: tuple[Target, ...]
    references: tuple[Reference, ...]
    entries: tuple[Entry, ...]
    """Its links, if they are a table of contents, as in the `SUMMARY.md` of mdBook and GitBook."""
    root_links: frozenset[str]
    """The targets of its links that start at the site's root."""
    outline: int
    """A checksum of its headings."""
    digest: str
    description: str
    chars: int
    location: tuple[int, int] = (0, 0)
    """The offset and length of the document in its store."""

    @property
    def is_summary(self) -> bool:
        return posixpath.basename(self.path) == "SUMMARY.md"

    def differs_only_in_text(self, other: "Metadata") -> bool:
        """Return whether either gives the source the same pages, names and order."""
        own = ("outline", "digest", "description", "chars", "location")
        names = (name for name in self.__struct_fields__ if name not in own)
        return all(getattr(self, name) == getattr(other, name) for name in names)


def metadata_of(document: Document) -> Metadata:
    links = (link.target for link in document.links if not link.embed)
    metadata = Metadata(
        path=document.path,
        kind=document.kind,
        front=document.front,
        heading=document.heading,
        opens_with_title=document.opens_with_title,
        language=document.language,
        targets=document.targets,
        references=tuple(replace(r, start=0, end=0) for r in document.references),
        entries=(),
        root_links=frozenset(target for target in links if target.startswith("/")),
        outline=crc32(ascii([(h.text, h.anchor) for h in document.headings]).encode()),
        digest=document.digest,
        description=document.front.description or document.summary,
        chars=len(document.text),
    )
    if metadata.is_summary:
        metadata.entries = tuple(summary_entries(document.text))
    return metadata


def parse(path: str, front: FrontMatter, header: str, unmarked: Unmarked) -> Document:
    text = unmarked.text
    structure = read_structure(text, mdx=is_mdx(path))
    headings = read_headings(text, structure)
    heading, at = title_heading(text, structure, headings)
    preceded = at and (_summary(text[:at], structure) or (headings and headings[0].start < at))
    return Document(
        path=path,
        kind=(kind := kind_of(path, front)),
        front=front,
        text=text,
        digest=hashlib.sha256(f"{header}{text}".encode()).hexdigest()[:32],
        summary=_summary(text, structure),
        heading=heading,
        opens_with_title=bool(heading) and not preceded,
        headings=headings,
        anchors=other_anchors(text, structure, headings),
        links=read_links(text, structure),
        code=structure.code,
        code_blocks=structure.code_blocks,
        hidden=structure.hidden,
        origins=unmarked.origins,
        header="" if kind == "page" else header,
        language=tag_of(front.language) or detect(f"{front.title} {_prose(text, structure)}"),
        targets=tuple(_anchored(*pair, headings) for pair in unmarked.targets),
        references=(*unmarked.references, *_autorefs(text, structure)),
    )


def _summary(text: str, structure: Structure) -> str:
    for start, end in structure.paragraphs:
        paragraph = text[start : min(end, start + 2000)]
        marks = (m.span() for m in FOOTNOTE_MARK.finditer(paragraph))
        unmarked = [(a, b, "") for a, b in marks if not covers(structure.code, start + a)]
        paragraph = apply_edits(paragraph, unmarked)
        is_prose = not _NOT_PROSE.match(paragraph) or paragraph.rstrip().endswith(".")
        if is_prose and (words := inline_text(paragraph, structure.labels)):
            return shorten(words, _DESCRIPTION_CHARS)
    return ""


def _prose(text: str, structure: Structure) -> str:
    """Return the start of the text, without its code."""
    sample = ""
    for start, end in list(pairwise((0, *structure.code[:200], len(text))))[::2]:
        if (
            len(sample := f"{sample} {text[start : min(end, start + _SAMPLE_CHARS)]}")
            > _SAMPLE_CHARS
        ):
            break
    return visible_text(sample)


def _anchored(offset: int, target: Target, headings: Sequence[Heading]) -> Target:
    n = bisect_left(headings, offset, key=lambda heading: heading.tail[0])
    if target.anchor or n == len(headings):
        return target
    return replace(target, anchor=headings[n].anchor, title=headings[n].text)


def _autorefs(text: str, structure: Structure) -> Iterator[Reference]:
    linked = {destination.whole[0] for destination in structure.destinations}
    for match in _AUTOREF.finditer(text) if "][" in text else ():
        if match.start() not in linked and not covers(structure.code, match.start()):
            name = match["name"] or match["words"].strip("`")
            yield Reference("autoref", (name,), match["words"], *match.span())
