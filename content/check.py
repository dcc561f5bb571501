"""`fanlight check`: what is wrong in the docs, and what is left out, by file and line."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any

from .formats import UNREAD_SUFFIXES, format_of, optional_format_of
from .formats.markdown.plain import counted
from .notices import count_withheld
from .pages.links import anchors_of, bare_link, leads_elsewhere, split_target
from .pages.page import Page
from .pages.rendering import rendering_problem
from .problems import Problem, grouped, places, project_advice
from .progress import Progress
from .search.retrievers.embedded import TantivyRetriever
from .settings import DocsSettings
from .sources.kinds import SourceList, fetch_all
from .store.cached import cached_sources, missing_files, report_on
from .store.snapshot import Snapshot
from .store.stores import Stores


@dataclass(frozen=True, slots=True)
class Report:
    """What `fanlight check` found."""

    pages: int
    broken_links: list[Problem]
    broken_anchors: list[Problem]
    unreadable: list[Problem]
    """Files that were skipped, and front matter that could not be read."""
    warnings: list[Problem]
    orphans: list[str]
    omissions: list[Problem]
    """What is not served although nothing is broken."""
    withheld: list[Problem]
    """The files and passages that the author does not publish, each with its rule."""

    @property
    def faulty(self) -> bool:
        """Return whether it found a fault. Orphans, shared routes and omissions are none."""
        return bool(self._faults())

    def as_text(self) -> str:
        lines = [str(fault) for fault in sorted(self._faults(), key=_position)]
        lines += [f"{warning.file}: warning: {warning.message}" for warning in self.warnings]
        lines += [f"{file}: warning: orphan, no page links here" for file in self.orphans]
        for message, group in grouped(self.omissions).items():
            lines.append(f"warning: {message} ({len(group):,}): {', '.join(places(group))}")
        lines += [f"{problem.place}: withheld: {problem.message}" for problem in self.withheld]
        lines += filter(None, [self._advice()])
        counts = (
            counted(len(self.broken_links), "broken link"),
            counted(len(self.broken_anchors), "broken anchor"),
            counted(len({problem.file for problem in self.unreadable}), "unreadable file"),
            counted(len(self.orphans), "orphan"),
            *([counted(len(self.omissions), "omission")] if self.omissions else []),
            *([f"{count_withheld(self.withheld)} withheld"] if self.withheld else []),
        )
        return "\n".join([*lines, f"Checked {counted(self.pages, 'page')}: {', '.join(counts)}."])

    def as_json(self) -> dict[str, Any]:
        return {
            "pages": self.pages,
            "brokenLinks": list(map(asdict, self.broken_links)),
            "brokenAnchors": list(map(asdict, self.broken_anchors)),
            "unreadable": list(map(asdict, self.unreadable)),
            "warnings": list(map(asdict, self.warnings)),
            "orphans": self.orphans,
            "omissions": [
                {"message": message, "count": len(group), "places": list(map(asdict, group))}
                for message, group in grouped(self.omissions).items()
            ],
            "withheld": [
                {"file": p.file, "line": p.line, "rule": p.message} for p in self.withheld
            ],
            "advice": self._advice(),
        }

    def _faults(self) -> list[Problem]:
        return [*self.unreadable, *self.broken_links, *self.broken_anchors]

    def _advice(self) -> str | None:
        return project_advice(self.broken_links, self.omissions)


def check_docs(
    settings: DocsSettings, is_reserved: Callable[[str], bool] = lambda path: False
) -> Report:
    """Find what is wrong in the docs. A folder that is missing or empty is a `SetupError`."""
    progress = Progress()
    sources = SourceList(settings, progress).at_start()
    fetch_all(sources, progress)
    with closing(Stores(sources, settings, is_reserved, TantivyRetriever(), progress)) as stores:
        snapshot = stores.start().whole
    pages, found = snapshot.all_pages, report_on(snapshot)
    unrendered = filter(None, (rendering_problem(snapshot, page) for page in pages))
    # A fault in a file that several pages include is reported once.
    broken = dict(_broken_links(snapshot))
    problems = sorted(found.faults, key=_position)
    return Report(
        pages=len(pages),
        broken_links=[link for link, has_page in broken.items() if not has_page]
        + [problem for problem in problems if problem.target],
        broken_anchors=[link for link, has_page in broken.items() if has_page],
        unreadable=[problem for problem in problems if not problem.target],
        warnings=[
            *found.warnings,
            *missing_files(snapshot),
            *found.clashes,
            *snapshot.skill_problems,
            *unrendered,
            *_hero_links(snapshot),
        ],
        orphans=_orphans(snapshot),
        omissions=sorted([*found.omissions, *_unread(snapshot)], key=_position),
        withheld=sorted(found.withheld, key=_position),
    )


def _orphans(snapshot: Snapshot) -> list[str]:
    """List the pages that no link leads to, and that the navigation lists in no language."""

    def is_reached(page: Page) -> bool:
        return page.is_in_navigation or page.route_path.strip("/") == page.mount.strip("/")

    return [
        page.source_path
        for page in snapshot.pages
        if page.kind == "page"
        and not snapshot.graph.backlink_count(page)
        and not any(map(is_reached, snapshot.translations(page)))
    ]


def _unread(snapshot: Snapshot) -> Iterator[Problem]:
    """Yield the documents that are no pages, and that no page links to or includes."""
    used = {source.mount + path for source, path in snapshot.files()}
    for source in cached_sources(snapshot):
        mount, summary = source.mount, source.summary
        skills = (files for folder, files in summary.skills.items() if folder)
        used.update(mount + path for path in chain(summary.freshness.included, *skills))
    for file in snapshot.resolver.files.values("route"):
        suffix = posixpath.splitext(file)[1].lower()
        if file in used or ".gitbook/" in file:
            continue
        if kind := format_of(file) or (suffix == ".pdf" and optional_format_of(file)):
            yield Problem(file, None, f"skipped: --formats leaves out {kind.name}")
        elif suffix in UNREAD_SUFFIXES:
            yield Problem(file, None, f"skipped: {suffix} is no format of pages")


def _broken_links(snapshot: Snapshot) -> Iterator[tuple[Problem, bool]]:
    """Yield each broken link, and whether its page exists and only its anchor is missing."""
    pages, resolver, skipped = snapshot.all_pages, snapshot.resolver, snapshot.overview.link_errors
    included = {
        page.mount + origin.file
        for page in pages
        for origin in page.document.origins
        if origin.file != page.path
    }
    for page in pages:
        for link in () if page.number in skipped else page.document.links:
            target, fragment = resolver.resolve(page, link), split_target(link)[1]
            if target is page and page.source_path in included:
                continue  # The anchor may be meant for the page that includes this one.
            if target is None:
                message = f"broken link: {link.target}"
            elif isinstance(target, Page) and anchors_of(target).find(fragment) is None:
                message = f"broken anchor: {link.target} ({target.source_path} has no such anchor)"
            else:
                continue
            problem = Problem(*page.document.place(link.start), message, link.target)
            yield problem.under(page.mount), bool(target)


def _hero_links(snapshot: Snapshot) -> Iterator[Problem]:
    for page in snapshot.all_pages:
        hero = page.document.front.hero
        for link in (item.link for item in (*hero.actions, *hero.features)) if hero else ():
            if not (leads_elsewhere(link) or snapshot.resolver.resolve(page, bare_link(link))):
                yield Problem(page.source_path, None, f"a link of its hero leads nowhere: {link}")


def _position(problem: Problem) -> tuple[str, int, str]:
    return problem.file, problem.line or 0, problem.message
