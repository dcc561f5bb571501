"""A file, parsed: all that can be known about it without looking at other pages."""

import hashlib
import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ..attempts import Attempt
from ..formats import reader_for
from ..formats.markdown.front_matter import FrontMatter, split_front_matter
from ..formats.markdown.headings import Heading, other_anchors, read_headings, title_heading
from ..formats.markdown.includes import Origin, expand_includes
from ..formats.markdown.links import Link, read_links
from ..formats.markdown.plain import inline_text, shorten
from ..formats.markdown.structure import Structure, read_structure
from ..formats.markdown.syntax import is_mdx
from ..sources.decoding import Unreadable
from ..sources.source import Blocked, Listing, Problem, Source, Stamp

_DESCRIPTION_CHARS = 200
_NOT_PROSE = re.compile(r"\[\[|\{|<[A-Z]|:::|!\[|\[!\[|-+8<|<<<")


@dataclass(frozen=True, slots=True)
class Document:
    """A page's Markdown, with its includes expanded, and all that was found in it."""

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
class ParsedFile:
    """The outcome of reading one file. A draft or an unreadable file has no document."""

    stamp: Stamp
    document: Document | None = None
    problems: tuple[Problem, ...] = ()
    needs: dict[str, Stamp | None] = field(default_factory=dict)
    """The files that its includes looked for, and how each stood."""
    blocked: tuple[Blocked, ...] = ()
    """The file itself, or those that it includes."""

    def is_current(self, source: Source, listing: Listing) -> bool:
        """Whether its includes are as they were, and what was blocked still is."""
        return all(
            _stamp(source, listing, path) == seen for path, seen in self.needs.items()
        ) and all(
            _is_blocked(source, path, self.needs.get(path) or self.stamp)
            for path, _ in self.blocked
        )


def read_files(
    source: Source, listing: Listing, known: Mapping[str, ParsedFile], max_bytes: int
) -> dict[str, ParsedFile]:
    """Read every listed file, apart from those that are known and have not changed."""
    files = {}
    for path, stamp in sorted(listing.pages.items()):
        parsed = known.get(path)
        if not (parsed and parsed.stamp == stamp and parsed.is_current(source, listing)):
            parsed = _read(source, listing, path, max_bytes)
        files[path] = parsed
    return files


def are_one_version(files: Mapping[str, ParsedFile], source: Source, later: Listing) -> bool:
    """Whether no file has gone or been replaced since it was read. An edit in place is neither."""
    read = [(path, parsed.stamp) for path, parsed in files.items()]
    included = [need for parsed in files.values() for need in parsed.needs.items()]
    stamps = ((seen, _stamp(source, later, path)) for path, seen in [*read, *included])
    return all((seen and seen.inode) == (now and now.inode) for seen, now in stamps)


def skipped(path: str, stamp: Stamp, reason: object) -> ParsedFile:
    return ParsedFile(stamp, problems=(Problem(path, None, f"skipped: {reason}"),))


def _stamp(source: Source, listing: Listing, path: str) -> Stamp | None:
    return listing.pages.get(path) or source.stamp(path)


def _is_blocked(source: Source, path: str, seen: Stamp) -> bool:
    try:
        with suppress(Unreadable):
            source.read(path, seen)
    except OSError:
        return True
    return False


def _read(source: Source, listing: Listing, path: str, max_bytes: int) -> ParsedFile:
    stamp = listing.pages[path]
    try:
        text = source.read(path, stamp)
    except Unreadable as error:
        return skipped(path, stamp, error)
    except OSError as error:
        return ParsedFile(stamp, blocked=(Blocked.by(error, path),))
    includes = _Includes(source, listing)
    with Attempt() as parsing:
        markdown = (reader_for(path) or str)(text)
        parsed = _expand(path, stamp, markdown, includes.load, max_bytes)
    if parsing.error:
        parsed = skipped(path, stamp, f"it cannot be parsed ({parsing.error})")
    return replace(parsed, needs=includes.needs, blocked=tuple(includes.blocked))


class _Includes:
    """Loads what one file includes, and notes how each of those files stood."""

    def __init__(self, source: Source, listing: Listing) -> None:
        self.needs: dict[str, Stamp | None] = {}
        self.blocked: list[Blocked] = []
        self._source, self._listing = source, listing

    def load(self, path: str) -> str | None:
        stamp = self.needs.setdefault(path, _stamp(self._source, self._listing, path))
        try:
            return self._source.read(path, stamp) if stamp else None
        except Unreadable:
            return None
        except OSError as error:
            self.blocked.append(Blocked.by(error, path))
            return None


def _expand(
    path: str, stamp: Stamp, markdown: str, load: Callable[[str], str | None], limit: int
) -> ParsedFile:
    front, start = split_front_matter(markdown)
    problems = [Problem(path, 1, f"broken front matter: {front.fault}")] if front.fault else []
    if front.draft:
        return ParsedFile(stamp, None, tuple(problems))
    body = re.sub(r"\A(?:[ \t]*\n)+", "", markdown[start:])
    header = markdown[: len(markdown) - len(body)]
    expansion = expand_includes(path, body, header.count("\n") + 1, load, limit)
    problems += [
        Problem(file, line, f"broken include: {target}", target)
        for file, line, target in expansion.failed
    ]
    document = _parse(path, front, header, expansion.text, tuple(expansion.origins))
    return ParsedFile(stamp, document, tuple(problems))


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
