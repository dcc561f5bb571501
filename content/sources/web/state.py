"""What one crawl of a site leaves for the next, whichever worker makes that."""

from typing import Literal, TypeAlias

import msgspec

Kind: TypeAlias = Literal["html", "markdown", "other"]


class Resource(msgspec.Struct, omit_defaults=True, frozen=True):
    """What an address last gave."""

    status: int
    kind: Kind = "other"
    digest: str = ""
    """The name of the file that holds its body, if that was taken."""
    size: int = 0
    is_too_large: bool = False
    charset: str | None = None
    location: str | None = None
    robots: tuple[str, ...] = ()
    """Its `X-Robots-Tag` headers."""
    conditions: dict[str, str] = {}
    """The headers that ask whether it has changed."""


class State(msgspec.Struct):
    """The outcome of the last crawl. Times are in seconds since the epoch."""

    resources: dict[str, Resource] = {}
    was_public: bool = False
    ended: float = 0
    not_before: float = 0
    failure: str = ""
    left_out: str = ""
