"""Recognise edits that leave every page's name and place as they were, as most edits do."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from .page import Page, description_of
from .volume import Volume

K = TypeVar("K")


class Swaps(dict[Page, Page]):
    """From each page that was edited to the one that takes its place."""

    def among(self, pages: Iterable[Page]) -> list[Page]:
        return [self.get(page, page) for page in pages]

    def in_values(self, pages: Mapping[K, Page]) -> dict[K, Page]:
        return {key: self.get(page, page) for key, page in pages.items()}

    def in_lists(self, groups: Mapping[K, list[Page]]) -> dict[K, list[Page]]:
        untouched = self.keys().isdisjoint
        return {
            key: pages if untouched(pages) else self.among(pages) for key, pages in groups.items()
        }

    def in_copies(self, copies: Mapping[Page, tuple[Page, ...]]) -> dict[Page, tuple[Page, ...]]:
        """`copies` gives each page the group that it is a member of."""
        found = dict(copies)
        for group in {copies[page] for page in self if page in copies}:
            for page in group:
                del found[page]
            found |= dict.fromkeys(swapped := tuple(self.among(group)), swapped)
        return found


def find_swaps(
    before: Sequence[Volume], after: Sequence[Volume], by_source: Mapping[str, Page]
) -> Swaps | None:
    """None if more has changed than the text of some pages. `by_source` has the earlier ones."""
    swaps = Swaps()
    for old, new in zip(before, after, strict=True):
        if new.catalogue is not old.catalogue or new.listing.others != old.listing.others:
            return None
        if new.folder.place_in_project != old.folder.place_in_project:
            return None
        for path, file in new.files.items():
            if file.document and file is not old.files[path]:
                page, document = by_source.get(new.mount + path), new.completed(file.document)
                if not page or page.document.path != path or not page.document.looks_like(document):
                    return None
                swaps[page] = replace(
                    page,
                    description=description_of(document),
                    modified=file.stamp.modified_ns / 1e9,
                    document=document,
                )
    return swaps
