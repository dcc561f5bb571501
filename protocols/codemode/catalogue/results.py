"""The reply of `searchTools`: signatures for the best matches, and a line for each of the next."""

from collections.abc import Sequence
from typing import NotRequired

from typing_extensions import TypedDict

from .prose import cut
from .shortening import shortened, size_of
from .signatures import Signature

USUAL_LIMIT = 8
_USUAL_BYTES = 11_500
_MORE_TOOLS, _MORE_BYTES, _LINE_LENGTH = 20, 3000, 70
# The first few get most of the room. What one leaves goes to those after it.
_SHARES = (8.0, 4.0, 2.5, 1.5)
_LATER_SHARE = 1.0


class NamedTool(TypedDict):
    name: str
    description: str


class FoundTool(NamedTool):
    """If the signature is `cut`, search for the name to get all of it."""

    signature: str
    cut: NotRequired[bool]


class FoundTools(TypedDict):
    """The best matches first. `total` counts every tool that matched."""

    tools: list[FoundTool]
    more: list[NamedTool]
    total: int


def results(
    found: Sequence[Signature], named: Signature | None, language: str, *, limit: int, offset: int
) -> FoundTools:
    """Build the reply of `searchTools`. The signature of `named` is whole, whatever its size."""
    best, rest = found[offset:][:limit], found[offset + limit :][:_MORE_TOOLS]
    more = [NamedTool(name=s.contract.name, description=cut(s.gist, _LINE_LENGTH)) for s in rest]
    while size_of(more) > _MORE_BYTES:
        more.pop()
    tools = [
        FoundTool(name=s.contract.name, description=s.summary, signature="", cut=True) for s in best
    ]
    reply = FoundTools(tools=tools, more=more, total=len(found))
    room = _USUAL_BYTES * max(limit, USUAL_LIMIT) // USUAL_LIMIT - size_of(reply)
    wholes = [
        signature.python if language == "python" else signature.typescript for signature in best
    ]
    all_fit = size_of(wholes) <= room
    shares = [*_SHARES, *[_LATER_SHARE] * limit][: len(best)]
    for place, (signature, whole, tool) in enumerate(zip(best, wholes, tools, strict=True)):
        own = max(int(room * shares[place] / sum(shares[place:])), 0)
        if all_fit or signature is named or size_of(whole) <= own:
            tool["signature"] = whole
            del tool["cut"]
        else:
            tool["signature"] = shortened(signature, language, own)
        room -= size_of(tool["signature"])
    return reply
