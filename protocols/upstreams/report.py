"""What is left out of each upstream, for the log and for `fanlight check`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fanlight.content.formats.markdown.plain import counted

from .supervisor import Supervisor

_LOGGED_LINES, _LOGGED_NAMES = 10, 5


@dataclass(frozen=True)
class Findings:
    """Holds what is wrong with one upstream. `unused` has its patterns that match nothing."""

    supervisor: Supervisor
    tools: int
    unused: list[str]
    mistakes: list[str]
    displaced: dict[str, str]

    def faults(self) -> Iterator[str]:
        if self.supervisor.problem:
            yield f"{self.supervisor.entry.name} is down: {self.supervisor.problem}"
        yield from self.mistakes
        yield from self._unused_lines(restricting=True)

    def warnings(self, most_names: int | None = None) -> Iterator[str]:
        entry = self.supervisor.entry
        for (reason, is_partial), names in self.supervisor.listing.omissions.items():
            shown = names[:most_names]
            more = f" and {len(names) - len(shown):,} more" if shown != names else ""
            verb = "serves only in part" if is_partial else "leaves out"
            text = f"{entry.name} {verb} {', '.join(shown)}{more}: {reason.rstrip('.')}."
            yield "".join(
                c if c.isprintable() else " " for c in entry.scope.secrets.scrub_text(text)
            )
        for wanted, given in self.displaced.items():
            yield f"{entry.name} serves {wanted} as {given}: the name is taken."
        if self.supervisor.listing.personal == {}:
            yield f"{entry.name} lists its tools only once a caller has signed in to it."
        yield from self._unused_lines(restricting=False)

    def for_log(self) -> list[str]:
        lines = list(self.warnings(_LOGGED_NAMES))
        if rest := lines[_LOGGED_LINES:]:
            name, advice = self.supervisor.entry.name, "`fanlight check --upstreams` lists them all"
            lines[_LOGGED_LINES:] = [f"{name} has {counted(len(rest), 'more warning')}: {advice}."]
        return [*self._unused_lines(restricting=True), *lines]

    def as_json(self) -> dict[str, Any]:
        entry, omissions = self.supervisor.entry, self.supervisor.listing.omissions
        listed = [
            {"reason": reason, "served": is_partial, "names": names}
            for (reason, is_partial), names in omissions.items()
        ]
        return {
            "name": entry.name,
            "problem": self.supervisor.problem or None,
            "tools": self.tools,
            "omissions": entry.scope.secrets.scrub(listed),
            "unusedPatterns": self.unused,
            "faults": list(self.faults()),
        }

    def _unused_lines(self, *, restricting: bool) -> Iterator[str]:
        entry = self.supervisor.entry
        for pattern in self.unused:
            if (pattern in entry.policy.restrictions) == restricting:
                yield f"{entry.name} has no tool that matches {pattern!r}."


@dataclass(frozen=True)
class Report:
    """Reports on all upstreams. One that is down is a fault, as is an unused restriction."""

    findings: list[Findings]
    skipped: tuple[str, ...]

    @property
    def faulty(self) -> bool:
        return bool(self._faults())

    def as_text(self) -> str:
        down = [each for each in self.findings if each.supervisor.problem]
        warnings = [*self.skipped, *(line for each in self.findings for line in each.warnings())]
        counts = (
            counted(sum(each.tools for each in self.findings), "tool"),
            f"{len(down)} down",
            counted(len(warnings), "warning"),
        )
        total = f"Checked {counted(len(self.findings), 'upstream')}: {', '.join(counts)}."
        return "\n".join([*self._faults(), *(f"warning: {line}" for line in warnings), total])

    def as_json(self) -> dict[str, Any]:
        upstreams = [each.as_json() for each in self.findings]
        return {"upstreams": upstreams, "skippedUpstreams": self.skipped}

    def _faults(self) -> list[str]:
        return [fault for each in self.findings for fault in each.faults()]
