"""Put parsed files together as a snapshot, and find the ones that keep that from working."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from .documents import Source, skipped
from .folder import Folder, Listing
from .mishaps import Attempt
from .options import ContentOptions
from .pages import Page, make_pages
from .search.index import SearchIndex
from .snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Assembly:
    options: ContentOptions
    folder: Folder
    listing: Listing

    def snapshot(
        self,
        sources: Mapping[str, Source],
        index_of: Callable[[Sequence[Page]], SearchIndex] = SearchIndex,
    ) -> Snapshot:
        pages, _ = make_pages(sources.values(), self.options)
        return Snapshot(self.options.name, self.folder, pages, self.listing.others, index_of(pages))

    def skip_odd(self, sources: dict[str, Source]) -> dict[str, Source]:
        """The sources, with a warning in the place of each that cannot be linked or indexed."""
        paths = [path for path, source in sources.items() if source.document]
        odd = self._odd(sources, paths)
        # What fails for every file is the machine's fault, and may pass.
        return sources if len(odd) == len(paths) > 1 else sources | odd

    def _odd(self, sources: dict[str, Source], paths: list[str]) -> dict[str, Source]:
        with Attempt() as trial:
            self.snapshot({path: sources[path] for path in paths})
        if not trial.mishap or not paths:
            return {}
        if half := len(paths) // 2:
            return self._odd(sources, paths[:half]) | self._odd(sources, paths[half:])
        path, source = paths[0], sources[paths[0]]
        reason = f"it cannot be linked or indexed ({trial.mishap})"
        return {path: replace(skipped(path, source.stamp, reason), needs=source.needs)}
