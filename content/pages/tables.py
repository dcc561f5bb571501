"""Lists and tables that stay encoded, and decode only the entries that are asked for.

They lie in a mapped file, which all workers share. A database would let go of the interpreter's
lock for each row, and a search would then wait its turn a hundred times beside a busy thread.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Generic, TypeAlias, TypeVar, overload
from weakref import WeakValueDictionary
from zlib import crc32

from msgspec import Raw, msgpack

from .page import Page, PageContext

V = TypeVar("V", int, str)
Key: TypeAlias = tuple[str, str]
"""The kind of a name, such as "route", and the name."""

_KEYS_IN_A_BUCKET = 4
_KEPT_PAGES = 4096
_decode_page = msgpack.Decoder(Page).decode


def encode_each(values: Iterable[object]) -> list[Raw]:
    return [Raw(msgpack.encode(value)) for value in values]


def encode_table(entries: Iterable[tuple[Key, object]]) -> list[Raw]:
    """Encode a hash table. A key that comes several times has all of its values, in order."""
    values: dict[str, list[object]] = defaultdict(list)
    for (kind, name), value in entries:
        values[f"{kind} {name}"].append(value)
    buckets: list[dict[str, object]] = [{} for _ in range(len(values) // _KEYS_IN_A_BUCKET + 1)]
    for key, found in values.items():
        buckets[_hash(key) % len(buckets)][key] = found
    return encode_each(buckets)


class Table(Generic[V]):
    """Looks keys up in the result of `encode_table`."""

    def __init__(self, buckets: Sequence[Raw]) -> None:
        self._buckets = buckets

    def get(self, kind: str, name: str) -> Sequence[V]:
        key = f"{kind} {name}"
        bucket: dict[str, list[V]] = msgpack.decode(self._buckets[_hash(key) % len(self._buckets)])
        return bucket.get(key, ())

    def values(self, kind: str) -> Iterator[V]:
        for bucket in map(msgpack.decode, self._buckets):
            yield from chain(*(bucket[key] for key in bucket if key.startswith(f"{kind} ")))


def peek(encoded: Raw) -> Page:
    """Decode a page for a look at its stored fields, without keeping it."""
    return _decode_page(encoded)


def page_reader(
    encoded: Sequence[Raw], contexts: Mapping[str, PageContext]
) -> Callable[[int], Page]:
    """Return a function from a number to its page. `contexts` has each source's, by its mount."""
    # Pages are compared by identity, so there must be only one for as long as anyone holds it.
    alive: WeakValueDictionary[int, Page] = WeakValueDictionary()
    lock = threading.Lock()

    @lru_cache(_KEPT_PAGES)
    def read(number: int) -> Page:
        if page := alive.get(number):
            return page
        page = _decode_page(encoded[number])
        page.number, page.given_context = number, contexts[page.mount]
        with lock:
            return alive.setdefault(number, page)

    return read


class Pages(Sequence[Page]):
    """A list of pages, each of which is decoded when it is reached."""

    def __init__(self, page: Callable[[int], Page], numbers: Sequence[int]) -> None:
        self._page, self.numbers = page, numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Page]:
        return map(self._page, self.numbers)

    @overload
    def __getitem__(self, index: int) -> Page: ...
    @overload
    def __getitem__(self, index: slice) -> "Pages": ...
    def __getitem__(self, index: int | slice) -> "Page | Pages":
        if isinstance(index, slice):
            return Pages(self._page, self.numbers[index])
        return self._page(self.numbers[index])


class PageTable:
    """Looks pages up in a table of their numbers."""

    def __init__(self, buckets: Sequence[Raw], page: Callable[[int], Page]) -> None:
        self._table, self._page = Table[int](buckets), page

    def all(self, kind: str, name: str) -> list[Page]:
        return list(map(self._page, self._table.get(kind, name)))

    def first(self, kind: str, name: str) -> Page | None:
        numbers = self._table.get(kind, name)
        return self._page(numbers[0]) if numbers else None


def _hash(key: str) -> int:
    return crc32(key.encode(errors="surrogatepass"))  # A caller's text may be anything.
