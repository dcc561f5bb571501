"""The interface of a search engine. Queries and results are plain data, whatever the engine."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, TypeAlias

from msgspec import Struct

Field: TypeAlias = Literal["title", "text", "words", "names", "passage"]
"""`words` is cut into terms by `terms.WORDS`, `names` not at all, and the rest by `terms.STEMS`."""


class Entry(NamedTuple):
    """One page, as it is indexed."""

    key: int
    routes: list[str]
    """Its route and those of the folders above it, each with a final slash."""
    title: str
    text: str
    words: str
    names: list[str]
    """The names that it defines, and its links as they are written."""
    passages: list[tuple[int, int, str]]
    """The start, end and text of each."""


class Clause(NamedTuple):
    """Adds the BM25 score of whichever of its phrases matches best, times its weight."""

    field: Field
    phrases: Sequence[Sequence[str]]
    """Each has one term, or several that must come in this order."""
    weight: float = 1
    slop: int = 0
    """How many other terms may lie within a phrase."""


class Query(NamedTuple):
    """Asks for what matches any clause: passages if their field is `passage`, and else pages."""

    clauses: Sequence[Clause]
    limit: int
    prefixes: Sequence[str] = ("/",)
    """One of a page's `routes` must start with one of these."""
    keys: Collection[int] | None = None
    """The only pages to look in."""


class Found(Struct, order=True):
    """A page, or one of its passages, that matches a query."""

    score: float
    key: int
    start: int = 0
    end: int = 0


class Results(NamedTuple):
    """The best matches of one query, best first."""

    found: list[Found]
    total: int
    """How many pages match in all. Passages are not counted."""


class Searcher(Protocol):
    """Searches the indexes as they were when it was opened. Each method is one round trip."""

    @property
    def passage_count(self) -> int: ...

    def search(self, queries: Sequence[Query]) -> list[Results]: ...

    def count(self, terms: Sequence[tuple[Field, str]]) -> list[int]:
        """Return how many pages, or passages, hold each term."""

    def complete(self, field: Field, prefixes: Sequence[str], limit: int) -> list[list[str]]:
        """Return the commonest terms that start with each prefix."""


class NoIndex:
    """The `Searcher` of no source at all."""

    passage_count = 0

    def search(self, queries: Sequence[Query]) -> list[Results]:
        return [Results([], 0) for _ in queries]

    def count(self, terms: Sequence[tuple[Field, str]]) -> list[int]:
        return [0] * len(terms)

    def complete(self, field: Field, prefixes: Sequence[str], limit: int) -> list[list[str]]:
        return [[] for _ in prefixes]


class Retriever(Protocol):
    """A service that keeps an index for each source, and searches them as one."""

    def write(self, folder: Path, added: Iterable[Entry], removed: Collection[int]) -> None:
        """Change the index in a folder, or start one if there is no such folder yet."""

    def open(self, folders: Sequence[Path]) -> Searcher:
        """Open some indexes. Nothing that is written or deleted later may reach the result."""
