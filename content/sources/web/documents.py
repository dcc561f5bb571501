"""A downloaded page: its links, what it asks of crawlers, and its text with other links."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeAlias

from selectolax.lexbor import LexborHTMLParser

from ...formats.markdown.links import read_links
from ...formats.markdown.structure import read_structure
from ...formats.markdown.syntax import Span, apply_edits
from ...problems import Attempt
from ...text.decoding import Unreadable, decode
from .client import AGENT
from .scope import address
from .state import Resource

Relink: TypeAlias = Callable[[str], str]

_REFRESH = re.compile(r"""url\s*=\s*['"]?([^'"]+)""", re.IGNORECASE)
# Elements that need no end tag are left out.
_TAG = re.compile(
    rb"<(/?)(?!(?:area|br|col|d[dt]|hr|img|input|li|link|meta|option|p|source|t[dhr]|wbr)\b)"
    rb"([a-z][\w-]*+)[^<>]*+(?<!/)>"
)
_MAX_DEPTH = 3000
_ADDRESSEE = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)", re.DOTALL)


class HtmlDocument:
    """An HTML page, which may also redirect or name its Markdown copy."""

    def __init__(self, url: str, resource: Resource, body: bytes) -> None:
        _require_shallow(body)
        self._tree = tree = LexborHTMLParser(_declared(resource, body) or body, encoding=True)
        self.base = address(next(self._values("base[href]", "href"), ""), url) or url
        metas = self._values(f"meta[name=robots i], meta[name={AGENT} i]", "content")
        self.rules = _rules(resource.robots) | _words(metas)
        self.copies = [*self._values("link[rel~=alternate i][type='text/markdown' i]", "href")]
        # One in `noscript` is a fallback, and the page stands.
        refresh = tree.css_first(":not(noscript) > meta[http-equiv=refresh i]")
        found = refresh and _REFRESH.search(refresh.attributes.get("content") or "")
        self.redirect = address(found[1], self.base) if found else None

    def links(self) -> Iterable[str]:
        return self._values("a[href], area[href]", "href")

    def relinked(self, relink: Relink) -> str:
        # The text is saved as UTF-8, whatever these say.
        for node in self._tree.css("base, meta[charset], meta[http-equiv]"):
            node.decompose()
        for name in ("href", "src", "poster"):
            for node in self._tree.css(f"body [{name}]"):
                node.attrs[name] = relink(node.attributes[name] or "")
        return self._tree.html or ""

    def _values(self, selector: str, name: str) -> Iterator[str]:
        return (node.attributes.get(name) or "" for node in self._tree.css(selector))


class MarkdownDocument:
    """A Markdown page or an `llms.txt`."""

    redirect = None
    copies = ()

    def __init__(self, url: str, resource: Resource, body: bytes) -> None:
        self.base, self.rules = url, _rules(resource.robots)
        self._text = text = decode((_declared(resource, body) or "").encode() or body)
        self._links: dict[Span, str] = {}
        with Attempt():  # The reader will report a page that cannot be parsed.
            structure = read_structure(text, mdx=url.endswith(".mdx"))
            in_tags = (link for link in read_links(text, structure) if link.form == "attribute")
            self._links |= {(link.start, link.end): link.target for link in in_tags}
            self._links |= {link.span: link.url for link in structure.destinations}

    def links(self) -> Iterable[str]:
        return self._links.values()

    def relinked(self, relink: Relink) -> str:
        changed = ((span, old, relink(old)) for span, old in self._links.items())
        return apply_edits(self._text, ((*span, new) for span, old, new in changed if new != old))


Document: TypeAlias = HtmlDocument | MarkdownDocument
"""Making one may raise `Unreadable`."""


def _require_shallow(body: bytes) -> None:
    """Refuse a page before it is parsed, since that takes time by the square of its depth."""
    opened: Counter[bytes] = Counter()
    depth = 0
    for tag in _TAG.finditer(body.lower()):
        step = -min(opened[tag[2]], 1) if tag[1] else 1
        opened[tag[2]] += step
        if (depth := depth + step) > _MAX_DEPTH:
            raise Unreadable(f"its elements are nested more than {_MAX_DEPTH:,} deep")


def _declared(resource: Resource, body: bytes) -> str | None:
    """Return the text in the encoding that its header names, unless that is plainly wrong."""
    with suppress(LookupError, ValueError):
        # As in browsers, Latin-1 means Windows-1252.
        is_latin = resource.charset in ("iso-8859-1", "latin1")
        text = body.decode("cp1252" if is_latin else resource.charset or "")
        return text.encode().decode("utf-8-sig")
    return None


def _rules(headers: Iterable[str]) -> set[str]:
    """Return the rules in `X-Robots-Tag` headers, less those for some other crawler."""
    named = ((header, _ADDRESSEE.match(header.lower())) for header in headers)
    ours = ((to[2] if to else header) for header, to in named if not to or to[1] == AGENT.lower())
    return _words(ours)


def _words(texts: Iterable[str]) -> set[str]:
    # A `none` after a colon is a value, as in `max-image-preview: none`.
    words = set(re.split(r"[\s,;]+", re.sub(r":\s*", ":", ",".join(texts).lower())))
    return words | {"noindex", "nofollow"} if "none" in words else words
