"""Tell a client when what it can list or read has changed."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextlib import closing, suppress

from mcp import types
from mcp.shared import subscriptions as events

from fanlight.capabilities import Busy, Context, InvalidInput, TooLarge
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.streams import Streams

from .. import jsonrpc
from ..outbox import Outbox
from .peers import peer_of
from .providers import Kind, Provider
from .requests import Request, Result
from .sessions import MOST_RESOURCES, Session
from .tasks import require_tasks

METHOD = "subscriptions/listen"
LOOK_SECONDS = 0.25

_CHANGED, _TAKEN_UP = "subscriptions changed", "subscriptions taken up"
_TAKE_UP_SECONDS = 2

ToolListing = Callable[[Context], Awaitable[object]]


class Subscriptions:
    """Streams changes: by `subscriptions/listen`, or on an older client's own stream."""

    def __init__(
        self, dispatcher: Dispatcher, tools: ToolListing, providers: Sequence[Provider]
    ) -> None:
        self.registry, self.tools, self.providers = dispatcher.registry, tools, providers
        self._streams: Streams = dispatcher.services[Streams]

    async def on_listen(
        self, request: Request, params: types.SubscriptionsListenRequestParams
    ) -> Result:
        if request.params and request.params["notifications"].get("taskIds"):
            require_tasks(request)
        context, asked = request.lifespan_context, params.notifications
        uris = [*dict.fromkeys(asked.resource_subscriptions or ())]
        if len(uris) > MOST_RESOURCES:
            raise TooLarge(f"A stream follows at most {MOST_RESOURCES} resources. Open several.")
        meta = {events.SUBSCRIPTION_ID_META_KEY: request.request_id}

        async def send(notification: types.ServerNotification) -> None:
            await request.session.send_notification(notification, request.request_id)

        lists = types.SubscriptionFilter(tools_list_changed=asked.tools_list_changed or None)
        if self.providers:
            lists.prompts_list_changed = asked.prompts_list_changed or None
            lists.resources_list_changed = asked.resources_list_changed or None
        with self._streams.hold(context.caller), closing(_Watch(self, lists, context)) as watch:
            lists.resource_subscriptions = await watch.follow(uris) or None
            agreed = types.SubscriptionsAcknowledgedNotificationParams(
                notifications=lists, _meta=meta
            )
            await send(types.SubscriptionsAcknowledgedNotification(params=agreed))
            while await self._streams.go_on(LOOK_SECONDS):
                for event in await watch.changes():
                    await send(events.event_to_notification(event, meta))
        return {"resultType": "complete", "_meta": meta}

    async def announce(self, session: Session, context: Context, outbox: Outbox) -> None:
        """Tell an older client of every list, and of its resources, until the gateway stops."""
        lists = types.SubscriptionFilter(
            tools_list_changed=True, prompts_list_changed=True, resources_list_changed=True
        )
        with self._streams.hold(context.caller), closing(_Watch(self, lists, context)) as watch:
            await watch.follow([])
            while True:
                changed = session.expect(_CHANGED)
                try:
                    with suppress(Busy):
                        await watch.follow(await session.subscriptions())
                        await session.tell(_TAKEN_UP)
                    while not changed.done():
                        if not await self._streams.go_on(LOOK_SECONDS):
                            return
                        for event in await watch.changes():
                            outbox.put(_notification(event))
                finally:
                    changed.cancel()

    async def on_subscribe(self, request: Request, params: types.SubscribeRequestParams) -> Result:
        await (session := session_of(request)).subscribe(params.uri)
        return await _taken_up(session)

    async def on_unsubscribe(
        self, request: Request, params: types.UnsubscribeRequestParams
    ) -> Result:
        await (session := session_of(request)).unsubscribe(params.uri)
        return await _taken_up(session)


class _Watch:
    """What one stream follows. It compares what its own caller sees, so nothing leaks."""

    def __init__(
        self, sources: Subscriptions, lists: types.SubscriptionFilter, context: Context
    ) -> None:
        self._sources, self._lists, self._context = sources, lists, context
        self._followed: dict[str, tuple[Provider, Callable[[], object]]] = {}
        self._edition: Hashable = None
        self._seen: dict[events.ServerEvent, object] = {}

    async def follow(self, uris: list[str]) -> list[str]:
        """Follow these resources and no others, and return those that can be."""
        for uri in self._followed.keys() - uris:
            self._followed.pop(uri)[1]()
            self._seen.pop(events.ResourceUpdated(uri), None)
        await asyncio.gather(*(self._add(uri) for uri in uris if uri not in self._followed))
        self._seen = await self._look() | self._seen
        return [uri for uri in uris if uri in self._followed]

    async def changes(self) -> list[events.ServerEvent]:
        context, sources = self._context, self._sources
        edition = sources.registry.version, *[await p.edition(context) for p in sources.providers]
        if edition == self._edition:
            return []
        if context.caller.readmit:
            context.caller = context.caller.readmit()
        earlier, self._seen, self._edition = self._seen, await self._look(), edition
        return [event for event, state in self._seen.items() if earlier.get(event, state) != state]

    def close(self) -> None:
        for _, stop in self._followed.values():
            stop()

    async def _add(self, uri: str) -> None:
        for provider in self._sources.providers:
            if stop := await provider.follow(uri, self._context):
                self._followed[uri] = provider, stop
                return

    async def _look(self) -> dict[events.ServerEvent, object]:
        """Return a value for each wanted event, which changes when that event is due."""
        seen: dict[events.ServerEvent, object] = {}
        if self._lists.tools_list_changed:
            seen[events.ToolsListChanged()] = await self._sources.tools(self._context)
        if self._lists.resources_list_changed:
            seen[events.ResourcesListChanged()] = await self._states("resource", "template")
        if self._lists.prompts_list_changed:
            seen[events.PromptsListChanged()] = await self._states("prompt")
        for uri, (provider, _) in self._followed.items():
            seen[events.ResourceUpdated(uri)] = await provider.version_of(uri, self._context)
        return seen

    async def _states(self, *kinds: Kind) -> list[object]:
        providers = self._sources.providers
        return [await each.state_of(kind, self._context) for each in providers for kind in kinds]


def session_of(request: Request) -> Session:
    if (session := peer_of(request.lifespan_context).session) is None:
        raise InvalidInput.of([("", "Send the Mcp-Session-Id header that `initialize` gave")])
    return session


async def _taken_up(session: Session) -> Result:
    """Wait for the session's stream, if it has one, so that no change after this is missed."""
    taken = session.expect(_TAKEN_UP)
    try:
        await session.tell(_CHANGED)
        await asyncio.wait([taken], timeout=_TAKE_UP_SECONDS)
    finally:
        taken.cancel()
    return {}


def _notification(event: events.ServerEvent) -> Result:
    notification = events.event_to_notification(event, {})
    params = {"uri": event.uri} if isinstance(event, events.ResourceUpdated) else {}
    return jsonrpc.notification(notification.method, params)
