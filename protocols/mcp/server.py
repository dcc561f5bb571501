"""The SDK's server, with a handler for each method that the gateway serves but `tools/call`."""

from functools import partial
from typing import Any

from mcp import types
from mcp.extensions.skills.types import EXTENSION_ID, GetSkillRequestParams
from mcp.server.lowlevel import Server

from fanlight.capabilities import Context
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.features.identity import Identity
from fanlight.capabilities.features.settings import CommonSettings
from fanlight.content.docs import Docs

from . import tasks, tracing
from .docs.provider import DocsProvider
from .docs.skills import Skills
from .own import OwnProvider
from .providers import Relay
from .requests import Request, Result
from .resources import ResourceMethods
from .sessions import APPS
from .subscriptions import METHOD, Subscriptions, session_of
from .tools import Tools

_LISTING = types.PaginatedRequestParams


class _Server(Server[Context]):
    @property
    def server_info_stamp(self) -> dict[str, Any]:
        """Return the name and version for each result, without the deep copy of the SDK's own."""
        return {"name": self.name, "version": self.version}


class McpServer:
    """All that a gateway serves on MCP. It offers resources and prompts only if it has any."""

    def __init__(self, dispatcher: Dispatcher, tools: Tools, relay: Relay | None) -> None:
        services, own = dispatcher.services, OwnProvider(dispatcher)
        identity, docs = services[Identity], services.get(Docs)
        pages = docs and DocsProvider(dispatcher, docs)
        resources = ResourceMethods(identity, pages, *filter(None, [own, relay]))
        self.relay = relay
        self.subscriptions = Subscriptions(dispatcher, tools.listing, resources.providers)
        self.announces = bool(own or relay or getattr(services[CommonSettings], "upstreams", None))
        """Whether an older client gets a stream. One for docs alone is not worth a connection."""
        self.sdk = _Server(
            identity.name,
            version=identity.version,
            description=identity.description,
            website_url=identity.public_url,
        )
        self.sdk.middleware[:] = [tracing.middleware]
        add = self.sdk.add_request_handler
        add("tools/list", _LISTING, tools.on_list)
        add("tasks/get", tasks.TaskParams, tools.tasks.on_get)
        add("tasks/update", tasks.UpdateParams, tools.tasks.on_update)
        add("tasks/cancel", tasks.TaskParams, tools.tasks.on_cancel)
        add("logging/setLevel", types.SetLevelRequestParams, _on_set_level)
        add(METHOD, types.SubscriptionsListenRequestParams, self.subscriptions.on_listen)
        self.sdk.extensions[tasks.EXTENSION_ID] = {}
        if docs is not None:
            skills = Skills(identity, docs)
            add("skills/list", _LISTING, skills.on_list)
            add("skills/get", GetSkillRequestParams, skills.on_get)
            self.sdk.extensions[EXTENSION_ID] = {}
        if resources.providers:
            self._add_resources(resources)

    def _add_resources(self, resources: ResourceMethods) -> None:
        add, subscriptions = self.sdk.add_request_handler, self.subscriptions
        add("resources/list", _LISTING, partial(resources.on_list, "resource"))
        add("resources/templates/list", _LISTING, partial(resources.on_list, "template"))
        add("resources/read", types.ReadResourceRequestParams, resources.on_read)
        add("prompts/list", _LISTING, partial(resources.on_list, "prompt"))
        add("prompts/get", types.GetPromptRequestParams, resources.on_get_prompt)
        add("completion/complete", types.CompleteRequestParams, resources.on_complete)
        if self.announces:
            add("resources/subscribe", types.SubscribeRequestParams, subscriptions.on_subscribe)
            add(
                "resources/unsubscribe",
                types.UnsubscribeRequestParams,
                subscriptions.on_unsubscribe,
            )
            self.sdk.extensions[APPS] = {}


async def _on_set_level(request: Request, params: types.SetLevelRequestParams) -> Result:
    await session_of(request).set_log_level(params.level)
    return {}
