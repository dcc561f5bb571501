"""Serve MCP upstreams' resources and prompts. Each use takes the call path, as a tool's would."""

import hashlib
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_core import from_json

from fanlight.capabilities import Busy, Context
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.peers import Json
from fanlight.capabilities.definition.contracts import app_in
from fanlight.capabilities.features.identity import Identity
from fanlight.capabilities.schemas import encode_json
from fanlight.capabilities.tasks.service import Tasks
from fanlight.content.settings import DocsSettings

from ...mcp.providers import Kind, Relay, Typed
from ..config.entries import Entry
from ..config.names import Naming
from ..config.rules import Rules
from ..config.secrets import Secrets
from ..projection import Projection
from ..supervisor import Supervisor
from .connection import Session
from .extras import Extra, without_processors
from .following import Following
from .translation import linked_resource, tool_of_completion

_LINKS = "upstream-link:v1"
_LINK_SECONDS = 3600
_MOST_LINKS = 200
_LONGEST_INSTRUCTIONS = 20_000
_APPS = "ui://"
_ADDRESS = {"resource": "uri", "template": "uriTemplate"}


class UpstreamRelay(Relay):
    """Serves upstreams' resources and prompts. A URI gets a prefix only if its scheme is taken."""

    def __init__(self, dispatcher: Dispatcher, secrets: Secrets) -> None:
        self._dispatcher, self._secrets = dispatcher, secrets
        self._store = dispatcher.services[Tasks].store
        own = dispatcher.services[Identity].name.replace("_", "-").lower()
        has_docs = dispatcher.services[DocsSettings].has_docs
        uris = filter(None, (each.contract.uri for each in dispatcher.registry.of_every_kind()))
        self._owners = dict.fromkeys([*(own, "skill") * has_docs, *map(_scheme, uris)], "")
        """The name of the upstream that first used each scheme, or nothing for the gateway."""
        self._version, self._following = 0, Following()
        self._upstreams: dict[str, Supervisor] = {}
        self._extras: dict[Kind, dict[str, Extra]] = {"resource": {}, "template": {}, "prompt": {}}

    def update(self, supervisors: Iterable[Supervisor], extras: Iterable[Extra]) -> None:
        """Serve these, of all upstreams, in place of those before."""
        self._upstreams = {supervisor.entry.name: supervisor for supervisor in supervisors}
        self._owners = {s: n for s, n in self._owners.items() if not n or n in self._upstreams}
        self._extras = {kind: {} for kind in self._extras}
        for name, supervisor in self._upstreams.items():
            if any(app_in(tool.meta) for tool in supervisor.listing.tools):
                self._owners.setdefault("ui", name)  # An app's page need not be listed.
        for extra in extras:
            key = "_".join(extra.path)
            if uri := extra.target.uri:
                self._owners.setdefault(_scheme(uri), extra.entry.name)
                key = self.served_uri(extra.entry.name, uri)
            self._extras[extra.tool.target.kind].setdefault(key, extra)
        self._version += 1

    def instructions(self, context: Context) -> list[str]:
        visible = self._dispatcher.registry.visible(context)
        usable = {tool.contract.upstream for tool in visible}
        usable |= {
            e.entry.name
            for kind in self._extras.values()
            for e in kind.values()
            if _admits(e.rules, context)
        }
        return [
            f"{_introduction(each.entry)}\n{self._secrets.scrub_text(text)[:_LONGEST_INSTRUCTIONS]}"
            for name, each in self._upstreams.items()
            if name in usable and (text := each.listing.instructions.strip())
        ]

    def served_uri(self, upstream: str, uri: str) -> str:
        is_free = self._owners.get(_scheme(uri), upstream) == upstream
        return uri if is_free else _prefix(upstream, uri) + uri.removeprefix(_APPS)

    async def listing(self, kind: Kind, context: Context) -> list[dict[str, Any]]:
        extras, field = self._extras[kind].items(), _ADDRESS.get(kind, "name")
        listed = [
            e.target.definition | {field: key} for key, e in extras if _admits(e.rules, context)
        ]
        return list(self._secrets.scrub(listed))

    async def prompt(
        self, name: str, arguments: Mapping[str, str], context: Context
    ) -> dict[str, Any] | None:
        extra = self._extras["prompt"].get(name)
        return await self._call(extra, extra.rules, arguments, context) if extra else None

    async def read(self, uri: str, context: Context) -> dict[str, Any] | None:
        if (found := await self._find(uri, context)) is None:
            return None
        extra, rules = found
        if read := await self._call(extra, rules, {"uri": uri}, context):
            for part in read["contents"]:
                part["uri"] = self.served_uri(extra.entry.name, part["uri"])
        return read

    async def complete(self, typed: Typed, context: Context) -> Json | None:
        extra = self._extras[typed.kind].get(typed.owner)
        if not (extra and _admits(extra.rules, context)):
            return None
        if extra.rules.needs_approval:
            return {"values": []}
        argument = {"name": typed.argument, "value": typed.text}
        asked = {"argument": argument, "context": {"arguments": dict(typed.others)}}
        completing = replace(extra, tool=tool_of_completion(extra.tool))
        found = await self._call(completing, extra.rules._replace(limits=()), asked, context)
        assert found is not None, "it is served"
        # A suggestion must not name a resource that a pattern keeps from this caller.
        meant = (extra.filled({**typed.others, typed.argument: v}) for v in found["values"])
        kept = [v for v, e in zip(found["values"], meant, strict=True) if _admits(e.rules, context)]
        return found if kept == found["values"] else {"values": kept}

    async def edition(self, context: Context) -> Hashable:
        return self._version, self._following.counts(context).total()

    async def follow(self, uri: str, context: Context) -> Callable[[], object] | None:
        return await self._following.start(uri, context, partial(self._source_of, uri, context))

    async def version_of(self, uri: str, context: Context) -> object:
        return self._following.counts(context)[uri]

    async def keep_links(
        self, supervisor: Supervisor, giver: Naming, blocks: list[dict[str, Any]], context: Context
    ) -> None:
        """Give each link its served URI, and let its caller read it on any replica."""
        links = [block for block in blocks if block["type"] == "resource_link"]
        for link in links:
            link["uri"] = self.served_uri(supervisor.entry.name, link["uri"])
        record = encode_json([supervisor.entry.name, giver.original])
        with suppress(Busy):  # The call has run, so its result matters more.
            for link in links[:_MOST_LINKS]:
                known = self._known(link["uri"])
                if not (known and _admits(known.rules, context)):
                    key = _link_key(link["uri"], context)
                    await self._store.keep_note(key, record, context.caller, _LINK_SECONDS)

    async def _find(self, uri: str, context: Context) -> tuple[Extra, Rules] | None:
        """Return a resource with its own rules, or else those of the tool that led to it."""
        known = self._known(uri)
        if not (known and _admits(known.rules, context)):
            upstream, name = self._app_of(uri, context) or await self._link_to(uri, context)
            if supervisor := self._upstreams.get(upstream):
                return self._given_by(supervisor, name, uri)
        return (known, known.rules) if known else None

    async def _source_of(self, uri: str, context: Context) -> tuple[Session, str] | None:
        if not ((found := await self._find(uri, context)) and _admits(found[1], context)):
            return None
        extra = found[0]
        async with self._projection(extra).as_caller(context) as sender:
            session = await extra.supervisor.connection_for(sender)
        return (session, extra.target.uri or "") if isinstance(session, Session) else None

    def _known(self, uri: str) -> Extra | None:
        if listed := self._extras["resource"].get(uri):
            return listed
        for template in self._extras["template"].values():
            own = _own_uri(template.entry.name, uri)
            if self.served_uri(template.entry.name, own) == uri and template.covers(own):
                return template.at(own)
        return None

    def _app_of(self, uri: str, context: Context) -> tuple[str, str] | None:
        """Return an upstream's tool that this caller may use, and whose app this is."""
        tools = self._dispatcher.registry.with_app_tools(context) if uri.startswith(_APPS) else ()
        for contract in (tool.contract for tool in tools):
            upstream = contract.upstream
            if upstream and contract.app and self.served_uri(upstream, contract.app) == uri:
                return upstream, contract.upstream_name
        return None

    async def _link_to(self, uri: str, context: Context) -> tuple[str, str]:
        record = None
        with suppress(Busy):
            record = await self._store.note(_link_key(uri, context))
        upstream, name = from_json(record) if record else ("", "")
        return upstream, name

    def _given_by(self, supervisor: Supervisor, name: str, uri: str) -> tuple[Extra, Rules]:
        """Return a resource with a tool's rules, unless a pattern restricts it more."""
        entry, policy = without_processors(supervisor.entry), supervisor.entry.policy
        kinds = (tool.kinds for tool in supervisor.listing.tools if tool.name == name)
        giver = Naming(entry, name, next(kinds, ()))
        extra = self._known(uri)
        if extra is None or extra.supervisor is not supervisor:
            tool = linked_resource(_own_uri(entry.name, uri))
            extra = Extra(supervisor, entry, tool, Naming(entry, tool.name).path(()))
        is_givers, closes = partial(giver.matches, listed=giver.usual_name), extra.closes
        rules = Rules.of(policy, is_givers, is_givers, lambda p: is_givers(p) or closes(p))
        return extra, rules._replace(
            needs_approval=extra.rules.needs_approval, limits=extra.rules.limits
        )

    async def _call(
        self, extra: Extra, rules: Rules, arguments: Mapping[str, Any], context: Context
    ) -> dict[str, Any] | None:
        if not rules.is_served or extra.is_withheld:
            return None
        capability = self._projection(extra).capability(rules)
        return dict(
            await self._dispatcher.call(capability.name, arguments, context, capability=capability)
        )

    def _projection(self, extra: Extra) -> Projection:
        return Projection(self.keep_links, extra.supervisor, extra.tool, extra.naming, extra.path)


def _admits(rules: Rules, context: Context) -> bool:
    return rules.is_served and context.caller.may_use(rules.scopes, is_public=rules.is_public)


def _scheme(uri: str) -> str:
    return uri.partition(":")[0].lower()


def _prefix(upstream: str, uri: str) -> str:
    """Return a prefix that keeps a URI or a template valid. A host takes an app only at `ui://`."""
    return _APPS * uri.startswith(_APPS) + re.sub(r"[^a-z0-9.]", "-", upstream.lower()) + "+"


def _own_uri(upstream: str, served: str) -> str:
    rest = served.removeprefix(_prefix(upstream, served))
    return _APPS + rest if served.startswith(_APPS) and rest != served else rest


def _introduction(entry: Entry) -> str:
    group = Naming(entry, "").group
    naming = f", whose tools' names here start with `{group}_`," if group else ""
    return f"The upstream {entry.name}{naming} says:"


def _link_key(uri: str, context: Context) -> str:
    caller = context.caller
    holder = [uri, caller.id] if caller.authenticated else [uri, None, caller.id]
    return f"{_LINKS}:{hashlib.sha256(ascii(holder).encode()).hexdigest()}"
