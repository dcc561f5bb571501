"""A source that is served from the cache, with what is known of how it was read."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..problems import Problem
from ..sources.folder import LFS_POINTER, Folder, is_lfs_pointer
from .documents import DocumentFile
from .records import Report, Summary
from .snapshot import OpenSource, Snapshot


@dataclass(frozen=True)
class CachedSource(OpenSource):
    summary: Summary
    folder: Folder
    documents: DocumentFile


def cached_sources(snapshot: Snapshot) -> list[CachedSource]:
    return [source for source in snapshot.sources if isinstance(source, CachedSource)]


def report_on(snapshot: Snapshot) -> Report:
    """Gather what is wrong in all the sources."""
    faults = [
        Problem(snapshot.page(n).source_path, None, f"its links cannot be followed ({error})")
        for n, error in snapshot.overview.link_errors.items()
    ]
    own = Report(faults=faults, clashes=snapshot.overview.clashes)
    return Report.joined([*(source.summary.report for source in cached_sources(snapshot)), own])


def missing_files(snapshot: Snapshot) -> Iterator[Problem]:
    """Yield the files that pages refer to, and whose content is not there."""
    for source, path in sorted(snapshot.files(), key=lambda file: file[0].mount + file[1]):
        if isinstance(source, CachedSource) and is_lfs_pointer(source.folder.root / path):
            yield Problem(source.mount + path, None, f"skipped: {LFS_POINTER}")
