"""A document that another part of the gateway writes and the site serves."""

from collections.abc import Callable
from dataclasses import dataclass

from fanlight.capabilities import Context


@dataclass(frozen=True, slots=True)
class Document:
    """`render` runs off the event loop, once for each audience and version of the registry."""

    path: str
    media_type: str
    render: Callable[[Context], str | bytes]
