"""Lists that stay encoded in a file, and decode only the entries that are asked for.

So opening one takes no time or memory, whatever its length. A database would let go of the
interpreter's lock for each row, and a search would then wait its turn a hundred times.
"""

import os
import threading
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Protocol, TypeVar, overload
from weakref import WeakValueDictionary, finalize

T = TypeVar("T")

_WIDTH = 8
_READ_AT_ONCE = 4096


class Buffer(Protocol):
    """Bytes that are not read until they are needed: a `memoryview`, or a `FileRange`."""

    def __len__(self) -> int: ...
    def __getitem__(self, span: slice, /) -> "Buffer": ...
    def tobytes(self) -> bytes: ...


EMPTY: Buffer = memoryview(b"")


class OpenFile:
    """A descriptor, which is closed once nothing refers to it."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        finalize(self, os.close, descriptor)

    def read(self, span: tuple[int, int]) -> bytes:
        """Return the bytes at an offset, of a length."""
        return os.pread(self.descriptor, span[1], span[0])


class FileRange:
    """A part of an open file. Unlike a mapped one, it never counts as the process's memory."""

    def __init__(self, file: OpenFile, span: range) -> None:
        self._file, self._span = file, span

    def __len__(self) -> int:
        return len(self._span)

    def __getitem__(self, span: slice, /) -> "FileRange":
        return FileRange(self._file, self._span[span])

    def tobytes(self) -> bytes:
        return self._file.read((self._span.start, len(self._span)))


def encode_numbers(numbers: Iterable[int]) -> memoryview:
    return memoryview(array("Q", numbers)).cast("B")


def numbers_in(buffer: Buffer) -> Sequence[int]:
    return buffer.cast("Q") if isinstance(buffer, memoryview) else _Numbers(buffer)


class _Numbers(Sequence[int]):
    def __init__(self, buffer: Buffer) -> None:
        self._buffer, self._places = buffer, range(0, len(buffer), _WIDTH)

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[int]:
        for start in self._places[::_READ_AT_ONCE]:
            yield from array("Q", self._buffer[start : start + _READ_AT_ONCE * _WIDTH].tobytes())

    @overload
    def __getitem__(self, index: int) -> int: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[int]: ...
    def __getitem__(self, index: int | slice) -> int | Sequence[int]:
        place = self._places[index]
        if isinstance(place, range):
            return _Numbers(self._buffer[place.start : place.stop])
        return array("Q", self._buffer[place : place + _WIDTH].tobytes())[0]


def records_head(sizes: Sequence[int]) -> memoryview:
    """Return what goes before some records: the offset of each, and of their end."""
    return encode_numbers(accumulate(sizes, initial=_WIDTH * (len(sizes) + 1)))


def encode_records(records: Iterable[bytes]) -> memoryview:
    listed = list(records)
    return memoryview(b"".join([records_head(list(map(len, listed))), *listed]))


class Records:
    """Reads the result of `encode_records`."""

    def __init__(self, buffer: Buffer) -> None:
        self._buffer = buffer
        self._offsets = numbers_in(buffer[: numbers_in(buffer[:_WIDTH])[0]])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __iter__(self) -> Iterator[bytes]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, number: int) -> bytes:
        return self.part(number).tobytes()

    def part(self, number: int) -> Buffer:
        start, end = self._offsets[number : number + 2]
        return self._buffer[start:end]


class Numbered(Sequence[T]):
    """A list of things by their numbers, each of which is read when it is reached."""

    def __init__(self, read: Callable[[int], T], numbers: Sequence[int]) -> None:
        self._read, self.numbers = read, numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[T]:
        return map(self._read, self.numbers)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> "Numbered[T]": ...
    def __getitem__(self, index: int | slice) -> "T | Numbered[T]":
        if isinstance(index, slice):
            return Numbered(self._read, self.numbers[index])
        return self._read(self.numbers[index])


def one_of_each(read: Callable[[int], T], kept: int) -> Callable[[int], T]:
    """Give the same object for a number while anyone holds it, so that `is` can compare them."""
    alive: WeakValueDictionary[int, T] = WeakValueDictionary()
    lock = threading.Lock()

    @lru_cache(kept)
    def read_once(number: int) -> T:
        if (known := alive.get(number)) is not None:
            return known
        new = read(number)
        with lock:
            return alive.setdefault(number, new)

    return read_once
