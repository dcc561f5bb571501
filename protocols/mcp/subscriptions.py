"""`subscriptions/listen`: tell a client when what it can list or read has changed."""

from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from weakref import WeakKeyDictionary

from mcp import types
from mcp.shared import subscriptions as events

from fanlight.capabilities import Busy, Context, TooLarge
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.streams import Streams
from fanlight.content.docs import Docs
from fanlight.content.store.snapshot import Snapshot

from .docs.resources import Resources
from .relay import Kind, Relay
from .requests import Request, Result
from .tasks import require_tasks

METHOD = "subscriptions/listen"

LOOK_SECONDS = 0.25
_MOST_RESOURCES = 100


class Subscriptions:
    """Streams changes. Each stream compares what its own caller sees, so none leaks."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        tools: Callable[[Context], Awaitable[object]],
        pages: Resources | None,
        relay: Relay | None,
    ) -> None:
        self._registry, self._tools, self._pages = dispatcher.registry, tools, pages
        self._streams: Streams = dispatcher.services[Streams]
        self._docs: Docs | None = dispatcher.services.get(Docs)
        self._relay = relay
        self._listings: WeakKeyDictionary[Snapshot, tuple[int, int]] = WeakKeyDictionary()

    async def on_listen(
        self, request: Request, params: types.SubscriptionsListenRequestParams
    ) -> Result:
        if request.params and request.params["notifications"].get("taskIds"):
            require_tasks(request)
        context = request.lifespan_context
        if self._docs and params.notifications.resource_subscriptions:
            await self._docs.seen_by(context.caller)
        snapshot = await self._snapshot(context)
        honoured = self._honoured(params.notifications, snapshot)
        meta = {events.SUBSCRIPTION_ID_META_KEY: request.request_id}

        async def send(notification: types.ServerNotification) -> None:
            await request.session.send_notification(notification, request.request_id)

        with self._streams.hold(context.caller):
            edition, seen = self._edition(snapshot), await self._look(honoured, snapshot, context)
            agreed = types.SubscriptionsAcknowledgedNotificationParams(
                notifications=honoured, _meta=meta
            )
            await send(types.SubscriptionsAcknowledgedNotification(params=agreed))
            while await self._streams.go_on(LOOK_SECONDS):
                snapshot = await self._snapshot(context) or snapshot
                if edition != (edition := self._edition(snapshot)):
                    if context.caller.readmit:
                        context.caller = context.caller.readmit()
                    earlier, seen = seen, await self._look(honoured, snapshot, context)
                    for event in seen:
                        if seen[event] != earlier[event]:
                            await send(events.event_to_notification(event, meta))
        return {"resultType": "complete", "_meta": meta}

    def _honoured(
        self, asked: types.SubscriptionFilter, snapshot: Snapshot | None
    ) -> types.SubscriptionFilter:
        uris = [*dict.fromkeys(asked.resource_subscriptions or ())]
        if len(uris) > _MOST_RESOURCES:
            raise TooLarge(f"A stream follows at most {_MOST_RESOURCES} resources. Open several.")
        tools = asked.tools_list_changed or None
        if not (self._pages or self._relay):
            return types.SubscriptionFilter(tools_list_changed=tools)
        docs = self._pages
        pages = [uri for uri in uris if docs and snapshot and docs.may_be_page(snapshot, uri)]
        return types.SubscriptionFilter(
            tools_list_changed=tools,
            prompts_list_changed=asked.prompts_list_changed or None,
            resources_list_changed=asked.resources_list_changed or None,
            resource_subscriptions=pages or None,
        )

    async def _snapshot(self, context: Context) -> Snapshot | None:
        """Return the docs, or None while they load, so that the listings change after that."""
        if self._docs and self._docs.is_ready and context.caller.sees_public:
            with suppress(Busy):
                return await self._docs.seen_by(context.caller)
        return None

    def _edition(self, snapshot: Snapshot | None) -> Hashable:
        docs = snapshot and snapshot.digest
        return self._registry.version, docs, self._relay and self._relay.version

    async def _look(
        self, wanted: types.SubscriptionFilter, snapshot: Snapshot | None, context: Context
    ) -> dict[events.ServerEvent, object]:
        """Return a value for each wanted event, which changes when that event is due."""
        seen: dict[events.ServerEvent, object] = {}
        if wanted.tools_list_changed:
            seen[events.ToolsListChanged()] = await self._tools(context)
        resources, prompts = self._listed(snapshot) if snapshot else (0, 0)
        if wanted.resources_list_changed:
            relayed = self._relayed("resource", context), self._relayed("template", context)
            seen[events.ResourcesListChanged()] = resources, relayed
        if wanted.prompts_list_changed:
            seen[events.PromptsListChanged()] = prompts, self._relayed("prompt", context)
        if self._pages and snapshot:
            for uri in wanted.resource_subscriptions or ():
                seen[events.ResourceUpdated(uri)] = self._pages.version_of(snapshot, uri)
        return seen

    def _relayed(self, kind: Kind, context: Context) -> object:
        return self._relay and self._relay.listing(kind, context)

    def _listed(self, snapshot: Snapshot) -> tuple[int, int]:
        if snapshot not in self._listings:
            pages = (source.summary.titles_digest for source in snapshot.sources)
            prompts = (
                (prompt.name, prompt.page.title, prompt.description, repr(prompt.arguments))
                for prompt in snapshot.prompts
            )
            self._listings[snapshot] = hash(tuple(pages)), hash(tuple(prompts))
        return self._listings[snapshot]
