"""Readers' votes on pages and answers, in the gateway's store. This is a stored format."""

import datetime

import msgspec

from fanlight.capabilities import inject
from fanlight.capabilities.calls.ports import LastingStore

MOST_VOTES = 5000
_KEY = "feedback:v1"


class Vote(msgspec.Struct, omit_defaults=True):
    """Whether a page or an answer helped. Nothing in it tells who voted, not even the hour."""

    receipt: str
    """A random name. A later vote with the same one takes this one's place."""
    date: datetime.date
    helpful: bool
    page: str | None = None
    """The route of the page, or of an answer's first source."""
    question: str | None = None
    comment: str | None = None
    scopes: tuple[str, ...] = ()
    """Those that it takes to see the sources that it may be about."""


class Votes:
    """Keeps the latest votes where every replica finds them."""

    def __init__(self, store: LastingStore = inject()) -> None:
        self._store = store

    async def add(self, vote: Vote) -> None:
        await self._store.append(_KEY, msgspec.json.encode(vote), MOST_VOTES)

    async def read(self) -> list[Vote]:
        votes = (msgspec.json.decode(item, type=Vote) for item in await self._store.read_list(_KEY))
        return list({vote.receipt: vote for vote in votes}.values())
