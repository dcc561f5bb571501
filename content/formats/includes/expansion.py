"""Expand the includes of every dialect, from files that may themselves be served."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from ..configs import MKDOCS, dig, plugin_options, read_config
from ..markdown.front_matter import split_front_matter
from ..markdown.syntax import Span, is_markdown, is_mdx
from ..markdown.writing import fenced
from ..marks import Place
from ..reading import MAX_INCLUDE_DEPTH, Reading
from . import mkdocs
from .directives import Include, find_includes
from .regions import Regions
from .selectors import Selection

_PAD = re.compile(r"[ \t>]*")
_SECTION_MARK = re.compile(r"^.*-8<-+ \[(?:start|end):[\w-]+\].*\n?", re.MULTILINE)
_BOOK_MARK = re.compile(r"^.*\bANCHOR(?:_END)?: ?[\w-]+.*\n?", re.MULTILINE)
_SHARED_FOLDERS = ("snippets", "_includes", "includes")
_GUESSED_PROJECT = "../.."


class _Excerpt(NamedTuple):
    place: Place
    text: str


def expand_includes(text: str, place: Place, reading: Reading) -> str:
    """Return the text with includes expanded and their origins marked. A failed one stays as is."""
    expander = _Expander(reading)
    expander.expand(text, place, (place.file,), "")
    for name in mkdocs.appended(reading):
        expander.append(name, place)
    return "".join(expander.parts)


class _Expander:
    def __init__(self, reading: Reading) -> None:
        self.parts: list[str] = []
        self._reading = reading
        self._open = cache(partial(_open, reading))

    def expand(self, text: str, place: Place, chain: tuple[str, ...], indent: str) -> None:
        reading = self._reading
        position, searched, pad = 0, 0, _pad(text, 0)
        for include in find_includes(text, mdx=is_mdx(place.file)):
            before, written = text[position : include.start], text[include.start : include.end]
            self._emit(before, place, indent)
            place = place.down(before.count("\n"))
            if line_start := text.rfind("\n", searched, include.start) + 1:
                pad = _pad(text, line_start)
            searched, margin, refusals = include.start, indent + pad, reading.refusals
            found = [self._fetch(part, include, chain, len(margin)) for part in include.selections]
            if None in found:
                self._emit(written, place, indent)
                # An example need name no real file. One that is too large is no example.
                if not include.is_example or reading.refusals > refusals:
                    failed = include.selections[found.index(None)]
                    tried = mkdocs.based_paths(failed.path, include.form, reading)
                    tried[:0] = _candidates(failed.path, place.file, _GUESSED_PROJECT)
                    reading.broken(place, failed.written, tried)
            else:
                self._emit(written[: -len(written.lstrip())], place, indent)
                for n, (source, content) in enumerate(filter(None, found)):
                    self._emit("\n" + pad if n else "", place, indent)
                    if is_markdown(source.file) and not include.in_code and not include.fence:
                        self.expand(content, source, (*chain, source.file), margin)
                    else:
                        self._emit(content, source, margin)
            place, position = place.down(written.count("\n")), include.end
        self._emit(text[position:], place, indent)

    def append(self, name: str, page: Place) -> None:
        """Add a file that MkDocs puts at the end of every page."""
        reading = self._reading
        paths = mkdocs.based_paths(name, "snippet", reading)
        path, file = next(((path, f) for path in paths if (f := self._open(path))), ("", None))
        text = mkdocs.without_unused(file.text, "".join(self.parts)) if file else None
        if text is None or not reading.reserve(len(text)):
            reading.omit(
                page, f"`auto_append` left out: {name} is not in the docs or their project"
            )
        elif text.strip():
            self.parts.append("\n\n")
            self.expand(text, Place(path, 1), (page.file, path), "")

    def _emit(self, text: str, place: Place, indent: str) -> None:
        if text:
            self.parts += self._reading.at(place), text.replace("\n", "\n" + indent)

    def _fetch(
        self, selection: Selection, include: Include, chain: tuple[str, ...], margin: int
    ) -> _Excerpt | None:
        """Return the selected text, if there is room for it."""
        reading = self._reading
        if not reading.may_include() or len(chain) > MAX_INCLUDE_DEPTH:
            return None
        based = mkdocs.based_paths(selection.path, include.form, reading)
        for path in (*based, *_candidates(selection.path, chain[-1], reading.files.project or ".")):
            if path in chain or not (file := self._open(path)):
                continue
            spans = _spans(file, selection, include.form, reading)
            size = sum(end - start for start, end in spans)
            if not spans or not reading.reserve(size):
                return None
            marks = _BOOK_MARK if include.form in ("book", "rustdoc") else _SECTION_MARK
            padded = marks.sub("", "".join(file.text[a:b] for a, b in spans)).rstrip("\n")
            content = bare = padded.lstrip("\n")
            if include.fence:
                language, title = include.fence
                content = fenced(bare, language or posixpath.splitext(path)[1][1:], title)
            # Each line is indented, and in a list of snippets a line break precedes the first.
            breaks = content.count("\n") + (include.form == "snippets")
            if not reading.reserve(len(content) - len(bare) + breaks * margin):
                return None
            return _Excerpt(
                Place(path, file.line_at(spans[0][0]) + len(padded) - len(bare)), content
            )
        return None


def _spans(file: Regions, selection: Selection, form: str, reading: Reading) -> list[Span]:
    """Return the parts of the file that are asked for, or none if the file lacks them."""
    if form == "jinja":
        plugin = plugin_options(reading.nearest_config(MKDOCS, read_config), "include-markdown")
        markers = (selection.markers.get(key, dig(plugin, key) or "") for key in ("start", "end"))
        return file.between(*map(str, markers))
    if selection.region:
        # Only `rustdoc_include` joins the regions that share a name.
        regions = file.regions(selection.region)[: None if form == "rustdoc" else 1]
        if not regions and form == "comment" and selection.region in file.sections:
            regions = [file.sections[selection.region]]
    else:
        # Lines count from the top of the file, front matter and all.
        regions = [(0 if selection.ranges else file.body_start, len(file.text))]
    if not selection.ranges:
        return regions
    spans = (file.lines(region, *lines) for region in regions for lines in selection.ranges)
    return [(start, end) for start, end in spans if start < end]


def _open(reading: Reading, path: str) -> Regions | None:
    if (source := reading.files.load(path)) is None:
        return None
    return Regions(source, split_front_matter(source)[1] if is_markdown(path) else 0)


def _pad(text: str, line_start: int) -> str:
    """Return the indentation and quote marks that open a line."""
    return match[0] if (match := _PAD.match(text, line_start)) else ""


def _candidates(target: str, file: str, project: str) -> Iterator[str]:
    """Yield the paths that an include may mean: from the file, the docs folder or the project."""
    if not target:
        return
    here = posixpath.dirname(file)
    rooted = re.sub(r"^(?:@site|@|~)?/", "", target)
    paths = [posixpath.join(here, target)] if rooted == target else []
    if not target.startswith("../"):
        if not target.startswith("."):
            paths += [rooted, *(f"{shared}/{rooted}" for shared in _SHARED_FOLDERS)]
            paths += [rooted.removeprefix(project) for project in ("docs/", "content/")]
        paths += ["../" * up + rooted for up in range(1, project.count("..") + 1)]
    else:
        paths.append(target)
    for path in dict.fromkeys(map(posixpath.normpath, paths)):
        if not posixpath.splitext(path)[1]:
            yield f"{path}.md"
        yield path
