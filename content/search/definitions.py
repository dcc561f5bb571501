"""Find where a name is defined: a function, a flag, a setting or an error code."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from ..formats.markdown.syntax import covers
from ..pages.catalog import Catalog
from ..pages.documents import Document
from ..pages.page import Page, per_page
from ..pages.versions import is_changelog
from .retrievers.base import Clause, Query, Searcher

_MOST_PAGES, _MOST_NAMES = 12, 4
_NAME = r"(?:--?|[@$.])?[^\W\d][\w$]{0,99}+(?:(?:[-./#]|::?)[\w$]{1,100}+){0,12}+"
_SEPARATOR = re.compile(r"(?<=\w)(?:[.#]|::)")
_CODE_LIKE = re.compile(r"^[-@$.]|_|\w[./#:]+[^\W\d]\w|[a-z][A-Z]|[A-Z]-?\d{3}|[a-z]-[a-z]+-[a-z]")
_IN_A_QUERY = re.compile(rf"(?<![\w./-])(?P<quoted>`)?(?P<name>{_NAME})(?P<called>\()?")
_ALONE = re.compile(rf"[`\"']?(?P<name>{_NAME})(?P<called>\(\))?[`\"']?\??")
# `send_file`, `class Pot(size)`, `-v, --verbose LEVEL`, `E501: too long` and `too-long (E501)`.
_DECLARED = re.compile(
    r"(?:^(?:(?:class|def|function|interface|type|enum|new|async|static|Error) )?|(?<=[,|/] ))"
    rf"(?P<name>{_NAME})(?:(?P<called>\()|(?=$|[,<\[=?]|: | [-–(<\[|/A-Z]))"
)
_ERROR_CODE = re.compile(r"(?<=[(\[])[A-Z]{1,8}-?\d{3,}(?=[)\]])")
_ENTRY = re.compile(
    r"\n[ \t>]*+(?:[-*+] ++|\| *+|(?=[^\n]{1,200}+\n\n?: ))(?:<a [^<>\n]*+></a>)?[*\[]{0,3}+"
    r"`(?P<code>[^`\n]{1,200}+)`"
)
"""A list item, a table's row or a defined term that opens with code."""


class Kind(IntEnum):
    """What makes a place a definition, the surest last."""

    ENTRY, HEADING, CODE_HEADING, TITLE, OBJECT = range(5)


class Definition(NamedTuple):
    """The place in a page at which a name is defined."""

    name: str
    start: int
    kind: Kind

    @property
    def is_section(self) -> bool:
        return self.kind > Kind.ENTRY


class Defined(NamedTuple):
    """A definition that fits a name."""

    page: Page
    definition: Definition
    fit: tuple[int, ...]
    """Greater is better."""


def definitions_in(page: Page, document: Document) -> Iterator[Definition]:
    if is_changelog(page):
        return
    text, starts = document.text, {h.anchor: h.start for h in document.headings}
    objects = [target for target in document.targets if target.kind == "object"]
    for target in objects:
        # A module has an anchor, and no heading.
        start = starts.get(target.anchor) or max(text.find(f'<a id="{target.anchor}"'), 0)
        yield Definition(target.name, start, Kind.OBJECT)
    described = {target.anchor for target in objects}
    for heading in (h for h in document.headings if h.anchor not in described):
        is_code = text[heading.start : heading.tail[0]].strip("#* \t").startswith("`")
        for name in _declared(heading.text, is_code=is_code):
            kind = Kind.CODE_HEADING if is_code else Kind.HEADING
            yield Definition(
                name, heading.start, Kind.TITLE if heading.text == page.title else kind
            )
    if not document.opens_with_title or page.title != document.heading:
        for name in _declared(page.title, is_code=False):
            yield Definition(name, 0, Kind.TITLE)
    for entry in _ENTRY.finditer("\n" + text):
        if not covers(document.code_blocks, entry.end() - 1):
            for name in _declared(entry["code"], is_code=True):
                yield Definition(name, entry.start(), Kind.ENTRY)


def terms_of(name: str) -> list[str]:
    """Return what a name is indexed by: its last part, its last two, and all of it."""
    parts = _parts(name.lower())
    return [parts[-1], f"end {'.'.join(parts[-2:])}", f"all {'.'.join(parts)}"]


def name_alone(text: str) -> str | None:
    """Return the name, if a query is nothing else."""
    return found["name"] if (found := _ALONE.fullmatch(text.strip())) else None


def names_in(text: str) -> list[str]:
    """Return the words of a question that are written as code is."""
    found = _IN_A_QUERY.findall(text)
    names = [name for quoted, name, called in found if quoted or called or is_code_like(name)]
    return list(dict.fromkeys(names))[:_MOST_NAMES]


def is_code_like(name: str) -> bool:
    return _CODE_LIKE.search(name) is not None


def look_up(
    catalog: Catalog, searcher: Searcher, names: Sequence[str], scope: Sequence[str] = ("/",)
) -> list[list[Defined]]:
    """Return the definitions of each name, the best first."""
    limit = _MOST_PAGES * catalog.versions.most_copies * catalog.most_translations
    queries = [
        Query([Clause("names", [[t]], 100**n) for n, t in enumerate(terms_of(name))], limit, scope)
        for name in names
    ]
    found = []
    for name, results in zip(names, searcher.search(queries) if queries else (), strict=True):
        fitting = [
            Defined(page, definition, fit)
            for page in catalog.preloading(catalog.by_key(each.key) for each in results.found)
            for definition in _by_last_part(page).get(terms_of(name)[0], ())
            if (fit := _fit(name, definition))
        ]
        found.append(sorted(fitting, key=lambda defined: defined.fit, reverse=True))
    return found


def is_member(name: str) -> bool:
    """Return whether a dotted name is that of something in a class."""
    return any(part[0].isupper() for part in _parts(name)[:-1])


@per_page
def _by_last_part(page: Page) -> dict[str, list[Definition]]:
    found = defaultdict(list)
    for definition in definitions_in(page, page.document):
        found[terms_of(definition.name)[0]].append(definition)
    return found


def _fit(name: str, definition: Definition) -> tuple[int, ...]:
    """Score a definition, or give nothing if it is another name's.

    One name may leave out parts of the other: `pydantic.Field` is `pydantic.fields.Field`.
    """
    asked, own = _parts(name), _parts(definition.name)
    short, long = sorted((asked, own), key=len)
    remaining = map(str.lower, long)
    if not all(part.lower() in remaining for part in short):
        # A package may offer what its companion defines, as `pydantic` does for `pydantic_core`.
        is_companion = own[0].startswith(f"{asked[0]}_") and own[1:] == asked[1:]
        return (True, 1, 1, True, Kind.ENTRY, 0) if is_companion else ()
    if not definition.is_section and long[-len(short) :] != short:
        return ()
    # The `get` of some class is not what `requests.get` asks for.
    if len(own) == 1 < len(asked) and not is_code_like(own[0]):
        return ()
    has_case = sum(part in long for part in short)
    is_top = not is_member(definition.name)
    return definition.is_section, has_case, len(short), is_top, definition.kind, -len(long)


def _parts(name: str) -> list[str]:
    return _SEPARATOR.split(name.lstrip("@.") or name)


def _declared(text: str, *, is_code: bool) -> Iterator[str]:
    """Yield the names that a heading or an entry declares. Ordinary words declare none."""
    yield from _ERROR_CODE.findall(text)
    position = 0
    while found := _DECLARED.search(text, position) if position else _DECLARED.match(text):
        name, position = found["name"], found.end()
        is_whole = name == text and (name.islower() or name.isupper())
        if is_code or is_whole or found["called"] or is_code_like(name):
            yield name
        if found["called"] or text.startswith(("<", "[", ":"), position):
            return  # What follows are its parameters.
