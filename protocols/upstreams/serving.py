"""Work out what one upstream's listing and options give: its capabilities, and its mistakes."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from fanlight.capabilities import Capability, Context, inject
from fanlight.capabilities.definition.contracts import AnyCapability

from .config.entries import Entry
from .config.names import Naming
from .config.near_misses import near_misses
from .config.policy import DESTRUCTIVE, WRITES
from .config.rules import Rules
from .config.templates import Server
from .connection import Tool
from .mcp.extras import Extra, extras_of
from .projection import OnBlocks, Projection
from .supervisor import Supervisor

_NEEDS_ONE_WORKER = (
    "gives each caller its own session, which several workers cannot share. Use --workers 1, or "
    'if the server keeps no state, set "isolation": "shared" in its `fanlight` key.'
)
_Named: TypeAlias = tuple[Tool, Naming, tuple[str, ...]]


@dataclass
class Served:
    """One upstream as callers get it."""

    supervisor: Supervisor
    entry: Entry
    paths: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each tool is given its name once, so that a new listing never points one at another tool."""
    tools: list[AnyCapability] = field(default_factory=list)
    personal: dict[str, list[AnyCapability]] = field(default_factory=dict)
    """By caller, in place of `tools`, where the server lists only to those who sign in."""
    extras: list[Extra] = field(default_factory=list)
    unused: set[str] = field(default_factory=set)
    """The patterns in its options that match nothing."""
    mistakes: list[str] = field(default_factory=list)
    """Why something is withheld. Any of these stops the start, or a change to the file."""
    displaced: dict[str, str] = field(default_factory=dict)
    """The names that its options ask for and that other capabilities have, with those it got."""

    @property
    def names(self) -> set[str]:
        return {*map("_".join, self.paths.values()), *(tool.name for tool in self.tools)}

    @property
    def is_down(self) -> bool:
        return bool(self.supervisor.problem or self.mistakes or not self.supervisor.is_up)

    def again(self, supervisor: Supervisor, entry: Entry) -> "Served":
        """Return an empty one to fill, which keeps the names unless the options change them."""
        old, new = self.entry.policy, entry.policy
        is_same = (old.prefix, old.rename) == (new.prefix, new.rename)
        kept = {n: p for n, p in self.paths.items() if "_".join(p) not in self.displaced.values()}
        return Served(supervisor, entry, kept if is_same else {})

    def fill(self, taken: Collection[str], on_blocks: OnBlocks | None, workers: int) -> None:
        supervisor, entry = self.supervisor, self.entry
        if workers > 1 and supervisor.has_caller_sessions:
            self.mistakes.append(f"{entry.name} {_NEEDS_ONE_WORKER}")
        elif (personal := supervisor.listing.personal) == {}:
            self.tools.append(lister_of(supervisor, entry, taken))
        elif supervisor.has_listed:
            tools, extras = self._named(taken), extras_of(supervisor, entry)
            used = (self._patterns_of(naming, path) for _, naming, path in tools)
            self.unused = self._unused(set().union(*used), extras)
            if personal is None:
                made = (self._capability(*each, on_blocks) for each in tools)
                self.tools = list(filter(None, made))
            else:
                self._fill_personal(personal, tools, on_blocks)
                self.tools.append(lister_of(supervisor, entry, {*taken, *self.names}))
            for extra in extras:
                is_withheld = self._withholds(extra.bare_naming, extra.rules)
                self.extras.append(replace(extra, is_withheld=True) if is_withheld else extra)

    def _fill_personal(
        self, personal: dict[str, list[Tool]], named: list[_Named], on_blocks: OnBlocks | None
    ) -> None:
        """Callers who were shown the same definition of a tool share its capability."""
        places = {tool.name: (naming, path) for tool, naming, path in named}
        made = {}
        for key, tool in {id(tool): tool for tools in personal.values() for tool in tools}.items():
            naming, path = places[tool.name]
            made[key] = self._capability(tool, replace(naming, kinds=tool.kinds), path, on_blocks)
        for caller, tools in personal.items():
            self.personal[caller] = list(filter(None, (made[id(tool)] for tool in tools)))

    def _patterns_of(self, naming: Naming, path: tuple[str, ...]) -> set[str]:
        return {p for p in self.entry.policy.patterns if naming.matches(p, "_".join(path))}

    def _capability(
        self, tool: Tool, naming: Naming, path: tuple[str, ...], on_blocks: OnBlocks | None
    ) -> AnyCapability | None:
        closing = self._patterns_of(naming, path)
        opening = {pattern for pattern in closing if not naming.is_given_away(pattern)}.__contains__
        rules = Rules.of(self.entry.policy, opening, opening, closing.__contains__)
        if not rules.is_served or self._withholds(naming, rules):
            return None
        if naming.usual_name not in ("_".join(path), naming.unshaped.usual_name):
            self.displaced[naming.usual_name] = "_".join(path)
        return Projection(on_blocks, self.supervisor, tool, naming, path).capability(rules)

    def _named(self, taken: Collection[str]) -> list[_Named]:
        tools: dict[str, Tool] = {}
        for tool in self.supervisor.listing.tools:
            name = self.entry.scope.secrets.scrub_text(tool.name)
            while name in tools:
                name += "_"
            tools[name] = tool
        namings = {name: Naming(self.entry, name, tool.kinds) for name, tool in tools.items()}
        given = {*taken, *self.names}
        # A name from `rename` comes first. `get_sum` keeps its own, even if `get-sum` is before it.
        for naming in sorted(namings.values(), key=lambda n: (not n.renamed, not n.is_exact)):
            if naming.original not in self.paths:
                self.paths[naming.original] = path = naming.path(given)
                given.add("_".join(path))
        return [(tools[name], each, self.paths[name]) for name, each in namings.items()]

    def _unused(self, used: set[str], extras: list[Extra]) -> set[str]:
        """Return the patterns that match no tool, no resource or prompt, and nothing left out."""
        entry, omissions = self.entry, self.supervisor.listing.omissions.values()
        left_out = [Naming(entry, name) for names in omissions for name in names]
        return {
            pattern
            for pattern in entry.policy.patterns - used - {"*", WRITES, DESTRUCTIVE}
            # A pattern for URIs may be meant for resources that no listing names.
            if not ("://" in pattern and isinstance(entry.target, Server))
            and not any(extra.closes(pattern) for extra in extras)
            and not any(naming.matches(pattern, "") for naming in left_out)
        }

    def _withholds(self, naming: Naming, rules: Rules) -> bool:
        """Return whether an unused pattern was probably meant to restrict this, and note it."""
        missed = near_misses(sorted(self.unused), naming, rules)
        name = self.entry.scope.secrets.scrub_text(naming.renamed or naming.original)
        self.mistakes += (
            f"{self.entry.name}: the pattern {pattern!r} matches nothing, but nearly matches "
            f"{name!r}. Correct the pattern, or remove it."
            for pattern in missed
        )
        return bool(missed)


def lister_of(supervisor: Supervisor, entry: Entry, taken: Collection[str] = ()) -> AnyCapability:
    """Make the one tool of a server whose own are not known until someone has signed in."""
    about = f"Sign in to {entry.name}. Its tools are listed once you have."
    tool = Tool(name="connect", description=about, read_only=True)
    naming = Naming(entry, tool.name, is_shaped=False)
    projection = Projection(None, supervisor, tool, naming, naming.path(taken))

    async def connect(arguments: dict[str, Any], *, context: Context = inject()) -> str:
        async with projection.as_caller(context):
            return f"You are signed in to {entry.name}. List the tools again to see its own."

    group = Naming(entry, tool.name).group
    contract = replace(
        projection.contract(Rules(True, False, (), False, ())),
        description=about,
        any_scopes=entry.policy.scope_sets,
        lists_prefix=group and f"{group}_",
    )
    return Capability(contract, connect)
