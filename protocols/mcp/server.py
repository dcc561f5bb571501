"""The SDK's server, with a handler for each method that the gateway serves but `tools/call`."""

from typing import Any

from mcp import types
from mcp.extensions.skills.types import EXTENSION_ID, GetSkillRequestParams
from mcp.server.lowlevel import Server

from fanlight.capabilities import Context
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.features.identity import Identity
from fanlight.content.docs import Docs

from . import subscriptions, tasks, tracing
from .docs.completion import Completion
from .docs.prompts import Prompts
from .docs.resources import Resources
from .docs.skills import Skills
from .provider import DocsProviders, ResourceProvider
from .relay import Relay
from .tools import Tools


class _Server(Server[Context]):
    @property
    def server_info_stamp(self) -> dict[str, Any]:
        """Return the name and version for each result, without the deep copy of the SDK's own."""
        return {"name": self.name, "version": self.version}


def build_server(dispatcher: Dispatcher, tools: Tools, relay: Relay | None) -> Server[Context]:
    identity, docs = dispatcher.services[Identity], dispatcher.services.get(Docs)
    server = _Server(
        identity.name,
        version=identity.version,
        description=identity.description,
        website_url=identity.public_url,
    )
    server.middleware[:] = [tracing.middleware]
    add, listing = server.add_request_handler, types.PaginatedRequestParams
    add("tools/list", listing, tools.on_list)
    add("tasks/get", tasks.TaskParams, tools.tasks.on_get)
    add("tasks/update", tasks.UpdateParams, tools.tasks.on_update)
    add("tasks/cancel", tasks.TaskParams, tools.tasks.on_cancel)
    server.extensions[tasks.EXTENSION_ID] = {}
    own = None
    if docs is not None:
        resources = Resources(dispatcher, identity, docs)
        prompts = Prompts(dispatcher, identity, docs, resources)
        own = DocsProviders(resources, prompts, Completion(docs, resources))
        skills = Skills(identity, docs)
        add("skills/list", listing, skills.on_list)
        add("skills/get", GetSkillRequestParams, skills.on_get)
        server.extensions[EXTENSION_ID] = {}
    if own or relay:
        provider = ResourceProvider(identity, own, relay)
        add("resources/list", listing, provider.on_list_resources)
        add("resources/templates/list", listing, provider.on_list_templates)
        add("resources/read", types.ReadResourceRequestParams, provider.on_read)
        add("prompts/list", listing, provider.on_list_prompts)
        add("prompts/get", types.GetPromptRequestParams, provider.on_get_prompt)
        add("completion/complete", types.CompleteRequestParams, provider.on_complete)
    pages = own.resources if own else None
    listen = subscriptions.Subscriptions(dispatcher, tools.listing, pages, relay).on_listen
    add(subscriptions.METHOD, types.SubscriptionsListenRequestParams, listen)
    return server
