"""The docs as a provider of resources and prompts."""

import asyncio
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from weakref import WeakKeyDictionary

from fanlight.capabilities import Busy, Context
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.peers import Json
from fanlight.capabilities.features.identity import Identity
from fanlight.content.docs import Docs
from fanlight.content.store.snapshot import Snapshot

from ..providers import Kind, Provider, Typed
from .completion import suggestions
from .prompts import Prompts
from .resources import Resources


class DocsProvider(Provider):
    """It takes every URI and name, and says what is near one that it lacks."""

    def __init__(self, dispatcher: Dispatcher, docs: Docs) -> None:
        self._docs = docs
        self._resources = Resources(dispatcher, dispatcher.services[Identity], docs)
        self._prompts = Prompts(dispatcher, docs, self._resources)
        self._states: WeakKeyDictionary[Snapshot, dict[Kind, int]] = WeakKeyDictionary()
        self.pages = self._resources.pages

    async def listing(self, kind: Kind, context: Context) -> list[Json]:
        """Return the template or the prompts. The resources come in parts, from `pages`."""
        if kind == "resource" or not context.caller.sees_public:
            return []
        return (
            await self._prompts.listing(context) if kind == "prompt" else [self._resources.template]
        )

    async def read(self, uri: str, context: Context) -> Json:
        return {"contents": [await self._resources.read(uri, context)]}

    async def prompt(self, name: str, arguments: Mapping[str, str], context: Context) -> Json:
        return await self._prompts.get(name, dict(arguments), context)

    async def complete(self, typed: Typed, context: Context) -> Json | None:
        if not context.caller.sees_public:
            return None
        snapshot = await self._docs.seen_by(context.caller)
        return await asyncio.to_thread(suggestions, snapshot, self._resources, typed)

    async def edition(self, context: Context) -> Hashable:
        return (snapshot := await self._snapshot(context)) and snapshot.digest

    async def state_of(self, kind: Kind, context: Context) -> object:
        if (snapshot := await self._snapshot(context)) is None:
            return None
        if snapshot not in self._states:
            pages = tuple(source.facts.titles_digest for source in snapshot.sources)
            prompts = tuple(
                (prompt.name, prompt.page.title, prompt.description, repr(prompt.arguments))
                for prompt in snapshot.prompts
            )
            self._states[snapshot] = {"resource": hash(pages), "prompt": hash(prompts)}
        return self._states[snapshot].get(kind)

    async def follow(self, uri: str, context: Context) -> Callable[[], object] | None:
        snapshot = await self._docs.seen_by(context.caller)
        is_page = context.caller.sees_public and self._resources.may_be_page(snapshot, uri)
        return (lambda: None) if is_page else None

    async def version_of(self, uri: str, context: Context) -> object:
        snapshot = await self._snapshot(context)
        return snapshot and self._resources.version_of(snapshot, uri)

    async def _snapshot(self, context: Context) -> Snapshot | None:
        """Return the docs, or None while they load, so that the listings change after that."""
        if self._docs.is_ready and context.caller.sees_public:
            with suppress(Busy):
                return await self._docs.seen_by(context.caller)
        return None
