"""A file, parsed: all that can be known about it without looking at other pages."""

import hashlib
import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from .folder import Blocked, Folder, Listing, Problem, Stamp
from .markdown.decoding import Unreadable
from .markdown.front_matter import FrontMatter, split_front_matter
from .markdown.headings import Heading, other_anchors, read_headings, title_heading
from .markdown.includes import Origin, expand_includes
from .markdown.links import Link, read_links
from .markdown.plain import inline_text, shorten
from .markdown.structure import Structure, read_structure
from .markdown.syntax import is_mdx
from .mishaps import Attempt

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
    document: Document | None = None
    problems: tuple[Problem, ...] = ()
    needs: dict[str, Stamp | None] = field(default_factory=dict)
    """The files that its includes looked for, and how each stood."""
    blocked: tuple[Blocked, ...] = ()
    """The file itself, or those that it includes."""

    def needs_no_reading(self, folder: Folder, listing: Listing) -> bool:
        """Whether its includes are as they were, and what was blocked still is."""
        return all(
            _stamp(folder, listing, path) == seen for path, seen in self.needs.items()
        ) and all(
            folder.is_blocked(path, self.needs.get(path) or self.stamp) for path, _ in self.blocked
        )


def read_sources(
    folder: Folder, listing: Listing, known: Mapping[str, Source]
) -> dict[str, Source]:
    """Read every listed file, apart from those that are known and have not changed."""
    sources = {}
    for path, stamp in sorted(listing.markdown.items()):
        source = known.get(path)
        if not (source and source.stamp == stamp and source.needs_no_reading(folder, listing)):
            source = _read(folder, listing, path)
        sources[path] = source
    return sources


def are_one_version(sources: Mapping[str, Source], folder: Folder, later: Listing) -> bool:
    """Whether no file has gone or been replaced since it was read. An edit in place is neither."""
    read = [(path, source.stamp) for path, source in sources.items()]
    included = [need for source in sources.values() for need in source.needs.items()]
    stamps = ((seen, _stamp(folder, later, path)) for path, seen in [*read, *included])
    return all((seen and seen.inode) == (now and now.inode) for seen, now in stamps)


def skipped(path: str, stamp: Stamp, reason: object) -> Source:
    return Source(stamp, problems=(Problem(path, None, f"skipped: {reason}"),))


def _stamp(folder: Folder, listing: Listing, path: str) -> Stamp | None:
    return listing.markdown.get(path) or folder.stamp(path)


def _read(folder: Folder, listing: Listing, path: str) -> Source:
    stamp = listing.markdown[path]
    try:
        text = folder.read(path, stamp)
    except Unreadable as error:
        return skipped(path, stamp, error)
    except OSError as error:
        return Source(stamp, blocked=(Blocked.by(error, path),))
    includes = _Includes(folder, listing)
    with Attempt() as parsing:
        source = _expand(path, stamp, text, includes.load, folder.max_file_bytes)
    if parsing.mishap:
        source = skipped(path, stamp, f"it cannot be parsed ({parsing.mishap})")
    return replace(source, needs=includes.needs, blocked=tuple(includes.blocked))


class _Includes:
    """Loads what one file includes, and notes how each of those files stood."""

    def __init__(self, folder: Folder, listing: Listing) -> None:
        self.needs: dict[str, Stamp | None] = {}
        self.blocked: list[Blocked] = []
        self._folder, self._listing = folder, listing

    def load(self, path: str) -> str | None:
        stamp = self.needs.setdefault(path, _stamp(self._folder, self._listing, path))
        try:
            return self._folder.read(path, stamp) if stamp else None
        except Unreadable:
            return None
        except OSError as error:
            self.blocked.append(Blocked.by(error, path))
            return None


def _expand(
    path: str, stamp: Stamp, source: str, load: Callable[[str], str | None], limit: int
) -> Source:
    front, start = split_front_matter(source)
    problems = [Problem(path, 1, f"broken front matter: {front.fault}")] if front.fault else []
    if front.draft:
        return Source(stamp, None, tuple(problems))
    body = re.sub(r"\A(?:[ \t]*\n)+", "", source[start:])
    header = source[: len(source) - len(body)]
    expansion = expand_includes(path, body, header.count("\n") + 1, load, limit)
    problems += [
        Problem(file, line, f"broken include: {target}", target)
        for file, line, target in expansion.failed
    ]
    document = _parse(path, front, header, expansion.text, tuple(expansion.origins))
    return Source(stamp, document, tuple(problems))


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
