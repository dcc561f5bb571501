"""How a build lies in a cluster.

It has one index of data, which the alias names, and one to search for each set of scopes. So the
words of a source that a caller may not see sway no score of theirs.
"""

import base64
import hashlib
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from msgspec import Struct

from ...pages.page import Location
from ...search.retrievers.base import Entry
from ...store.snapshot import SourceFacts
from ...text.terms import STEMS, WORDS
from ..manifest import Blob, Manifest

Json: TypeAlias = dict[str, Any]

HEAD, DATA = "head", "data"

_TEXT = {"type": "text", "analyzer": "whitespace"}
_TO_MATCH = {"type": "keyword", "doc_values": False}
_TO_LIST = {"type": "keyword", "index": False}

DATA_MAPPING: Json = {"enabled": False}
SEARCH_MAPPING: Json = {
    "dynamic": "strict",
    "_source": {"enabled": False},
    "properties": {
        "key": {"type": "long"},
        "span": {"type": "long"},
        **dict.fromkeys(("routes", "names"), _TO_MATCH),
        **dict.fromkeys(("title", "text", "passage"), _TEXT),
        "words": _TEXT | {"index_options": "freqs"},
        # A cluster cannot list the terms of a text field.
        **dict.fromkeys(("words_terms", "text_terms"), _TO_LIST),
    },
}


class Head(Struct):
    """The document by which a build is opened."""

    format: int
    manifest: Manifest
    score_factor: float
    """What makes the cluster's BM25 equal to the embedded engine's."""
    contents: Blob
    """Its `Contents`, which only the next build reads."""


class Contents(Struct):
    data: list[Location] = []
    keys: dict[str, list[int]] = {}
    """The pages of each part that is searched."""


def index_name(build: str, part: str) -> str:
    return f"{build}-{part}"


def part_of(source: SourceFacts) -> str:
    """Name the index in which a source is searched."""
    scopes = " ".join(sorted(set(source.scopes)))
    return hashlib.sha256(scopes.encode()).hexdigest()[:12] if scopes else "public"


def location_of(data: bytes) -> Location:
    digest = hashlib.sha256(data).digest()
    return int.from_bytes(digest[:8]), int.from_bytes(digest[8:16])


def id_of(location: Location) -> str:
    return "{:016x}{:016x}".format(*location)


def packed(data: bytes) -> Json:
    return {DATA: base64.b64encode(zlib.compress(data, 1)).decode()}


def unpacked(document: Json) -> bytes:
    return zlib.decompress(base64.b64decode(document[DATA]))


def documents_of(entry: Entry) -> Iterator[tuple[str, Json]]:
    """Yield a page and its passages by their ids, already cut into terms as a query is."""
    place = {"key": entry.key, "routes": entry.routes}
    words, stems = WORDS.analyze(entry.words), STEMS.analyze(entry.text)
    terms = {"words_terms": list(set(words)), "text_terms": _in_other_languages(stems)}
    texts = {"title": STEMS.analyze(entry.title), "text": stems, "words": words}
    joined = {field: " ".join(own) for field, own in texts.items()}
    yield str(entry.key), place | joined | terms | {"names": entry.names}
    for start, end, text in entry.passages:
        passage = {"span": start << 32 | end, "passage": " ".join(STEMS.analyze(text))}
        yield f"{entry.key}-{start}", place | passage


def _in_other_languages(stems: Iterable[str]) -> list[str]:
    """Keep the only stems that are ever completed: those marked with a language, as `de0haus`."""
    return [stem for stem in set(stems) if "0" in stem[2:4]]
