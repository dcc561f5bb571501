"""`fanlight check`: what is wrong in a folder, by file and line."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..attempts import Attempt
from ..formats.markdown.plain import counted
from ..links.resolver import Resolver, anchors_of, split_target
from ..pages.documents import read_files
from ..pages.page import Page, make_pages
from ..rendering import rendering_problem
from ..settings import DocsSettings
from ..sources import open_source
from ..sources.source import Problem
from .assembly import Assembly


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

    @property
    def faulty(self) -> bool:
        """Orphans and shared routes are no faults: such pages are still served."""
        return bool(self._faults())

    def as_text(self) -> str:
        lines = [str(fault) for fault in sorted(self._faults(), key=_position)]
        lines += [f"{warning.file}: warning: {warning.message}" for warning in self.warnings]
        lines += [f"{file}: warning: orphan, no page links here" for file in self.orphans]
        counts = (
            counted(len(self.broken_links), "broken link"),
            counted(len(self.broken_anchors), "broken anchor"),
            counted(len({problem.file for problem in self.unreadable}), "unreadable file"),
            counted(len(self.orphans), "orphan"),
        )
        return "\n".join([*lines, f"Checked {counted(self.pages, 'page')}: {', '.join(counts)}."])

    def as_json(self) -> dict[str, Any]:
        return {
            "ok": not self.faulty,
            "pages": self.pages,
            "brokenLinks": list(map(asdict, self.broken_links)),
            "brokenAnchors": list(map(asdict, self.broken_anchors)),
            "unreadable": list(map(asdict, self.unreadable)),
            "warnings": list(map(asdict, self.warnings)),
            "orphans": self.orphans,
        }

    def _faults(self) -> list[Problem]:
        return [*self.unreadable, *self.broken_links, *self.broken_anchors]


def check_docs(
    settings: DocsSettings, is_reserved: Callable[[str], bool] = lambda path: False
) -> Report:
    """Find what is wrong in the docs. A folder that is missing or empty is a `SetupError`."""
    source = open_source(settings).pinned()
    listing = source.scan()
    assembly = Assembly(settings.name, is_reserved, source, listing)
    files = read_files(source, listing, {}, settings.max_file_bytes)
    with Attempt() as attempt:
        snapshot = assembly.snapshot(files)
    if attempt.error:
        files = assembly.skip_odd(files)
        snapshot = assembly.snapshot(files)
    pages, graph = snapshot.pages, snapshot.graph
    _, clashes = make_pages(files.values(), settings.name, is_reserved)
    unrendered = filter(None, (rendering_problem(snapshot, page) for page in pages))
    # A fault in a file that several pages include is reported once.
    broken = dict(_broken_links(pages, snapshot.resolver))
    found = {*listing.problems, *(file.problem for file in listing.blocked)}
    for parsed in files.values():
        found.update(parsed.problems, (file.problem for file in parsed.blocked))
    problems = sorted(found, key=_position)
    return Report(
        pages=len(pages),
        broken_links=[link for link, has_page in broken.items() if not has_page]
        + [problem for problem in problems if problem.target],
        broken_anchors=[link for link, has_page in broken.items() if has_page],
        unreadable=[problem for problem in problems if not problem.target],
        warnings=[*clashes, *unrendered],
        orphans=[
            page.source_path
            for page in pages
            if not graph.incoming[page] and page.route_path != "/" and page.kind == "page"
        ],
    )


def _broken_links(pages: Sequence[Page], resolver: Resolver) -> Iterator[tuple[Problem, bool]]:
    """Each broken link, and whether its page exists and only its anchor is missing."""
    included = {
        origin.file
        for page in pages
        for origin in page.document.origins
        if origin.file != page.source_path
    }
    for page in pages:
        for link in page.document.links:
            target, fragment = resolver.resolve(page, link), split_target(link)[1]
            if target is page and page.source_path in included:
                continue  # The anchor may be meant for the page that includes this one.
            if target is None:
                message = f"broken link: {link.target}"
            elif isinstance(target, Page) and anchors_of(target).find(fragment) is None:
                message = f"broken anchor: {link.target} ({target.source_path} has no such anchor)"
            else:
                continue
            yield Problem(*page.document.place(link.start), message, link.target), bool(target)


def _position(problem: Problem) -> tuple[str, int, str]:
    return problem.file, problem.line or 0, problem.message
