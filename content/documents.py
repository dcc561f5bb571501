"""A file, parsed: all that can be known about it without looking at other pages."""

import hashlib
import posixpath
import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

from .folder import Folder, Listing, Problem, Stamp
from .markdown.decoding import Unreadable
from .markdown.front_matter import FrontMatter, split_front_matter
from .markdown.headings import Heading, other_anchors, read_headings, title_heading
from .markdown.includes import Origin, expand_includes
from .markdown.links import Link, read_links
from .markdown.plain import inline_text, shorten
from .markdown.structure import Structure, read_structure
from .markdown.syntax import is_mdx

_DESCRIPTION_CHARS = 200
_NOT_PROSE = re.compile(r"\[\[|\{|<[A-Z]|:::|!\[|\[!\[|-+8<|<<<")


@dataclass(frozen=True, slots=True)
class Document:
    path: str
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

    @property
    def mdx(self) -> bool:
        return is_mdx(self.path)

    @property
    def kind(self) -> str:
        return _kind(self.path, self.front)

    def origin(self, offset: int) -> Origin:
        return self.origins[bisect_right(self.origins, offset, key=lambda at: at.offset) - 1]

    def place(self, offset: int) -> tuple[str, int]:
        """The file and line that an offset in the text came from."""
        origin = self.origin(offset)
        return origin.file, origin.line + self.text.count("\n", origin.offset, offset)


@dataclass(frozen=True, slots=True)
class Source:
    """The outcome of reading one file. A draft or an unreadable file has no document."""

    stamp: Stamp
    document: Document | None
    problems: tuple[Problem, ...]
    needs: dict[str, Stamp | None]
    """The files that its includes looked for, and how each stood."""

    def includes_are_current(self, folder: Folder, listing: Listing) -> bool:
        return all(
            (listing.markdown.get(path) or folder.stamp(path)) == seen
            for path, seen in self.needs.items()
        )


def read_sources(
    folder: Folder, listing: Listing, known: Mapping[str, Source]
) -> dict[str, Source]:
    """Read every listed file, apart from those that are known and have not changed."""
    sources = {}
    for path, stamp in sorted(listing.markdown.items()):
        source = known.get(path)
        if not (source and source.stamp == stamp and source.includes_are_current(folder, listing)):
            source = _read(folder, path, stamp)
        sources[path] = source
    return sources


def _read(folder: Folder, path: str, stamp: Stamp) -> Source:
    try:
        source = folder.read(path)
    except Unreadable as error:
        return Source(stamp, None, (Problem(path, None, f"skipped: {error}"),), {})
    front, start = split_front_matter(source)
    problems = [Problem(path, 1, f"broken front matter: {front.fault}")] if front.fault else []
    if front.draft:
        return Source(stamp, None, tuple(problems), {})

    needs: dict[str, Stamp | None] = {}

    def load(included: str) -> str | None:
        needs[included] = folder.stamp(included)
        try:
            return folder.read(included)
        except Unreadable:
            return None

    body = re.sub(r"\A(?:[ \t]*\n)+", "", source[start:])
    header = source[: len(source) - len(body)]
    expansion = expand_includes(path, body, header.count("\n") + 1, load, folder.max_file_bytes)
    problems += [
        Problem(file, line, f"broken include: {target}", target)
        for file, line, target in expansion.failed
    ]
    document = _parse(path, front, header, expansion.text, tuple(expansion.origins))
    return Source(stamp, document, tuple(problems), needs)


def _parse(
    path: str, front: FrontMatter, header: str, text: str, origins: tuple[Origin, ...]
) -> Document:
    structure = read_structure(text, mdx=is_mdx(path))
    headings = read_headings(text, structure)
    heading, at = title_heading(text, structure, headings)
    preceded = _summary(text[:at], structure) or (headings and headings[0].start < at)
    return Document(
        path=path,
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
        origins=origins,
        header="" if _kind(path, front) == "page" else header,
    )


def _kind(path: str, front: FrontMatter) -> str:
    if posixpath.basename(path).lower() == "skill.md" or front.kind == "skill":
        return "skill"
    return "prompt" if front.kind == "prompt" else "page"


def _summary(text: str, structure: Structure) -> str:
    for start, end in structure.paragraphs:
        paragraph = text[start : min(end, start + 2000)]
        is_prose = not _NOT_PROSE.match(paragraph) or paragraph.rstrip().endswith(".")
        if is_prose and (words := inline_text(paragraph)):
            return shorten(words, _DESCRIPTION_CHARS)
    return ""
