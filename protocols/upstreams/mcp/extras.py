"""Serve MCP upstreams' resources and prompts. Each use takes the call path, as a tool's would."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property, partial
from typing import Any

from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate
from pydantic_core import from_json

from fanlight.capabilities import Busy, Context
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.features.identity import Identity
from fanlight.capabilities.schemas import encode_json
from fanlight.capabilities.tasks.service import Tasks
from fanlight.content.settings import DocsSettings

from ...mcp.relay import Kind, Relay
from ..config.entries import Entry
from ..config.names import Naming
from ..config.rules import Rules
from ..config.secrets import Secrets
from ..connection import Tool
from ..projection import Projection
from ..supervisor import Supervisor
from .translation import CallTarget, linked_resource

_LINKS = "upstream-link:v1"
_LINK_SECONDS = 3600
_MOST_LINKS = 200
_ADDRESS = {"resource": "uri", "template": "uriTemplate"}


@dataclass(frozen=True)
class Extra:
    """One resource, template or prompt of one upstream."""

    supervisor: Supervisor
    entry: Entry
    tool: Tool
    path: tuple[str, ...]
    is_withheld: bool = False
    """Whether a mistake in its upstream's options keeps it from being served."""

    @property
    def target(self) -> CallTarget:
        target: CallTarget = self.tool.target
        return target

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.entry, self.tool.name)

    @cached_property
    def bare_naming(self) -> Naming:
        """Return its names without `resource_` or `prompt_`."""
        return Naming(self.entry, self.target.definition["name"])

    def opens(self, pattern: str) -> bool:
        """Return whether an `allow` pattern means it. One for tools, such as `get*`, does not."""
        uri = self.target.uri
        return (
            pattern == self.target.definition["name"]
            or self.naming.matches(pattern, "_".join(self.path))
            or bool(uri and ":" in pattern and (pattern == uri or fnmatchcase(uri, pattern)))
        )

    def publishes(self, pattern: str) -> bool:
        """Return whether a `public` pattern names it outright. `*` is for tools alone."""
        own = self.naming.readings(pattern)
        is_explicit = ":" in pattern or any(p.startswith(("resource_", "prompt_")) for p in own)
        is_exact = pattern in (self.target.definition["name"], "_".join(self.path))
        return is_exact or (is_explicit and self.opens(pattern))

    def closes(self, pattern: str) -> bool:
        is_addressed = self.target.uri and fnmatchcase(self.target.uri, pattern)
        return bool(is_addressed) or self.opens(pattern) or self.bare_naming.matches(pattern, "")

    @cached_property
    def rules(self) -> Rules:
        rules = Rules.of(self.entry.policy, self.opens, self.publishes, self.closes)
        return rules._replace(is_served=False) if self.is_withheld else rules

    def at(self, uri: str) -> "Extra":
        """Return the resource of this template that has this URI."""
        return replace(self, tool=replace(self.tool, target=replace(self.target, uri=uri)))

    def covers(self, uri: str) -> bool:
        return self._template is not None and self._template.match(uri) is not None

    @cached_property
    def _template(self) -> UriTemplate | None:
        with suppress(InvalidUriTemplate):
            return UriTemplate.parse(self.target.uri or "")
        return None


def extras_of(supervisor: Supervisor, entry: Entry) -> list[Extra]:
    """Return an upstream's resources and prompts, with a distinct name for each prompt."""
    extras, taken, entry = [], set[str](), _without_processors(entry)
    for tool in supervisor.listing.extras:
        is_prompt = tool.target.kind == "prompt"
        name = tool.target.definition["name"] if is_prompt else tool.name
        path = Naming(entry, name).path(taken if is_prompt else ())
        taken.add("_".join(path))
        extras.append(Extra(supervisor, entry, tool, path))
    return extras


class Extras(Relay):
    """Serves upstreams' resources and prompts. A URI gets a prefix only if its scheme is taken."""

    def __init__(self, dispatcher: Dispatcher, secrets: Secrets) -> None:
        self._dispatcher, self._secrets = dispatcher, secrets
        self._store = dispatcher.services[Tasks].store
        own = dispatcher.services[Identity].name.replace("_", "-").lower()
        has_docs = dispatcher.services[DocsSettings].has_docs
        self._owners = dict.fromkeys((own, "skill") * has_docs, "")
        """The name of the upstream that first used each scheme, or nothing for the docs."""
        self._upstreams: dict[str, Supervisor] = {}
        self._extras: dict[Kind, dict[str, Extra]] = {"resource": {}, "template": {}, "prompt": {}}

    def update(self, supervisors: Iterable[Supervisor], extras: Iterable[Extra]) -> None:
        """Serve these, of all upstreams, in place of those before."""
        self._upstreams = {supervisor.entry.name: supervisor for supervisor in supervisors}
        self._owners = {s: n for s, n in self._owners.items() if not n or n in self._upstreams}
        self._extras = {kind: {} for kind in self._extras}
        for extra in extras:
            key = "_".join(extra.path)
            if uri := extra.target.uri:
                self._owners.setdefault(_scheme(uri), extra.entry.name)
                key = self._served_uri(extra.supervisor, uri)
            assert extra.target.kind, "only a tool has none"
            self._extras[extra.target.kind].setdefault(key, extra)
        self.version += 1

    def listing(self, kind: Kind, context: Context) -> list[dict[str, Any]]:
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
        extra = self._known(uri)
        rules = extra.rules if extra else None
        if not (rules and _admits(rules, context)) and (link := await self._link(uri, context)):
            extra, rules = link
        if extra is None or rules is None:
            return None
        if read := await self._call(extra, rules, {"uri": uri}, context):
            for part in read["contents"]:
                part["uri"] = self._served_uri(extra.supervisor, part["uri"])
        return read

    async def keep_links(
        self, supervisor: Supervisor, giver: Naming, blocks: list[dict[str, Any]], context: Context
    ) -> None:
        """Give each link its served URI, and let its caller read it on any replica."""
        links = [block for block in blocks if block["type"] == "resource_link"]
        for link in links:
            link["uri"] = self._served_uri(supervisor, link["uri"])
        record = encode_json([supervisor.entry.name, giver.original])
        with suppress(Busy):  # The call has run, so its result matters more.
            for link in links[:_MOST_LINKS]:
                known = self._known(link["uri"])
                if not (known and _admits(known.rules, context)):
                    key = _link_key(link["uri"], context)
                    await self._store.keep_note(key, record, context.caller, _LINK_SECONDS)

    def _known(self, uri: str) -> Extra | None:
        if listed := self._extras["resource"].get(uri):
            return listed
        for template in self._extras["template"].values():
            own = uri.removeprefix(_prefix(template.supervisor))
            if self._served_uri(template.supervisor, own) == uri and template.covers(own):
                return template.at(own)
        return None

    async def _link(self, uri: str, context: Context) -> tuple[Extra, Rules] | None:
        """Return a linked resource with its tool's rules, unless a pattern restricts it more."""
        record = None
        with suppress(Busy):
            record = await self._store.note(_link_key(uri, context))
        upstream, name = from_json(record) if record else ("", "")
        if (supervisor := self._upstreams.get(upstream)) is None:
            return None
        entry, policy = _without_processors(supervisor.entry), supervisor.entry.policy
        kinds = (tool.kinds for tool in supervisor.listing.tools if tool.name == name)
        giver = Naming(entry, name, next(kinds, ()))
        extra = self._known(uri)
        if extra is None or extra.supervisor is not supervisor:
            tool = linked_resource(uri.removeprefix(_prefix(supervisor)))
            extra = Extra(supervisor, entry, tool, Naming(entry, tool.name).path(()))
        is_givers, closes = partial(giver.matches, listed=giver.usual_name), extra.closes
        rules = Rules.of(policy, is_givers, is_givers, lambda p: is_givers(p) or closes(p))
        return extra, rules._replace(
            needs_approval=extra.rules.needs_approval, limits=extra.rules.limits
        )

    async def _call(
        self, extra: Extra, rules: Rules, arguments: Mapping[str, str], context: Context
    ) -> dict[str, Any] | None:
        if not rules.is_served or extra.is_withheld:
            return None
        tool = extra.supervisor, extra.tool, extra.naming, extra.path
        capability = Projection(self.keep_links, *tool).capability(rules)
        return dict(
            await self._dispatcher.call(capability.name, arguments, context, capability=capability)
        )

    def _served_uri(self, supervisor: Supervisor, uri: str) -> str:
        name = supervisor.entry.name
        is_free = self._owners.get(_scheme(uri), name) == name
        return uri if is_free else _prefix(supervisor) + uri


def _without_processors(entry: Entry) -> Entry:
    """Post-processing is for tools' data. It would break the form that MCP gives these."""
    return replace(entry, processors=())


def _admits(rules: Rules, context: Context) -> bool:
    return rules.is_served and context.caller.may_use(rules.scopes, is_public=rules.is_public)


def _scheme(uri: str) -> str:
    return uri.partition(":")[0].lower()


def _prefix(supervisor: Supervisor) -> str:
    """Return a prefix for an upstream's URIs that keeps URIs and templates valid."""
    return re.sub(r"[^a-z0-9.]", "-", supervisor.entry.name.lower()) + "+"


def _link_key(uri: str, context: Context) -> str:
    caller = context.caller
    holder = [uri, caller.id] if caller.authenticated else [uri, None, caller.id]
    return f"{_LINKS}:{hashlib.sha256(ascii(holder).encode()).hexdigest()}"
