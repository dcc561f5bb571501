"""Write a build to its store: the documents, the index, and what is known of them."""

import hashlib
import secrets
import shutil
from collections.abc import Set
from functools import partial

from msgspec import msgpack

from ..formats.markdown.syntax import is_markdown
from ..pages.page import Page
from ..problems import Problem
from ..progress import Progress
from ..search.entries import entries_of
from ..search.retrievers.base import Retriever
from ..sources.listing import Stamp
from .build import Build
from .directory import Directory
from .documents import DOCUMENTS, DocumentFile, DocumentWriter
from .records import Freshness, Report, Summary

INDEX, PAGES, STATE, SUMMARY = "index", "pages", "state", "summary"

# A removed page's words count in the ranking, and its text takes room, until all is written afresh.
_LEAST_REMOVED, _REMOVED_SHARE, _SPARE_BYTES = 20, 0.1, 1 << 20


def save(
    build: Build,
    revision: str | None,
    indexed: Set[int],
    directory: Directory,
    documents: DocumentWriter,
    retriever: Retriever,
    progress: Progress,
) -> Summary:
    """Store a build. `indexed` has the keys of the pages that the index holds now."""
    state, pages = build.state, build.pages.pages
    kept = [file.metadata for file in state.files.values() if file.metadata]
    kept += [file.completed[1] for file in state.files.values() if file.completed]
    is_sparse = documents.size > 2 * sum(each.location[1] for each in kept) + _SPARE_BYTES
    directory.unseal()
    documents.save(kept, afresh=is_sparse)
    for page in pages:
        served = state.files[page.path].served
        assert served
        page.take_text(served, build.modified(page.path))

    keys = {page.key for page in pages if page.is_listed}
    state.removed += len(indexed - keys)
    if state.removed > max(_LEAST_REMOVED, _REMOVED_SHARE * len(keys)):
        shutil.rmtree(directory.path / INDEX)
        state.removed, indexed = 0, set()
    state.unindexed = {key: problem for key, problem in state.unindexed.items() if key in keys}
    added = [page for page in pages if page.is_listed and page.key not in indexed]
    with progress.stage("indexing", len(added)):
        load = DocumentFile(directory.path / DOCUMENTS).load
        entries = entries_of(added, load, partial(_note_unindexed, state.unindexed), progress)
        retriever.write(directory.path / INDEX, entries, indexed - keys)

    summary = _summary(build, revision)
    for name, value in (STATE, state), (PAGES, build.pages), (SUMMARY, summary):
        directory.write(name, value)
    directory.seal(extended="" if is_sparse else DOCUMENTS)
    return summary


def _note_unindexed(failures: dict[int, Problem], page: Page, error: str) -> None:
    message = f"left out of search: it cannot be indexed ({error})"
    failures[page.key] = Problem(page.source_path, None, message)


def _summary(build: Build, revision: str | None) -> Summary:
    state, listing, pages = build.state, build.listing, build.pages.pages
    files = state.files.values()
    own = Report(
        faults=[*listing.problems, *(blocked.problem for blocked in build.blocked)],
        warnings=list(listing.warnings),
        withheld=[Problem(path, None, "git ignores it") for path in sorted(listing.ignored)],
    )
    for file in files:
        own.faults += file.problems
        own.omissions += file.omissions
        own.warnings += file.warnings
        own.withheld += file.withheld
    unindexed = Report(faults=list(state.unindexed.values()))
    inputs = (pair for file in files for pair in file.inputs.items())
    places = [(page.key, page.listed, page.position, page.label) for page in pages]
    return Summary(
        build=secrets.token_hex(8),
        layout=build.layout,
        digest=_digest(places, build.sections, build.pages.files),
        titles_digest=_digest(
            [(p.route_path, p.title, p.description) for p in pages if p.is_listed]
        ),
        freshness=Freshness(
            revision=revision,
            listing=listing.digest(),
            listed_ignored=state.publication.listed_ignored,
            included={
                path: seen and seen.stamp for path, seen in inputs if path not in listing.pages
            },
            rules=build.rules,
            blocked=[blocked for file in files for blocked in file.blocked],
            has_crashes=any(file.has_crashed for file in files),
        ),
        report=Report.joined([Report.joined([own], build.pages.mount), state.report, unindexed]),
        is_complete=all(blocked.is_denied for blocked in build.blocked),
        unread=[blocked.path for blocked in build.blocked],
        page_count=len(pages),
        sections=build.sections,
        generators=state.publication.generators,
        configs=listing.configs,
        skills={folder: _published(own, build) for folder, own in listing.skills.items()},
    )


def _published(files: dict[str, Stamp], build: Build) -> dict[str, Stamp]:
    """Leave out the files that are withheld, and Markdown that could not be read."""

    def is_published(path: str) -> bool:
        parsed = build.state.files.get(path)
        is_skipped = parsed and is_markdown(path) and not parsed.metadata
        return not is_skipped and path not in build.state.publication.withheld

    return {path: stamp for path, stamp in files.items() if is_published(path)}


def _digest(*values: object) -> str:
    return hashlib.sha256(msgpack.encode(values)).hexdigest()[:32]
