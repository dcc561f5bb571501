"""What the call path needs from outside. The gateway supplies the adapters."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ..definition.rates import Verdict, Window
from .callers import Caller


class Limiter(Protocol):
    """Counts requests and calls against rate limits."""

    async def take(self, windows: Sequence[Window], cost: int = 1) -> Verdict:
        """Take `cost` from every window, or from none if any lacks the room."""

    async def give_back(self, windows: Sequence[Window], cost: int) -> None:
        """Undo part of a recent `take`."""


class Share(NamedTuple):
    """The part of a store that a value counts against: one caller's room for one kind of thing."""

    kind: str
    caller: Caller
    may_drop: bool = False
    """Whether old values of this kind make way for new ones. If not, new ones are refused."""


class Store(Protocol):
    """Expiring values that all replicas see. Each method raises `Busy` when it is unreachable."""

    async def get(self, key: str) -> bytes | None: ...

    async def set(self, key: str, value: bytes, seconds: float, share: Share) -> None:
        """Raise `Busy` if the share has no room now, and `TooLarge` if it never will."""

    async def pop(self, key: str) -> bytes | None:
        """Remove a value and return it. Of any number of racing callers, one gets it."""

    async def keys(self, kind: str, caller: Caller) -> list[str]:
        """Return the keys in a caller's share, the last to expire first. Some may be gone."""


class LastingStore(Store, Protocol):
    """A store whose values outlast the gateway's process."""

    async def setdefault(self, key: str, value: bytes, seconds: float | None = None) -> bytes:
        """Keep `value` unless the key has one, and return the one that is kept.

        It counts against no share. Without `seconds`, it never expires.
        """

    async def swap(self, key: str, old: bytes | None, new: bytes) -> bool:
        """Keep `new` for good if the key still has `old`, and return whether it did."""

    async def append(self, key: str, value: bytes, most: int) -> None:
        """Add a value to a list that never expires, and keep only its last `most`."""

    async def read_list(self, key: str) -> list[bytes]:
        """Return what `append` has kept, the oldest first. During a write, one may repeat."""
