"""Decide which sources a query is for: by its prefix, or by the names that it holds."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from ..failures import ResourceNotFound
from ..formats.markdown.plain import shorten
from ..pages.catalog import Catalog
from ..text.terms import STOP_WORDS, WORD, WORDS, folded, prepare
from .questions import read_message
from .retrievers.base import Field, Searcher

PRODUCT = re.compile(r"\b(?i:in|with|using)\s+([A-Z][^\W_]{0,40}[a-z][^\W_]{0,40})\b")
_MOST_LISTED = 30
_LEADS_TO_A_NAME = re.compile(r"(?i)\b(?:in|with|using|from|for|of)\s+(?:the\s+)?`?$")
_NEXT_WORD = re.compile(r"`? +([^\W\d]+)")
_OWN_SHARE = 0.8


class Scope(NamedTuple):
    """The part of the docs that is searched."""

    prefixes: tuple[str, ...]
    """A page's route and a slash must start with one of these."""
    searcher: Searcher
    """Within one source it is that source's own, so that the others sway no score or spelling."""
    sources: tuple[str, ...] = ()
    """The names of those that it keeps to, if there are others."""
    is_inferred: bool = False
    """Whether the query named them, and no prefix did."""

    def without_names(self, text: str) -> str:
        """Drop a source's name from a query if its pages never say it, as a handbook's may not."""
        for name in self.sources if self.is_inferred else ():
            if not all(self.searcher.count(_terms(name))):
                text = _mention(name).sub("", text)
        return text


class Scopes:
    """Knows the sources by their names."""

    def __init__(self, catalog: Catalog, whole: Searcher, own: Mapping[str, Searcher]) -> None:
        """Take the searcher of all sources, and each one's own by its mount."""
        self._catalog, self._whole, self._own = catalog, whole, own
        self.names = list(dict.fromkeys(mount.partition("/")[0] for mount in own if mount))
        """Without their versions."""

    @property
    def listing(self) -> str:
        """Return a sentence that names the sources."""
        more = len(self.names) - _MOST_LISTED
        listed = ", ".join(self.names[:_MOST_LISTED]) + f" and {more} more" * (more > 0)
        return f"The sources are: {listed}{', and the pages at /' * ('' in self._own)}."

    def of_prefix(self, prefix: str) -> Scope:
        """Return the scope under a route. Raise `ResourceNotFound` if it names no source."""
        start = self._catalog.scope(prefix)
        mounts = [
            m for m in self._own if m and (f"/{m}".startswith(start) or start[1:].startswith(m))
        ]
        if not mounts and self.names and not self._catalog.under(prefix):
            raise ResourceNotFound(
                f"No source is at {shorten(prefix, 200)!r}. {self.listing}",
                suggestions=[f"/{mount.rstrip('/')}" for mount in self._own][:_MOST_LISTED],
            )
        is_within = "" not in self._own or start[1:].startswith(tuple(mounts))
        if len(self._own) > len(mounts) == 1 and is_within:
            return Scope((start,), self._own[mounts[0]], (mounts[0].rstrip("/"),))
        return Scope((start,), self._whole)

    def of_query(self, text: str, previous: str = "") -> Scope:
        """Return the scope of the sources that a message names, or else of them all."""
        if len(self.names) + ("" in self._own) > 1:
            # A story names whatever else its teller uses, and a traceback every package on its way.
            parts = read_message(text, previous)
            for role in "question", "earlier":
                said = " ".join(part.text for part in parts if part.role == role)
                if named := tuple(name for name in self.names if self._is_named(name, said)):
                    # The pages at the root have no name, so any other product's may be theirs.
                    others = {word.lower() for word in PRODUCT.findall(said)} - {
                        *map(str.lower, named)
                    }
                    if others and "" in self._own:
                        break
                    searcher = self._whole if named[1:] else self.of_prefix(named[0]).searcher
                    return Scope(tuple(f"/{n}/" for n in named), searcher, named, is_inferred=True)
        return Scope(("/",), self._whole)

    def _is_named(self, name: str, text: str) -> bool:
        """Tell a source's name from an ordinary word, as in "limit the requests"."""
        mentions = list(_mention(name).finditer(text))
        if any(map(_reads_as_a_name, mentions)):
            return True
        return bool(mentions) and self._is_its_own(name)

    def _is_its_own(self, name: str) -> bool:
        """Return whether the other sources hardly use some word of a source's name."""
        terms = _terms(name)
        own = (s.count(terms) for mount, s in self._own.items() if mount.startswith(f"{name}/"))
        inside = map(sum, zip(*own, strict=True))
        pairs = zip(inside, self._whole.count(terms), strict=True)
        return any(here >= _OWN_SHARE * everywhere for here, everywhere in pairs)


@cache
def _mention(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![\w.-]){'[-_. /]'.join(WORD.findall(name))}(?![\w-])")


def _terms(name: str) -> list[tuple[Field, str]]:
    return [("words", word) for word in WORDS.analyze(prepare(name))]


def _reads_as_a_name(mention: re.Match[str]) -> bool:
    text, written = mention.string, mention[0]
    before = text[max(mention.start() - 20, 0) : mention.start()]
    is_mid_sentence = before.rstrip()[-1:].isalnum()
    if is_mid_sentence and not (written.islower() or written.isupper()):
        return True
    if re.match(r"\.[^\W\d]|:\s|['’]s\b", text[mention.end() :]):
        return True
    # In "with API keys", it only describes the next word.
    following = _NEXT_WORD.match(text, mention.end())
    is_last = not following or folded(following[1]) in STOP_WORDS | {"docs", "documentation"}
    return is_last and _LEADS_TO_A_NAME.search(before) is not None
