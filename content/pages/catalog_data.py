"""What a catalog is made from, and how it is stored."""

from collections.abc import Iterator
from typing import Self

from msgspec import Struct, msgpack
from msgspec.structs import astuple

from ..problems import Problem
from .graph import GraphData
from .navigation import Section
from .page import Page
from .records import EMPTY, Buffer, Records, records_head


class SourcePages(Struct):
    """What the catalog needs of one source."""

    mount: str
    place: str
    """Where its docs folder lies in its project."""
    pages: list[Page]
    files: list[str]
    """The published files that are no pages."""
    root_links: set[str]
    sections: dict[str, Section] = {}
    """What the author's navigation says of folders, by their paths."""


class Contents(Struct):
    """What the listed pages of one source come to."""

    pages: int
    versions: list[str]
    """Newest first."""
    languages: list[str]


class Overview(Struct):
    """The part of a catalog that does not grow with its pages. Its keys are sources' mounts."""

    prompts: list[int]
    places: dict[str, str]
    bases: dict[str, list[str]]
    contents: dict[str, Contents]
    languages: list[str]
    most_versions: int
    most_translations: int
    clashes: list[Problem] = []
    link_errors: dict[int, str] = {}
    """Why some pages' links could not be followed."""


class CatalogData(Struct):
    """The catalog as it is stored. A page's number is its place in route order."""

    overview: Overview
    graph: GraphData
    listed: Buffer
    names: Buffer
    files: Buffer
    routes: Buffer
    segments: Buffer
    """The routes of the listed pages, and their last segments in order, both in short lists."""
    sections: Buffer
    pages: Buffer = EMPTY
    keys: Buffer = EMPTY
    used_files: Buffer = EMPTY
    tree: Buffer = EMPTY
    """The site's navigation, if it has been worked out ahead of time."""

    @classmethod
    def read(cls, buffer: Buffer) -> Self:
        records = Records(buffer)
        parts = [records.part(n) for n in range(1, len(records))]
        overview, count = msgpack.decode(records[0], type=Overview), len(GraphData.__match_args__)
        return cls(overview, GraphData(*parts[:count]), *parts[count:])

    def encode(self) -> Iterator[bytes]:
        """Yield the bytes that `read` takes, in parts."""
        overview, graph, *others = astuple(self)
        parts = [memoryview(msgpack.encode(overview)), *astuple(graph), *others]
        for part in records_head(list(map(len, parts))), *parts:
            yield part.tobytes()
