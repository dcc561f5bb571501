"""Put parsed files together as a snapshot, and find the ones that keep that from working."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..attempts import Attempt
from ..index.search_index import SearchIndex
from ..pages.documents import ParsedFile, skipped
from ..pages.page import Page, make_pages
from ..snapshot import Snapshot
from ..sources.source import Listing, Source


@dataclass(frozen=True, slots=True)
class Assembly:
    """Makes snapshots of one version of a source."""

    name: str
    is_reserved: Callable[[str], bool]
    source: Source
    listing: Listing

    def snapshot(
        self,
        files: Mapping[str, ParsedFile],
        index_of: Callable[[Sequence[Page]], SearchIndex] = SearchIndex,
    ) -> Snapshot:
        pages, _ = make_pages(files.values(), self.name, self.is_reserved)
        return Snapshot(self.name, self.source, pages, self.listing.others, index_of(pages))

    def skip_odd(self, files: dict[str, ParsedFile]) -> dict[str, ParsedFile]:
        """The files, with a warning in the place of each that cannot be linked or indexed."""
        paths = [path for path, file in files.items() if file.document]
        odd = self._odd(files, paths)
        # What fails for every file is the machine's fault, and may pass.
        return files if len(odd) == len(paths) > 1 else files | odd

    def _odd(self, files: dict[str, ParsedFile], paths: list[str]) -> dict[str, ParsedFile]:
        with Attempt() as trial:
            self.snapshot({path: files[path] for path in paths})
        if not trial.error or not paths:
            return {}
        if half := len(paths) // 2:
            return self._odd(files, paths[:half]) | self._odd(files, paths[half:])
        path, file = paths[0], files[paths[0]]
        reason = f"it cannot be linked or indexed ({trial.error})"
        return {path: replace(skipped(path, file.stamp, reason), needs=file.needs)}
