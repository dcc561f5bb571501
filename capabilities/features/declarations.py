"""What a feature declares. The edge, discovery and the command line know it only by this."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NewType, Protocol

from ..calls.callers import Caller
from .plugins import Plugin
from .settings import CommonSettings

KEY_HEADER = '"Authorization: Bearer $FANLIGHT_API_KEY"'
"""How the examples for a shell send a key."""

OneShot = NewType("OneShot", bool)
"""A service: whether the gateway is open for one command, and so need not watch or warm up."""


class Health(NamedTuple):
    """A feature's part of the health report. Anyone may read it."""

    fields: Mapping[str, object]
    problem: str | None = None
    is_starting: bool = False
    details: Callable[[Caller], Mapping[str, object]] = lambda caller: {}
    """Further fields, as far as this caller may know them."""


class Gauge(NamedTuple):
    """A figure for the metrics, for each value of one label."""

    name: str
    description: str
    label: str
    values: Mapping[str, float]


class Report(Protocol):
    """What a check found."""

    @property
    def faulty(self) -> bool: ...

    def as_text(self) -> str: ...

    def as_json(self) -> dict[str, Any]: ...


class Check(NamedTuple):
    """A feature's part of `fanlight check`."""

    sources: Sequence[str]
    """The settings whose flags ask for it."""
    settings: Sequence[str]
    run: Callable[[Any, Any], Report]
    """Gets the settings and the `Manifest`."""


class Sample(NamedTuple):
    """A call that is safe to show a reader as an example."""

    name: str
    arguments: dict[str, Any]


class HttpExample(NamedTuple):
    """A request that the guide shows as a command: a POST, or a GET if it has no body."""

    path: str
    body: object = None
    headers: Sequence[str] = ()


class Snippet(NamedTuple):
    """Code for a reader to copy. `note` names the file that it goes in."""

    title: str
    language: str
    code: str
    note: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class SiteDocument:
    """A document that a feature writes and the site serves, such as a card."""

    path: str = ""
    render: Callable[[Any], object]
    """From a `View` to text or JSON data, or None. It runs in a thread, once for each audience."""
    media_type: str = "application/json"
    pattern: re.Pattern[str] | None = None
    """Matches any other paths at which it answers."""
    name: str = ""
    """What other documents link to it by, and its kind in the AI catalog."""
    title: str = ""
    """With a title, it is in `llms.txt`, the playground and the Link header."""
    relation: str = "service-desc"
    catalog_type: str = ""
    """With this media type, it is in the AI catalog."""
    is_card: bool = False
    """Any site's pages may read it, as they may whatever is under /.well-known/."""
    is_never_private: bool = False
    """It is served with no key even by a private gateway."""
    choose: "Callable[[Mapping[str, str]], SiteDocument | None] | None" = None
    """Picks another form of it by the request's headers, which `vary` names."""
    vary: str = ""


@dataclass(frozen=True, kw_only=True)
class WireProtocol:
    """A protocol that is served over HTTP, behind the edge's checks and limits."""

    title: str
    surface: str
    path: str
    """Where it answers. `<name>` in it stands for a capability's name."""
    open: Callable[..., Any]
    """Makes its `Endpoint`, as a service's factory would."""
    usage: str
    """A sentence of Markdown for the guide, in which `$base` is the gateway's address."""
    example: Callable[[Any, Sample | None, Sample], HttpExample | None]
    """Gets a `View`, a call if any is safe, and that call as a program."""
    clients: Callable[[Any], Sequence[Snippet]] = lambda view: ()
    """From a `View` to the settings that connect well-known clients."""
    resources: Sequence[str] = ()
    """Its paths that a client signs in to, and so may have an access token for."""
    offered: Callable[[Any], str] | None = None
    """From a `View` to the path that those settings name, where it may not be `path`."""
    pattern: re.Pattern[str] | None = None
    """Matches all of its paths, where it has more than `path`."""

    def path_to(self, capability: str) -> str:
        return self.path.replace("<name>", capability)

    def claims(self, path: str) -> bool:
        return self.pattern.fullmatch(path) is not None if self.pattern else path == self.path


class OwnPages(NamedTuple):
    """Pages at and below `/-/NAME`. They check who may see them, even under --private."""

    path: str
    open: Callable[..., Any]
    """Makes their `Endpoint`, as a service's factory would."""


@dataclass(frozen=True, kw_only=True)
class Feature:
    """All that one part of the gateway adds to it. `Gateway(plugins=[...])` takes these too."""

    settings: type[CommonSettings] = CommonSettings
    """Its own settings. The gateway gives them to the next two, and as a service."""
    is_on: Callable[[Any], bool] = lambda settings: True
    plugin: Callable[[Any], Plugin] = lambda settings: Plugin()
    description: Callable[[Any], str] = lambda settings: ""
    """Describes a gateway that has this feature and no description of its own."""
    protocol: WireProtocol | None = None
    documents: Sequence[SiteDocument] = ()
    pages: OwnPages | None = None
    reserved: Sequence[str] = ()
    """Further paths that no page can have."""
    health: Callable[[Mapping[Any, Any]], Health] | None = None
    """Gets the open services."""
    gauges: Callable[[Mapping[Any, Any]], Sequence[Gauge]] | None = None
    check: Check | None = None
    commands: Mapping[str, Callable[[Any], int]] = field(default_factory=dict)
    """Each gets a `CommandLine`, and returns the exit status."""
    spare_commands: Mapping[str, Callable[[Any], int]] = field(default_factory=dict)
    """These reserve no name: a capability that has the same one comes first."""
    spare_names: Sequence[str] = ()
    """Of its capabilities that are left out if the operator has one of the same name."""
    addresses: Callable[[Any], Mapping[str, str]] = lambda view: {}
    """From a `View` to the paths that a starting server prints, by their labels."""
    advice: Callable[[Any], str] = lambda view: ""
    """What it prints after those."""
