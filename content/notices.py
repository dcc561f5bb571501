"""Tell the operator what is wrong in the docs: each thing once, and never at great length."""

import logging

from .formats.markdown.plain import counted
from .problems import NEEDS_EXTRA, Problem, grouped, project_advice
from .store.cached import missing_files, report_on
from .store.snapshot import Snapshot

log = logging.getLogger("fanlight.content")

_WARNINGS_SHOWN = 20


class Notices:
    """Remembers what it has logged."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def log(self, snapshot: Snapshot) -> None:
        """Log what the last call did not."""
        report = report_on(snapshot)
        faults, omissions, withheld = report.faults, report.omissions, report.withheld
        lines = [project_advice(faults, omissions) or ""]
        lines += [
            f"{group[0].place}{f' and {len(group) - 1:,} more' * (len(group) > 1)}: {message}"
            for message, group in grouped(omissions).items()
            if message.endswith(NEEDS_EXTRA)
        ]
        lines += [str(fault) for fault in faults if not fault.needs_project]
        lines += map(str, report.warnings)
        if not self._given:  # It looks at every image, which is too slow for each edit.
            lines += map(str, missing_files(snapshot))
        summaries = []
        if withheld:
            summaries.append(f"Withheld {count_withheld(withheld)}: `fanlight check` says why.")
        if omissions:
            count = counted(len(omissions), "thing")
            summaries.append(f"The pages leave out {count}: `fanlight check` lists all.")
        new = [line for line in lines if line and line not in self._given]
        for line in new[:_WARNINGS_SHOWN]:
            log.warning("%s", line)
        if len(new) > _WARNINGS_SHOWN:
            log.warning("%d more warnings: `fanlight check` lists all.", len(new) - _WARNINGS_SHOWN)
        for summary in summaries:
            if summary not in self._given:
                log.info("%s", summary)
        self._given = {*lines, *summaries}


def count_withheld(withheld: list[Problem]) -> str:
    passages = sum(problem.line is not None for problem in withheld)
    counts = {"file": len(withheld) - passages, "passage": passages}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)
