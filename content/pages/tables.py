"""Hash tables that stay encoded, and decode only the bucket that holds a key."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Generic, TypeAlias, TypeVar
from zlib import crc32

from msgspec import msgpack

from .page import Page
from .records import Buffer, Numbered, Records, encode_records

V = TypeVar("V")
Key: TypeAlias = tuple[str, str]
"""The kind of a name, such as "route", and the name."""
Pages: TypeAlias = Numbered[Page]

_KEYS_IN_A_BUCKET = 4


def encode_each(values: Iterable[object]) -> Buffer:
    return encode_records(map(msgpack.encode, values))


def encode_table(entries: Iterable[tuple[Key, object]]) -> Buffer:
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

    def __init__(self, buffer: Buffer) -> None:
        self._buckets = Records(buffer)
        self._size = len(self._buckets)

    def get(self, kind: str, name: str) -> Sequence[V]:
        key = f"{kind} {name}"
        bucket: dict[str, list[V]] = msgpack.decode(self._buckets[_hash(key) % self._size])
        return bucket.get(key, ())

    def values(self, kind: str) -> Iterator[V]:
        for bucket in map(msgpack.decode, self._buckets):
            yield from chain(*(bucket[key] for key in bucket if key.startswith(f"{kind} ")))


class PageTable:
    """Looks pages up in a table of their numbers."""

    def __init__(self, buffer: Buffer, page: Callable[[int], Page]) -> None:
        self._table, self._page = Table[int](buffer), page

    def all(self, kind: str, name: str) -> list[Page]:
        return list(map(self._page, self._table.get(kind, name)))

    def first(self, kind: str, name: str) -> Page | None:
        numbers = self._table.get(kind, name)
        return self._page(numbers[0]) if numbers else None


def _hash(key: str) -> int:
    return crc32(key.encode(errors="surrogatepass"))  # A caller's text may be anything.
