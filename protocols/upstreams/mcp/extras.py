"""An MCP upstream's resources, templates and prompts, and the rules that apply to each."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate

from ...mcp.templates import parsed
from ..config.entries import Entry
from ..config.names import Naming
from ..config.rules import Rules
from ..connection import Tool
from ..supervisor import Supervisor
from .translation import CallTarget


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

    def filled(self, variables: Mapping[str, str]) -> "Extra":
        """Return the resource of this template that has these values. A prompt stays as it is."""
        return (
            self.at(self._template.expand(variables))
            if self.target.uri and self._template
            else self
        )

    def covers(self, uri: str) -> bool:
        return self._template is not None and self._template.match(uri) is not None

    @cached_property
    def _template(self) -> UriTemplate | None:
        with suppress(InvalidUriTemplate):
            return parsed(self.target.uri or "")
        return None


def extras_of(supervisor: Supervisor, entry: Entry) -> list[Extra]:
    """Return an upstream's resources and prompts, with a distinct name for each prompt."""
    extras, taken, entry = [], set[str](), without_processors(entry)
    for tool in supervisor.listing.extras:
        is_prompt = tool.target.kind == "prompt"
        name = tool.target.definition["name"] if is_prompt else tool.name
        path = Naming(entry, name).path(taken if is_prompt else ())
        taken.add("_".join(path))
        extras.append(Extra(supervisor, entry, tool, path))
    return extras


def without_processors(entry: Entry) -> Entry:
    """Post-processing is for tools' data. It would break the form that MCP gives these."""
    return replace(entry, processors=())
