"""Sort pages into editions: one source, in one language, at one version."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..formats import without_suffix
from ..pages.page import INDEX_NAMES, Page
from ..pages.versions import is_changelog, is_numbered, is_version, version_groups
from ..text.languages import ENGLISH, tag_of
from .editions import Edition

CURRENT = "current"
"""The version of the pages that lie in no version's folder, and have older copies."""


class _Split(NamedTuple):
    """A path, around the folder that may be its version."""

    series: str
    version: str
    rest: str

    @property
    def key(self) -> str:
        return posixpath.join(self.series, self.rest).rstrip("/")


class Sorted(NamedTuple):
    editions: dict[Page, Edition]
    keys: dict[Page, str]
    """A path that is the same for a page in every version and language."""
    originals: dict[str, str]
    """Each source's first language."""


def sort_into_editions(pages: Iterable[Page]) -> Sorted:
    splits = {page: _split(page) for page in pages}
    # The catalog's own versions lack the unlisted pages.
    copies = {page: group for group in version_groups(splits) for page in group}
    folders = _version_folders(splits, copies)
    sources = {}
    for page, split in splits.items():
        if split.version and (split.series, split.version) not in folders:
            split = splits[page] = _Split("", "", _neutral(page))
        sources[page] = _source(page, split.version)
    current = _series_with_current(splits, sources)
    found = Sorted({}, {}, _originals(sources))
    shared: dict[Edition, Edition] = {}
    for page, split in splits.items():
        source, series, version = sources[page], split.series, split.version
        for folder in current.get(source, ()) if not version else ():
            if not folder or f"{split.key}/".startswith(f"{folder}/"):
                series, version = folder, CURRENT
        language = page.language if names_its_language(page) else found.originals[source]
        edition = Edition(source, language, series, version)
        found.editions[page], found.keys[page] = shared.setdefault(edition, edition), split.key
    return found


def names_its_language(page: Page) -> bool:
    """Return whether a page's path names its language, as a translation's does."""
    return page.neutral_path != without_suffix(page.source_path)


def _neutral(page: Page) -> str:
    folder, _, name = page.neutral_path.rpartition("/")
    return folder if name.lower() in INDEX_NAMES else page.neutral_path


def _split(page: Page) -> _Split:
    parts = _neutral(page).split("/")
    for n, part in enumerate(page.neutral_path.split("/")[:-1]):
        if is_version(part):
            series = "/".join("docs" if name == "versioned_docs" else name for name in parts[:n])
            return _Split(series, part, "/".join(parts[n + 1 :]))
    return _Split("", "", "/".join(parts))


def _version_folders(
    splits: dict[Page, _Split], copies: dict[Page, list[Page]]
) -> set[tuple[str, str]]:
    """Return the folders that hold versions. Dated posts have such names too, but no copies."""

    def is_proof(page: Page, split: _Split) -> bool:
        if f"/{page.mount}".endswith(f"/{split.version}/"):
            return True
        others = (copy for copy in copies.get(page, ()) if copy is not page)
        is_copied = any(split.rest or copy.title == page.title for copy in others)
        return is_copied and not is_changelog(page)

    named = {page: split for page, split in splits.items() if split.version}
    proven = {(s.series, s.version) for page, s in named.items() if is_proof(page, s)}
    series = {folder for folder, _ in proven}
    numbered = (s for s in named.values() if s.series in series and is_numbered(s.version))
    return proven | {(split.series, split.version) for split in numbered}


def _series_with_current(
    splits: dict[Page, _Split], sources: dict[Page, str]
) -> dict[str, list[str]]:
    """Return, by source, the series of versions whose current pages lie outside their folders."""
    plain = {split.key for split in splits.values() if not split.version}
    sizes: Counter[tuple[str, str, str]] = Counter()
    copied: Counter[tuple[str, str, str]] = Counter()
    for page, split in splits.items():
        if split.version and split.rest:
            folder = sources[page], split.series, split.version
            sizes[folder] += 1
            copied[folder] += split.key in plain
    found = defaultdict(list)
    for source, series in sorted({f[:2] for f, size in sizes.items() if 3 * copied[f] >= size}):
        found[source].append(series)
    return found


def _source(page: Page, version: str) -> str:
    language = page.language if names_its_language(page) else ""
    parts = page.mount.split("/")[:-1]
    return "/".join(part for part in parts if part != version and tag_of(part) != language)


def _originals(sources: dict[Page, str]) -> dict[str, str]:
    """Return each source's first language: its unmarked pages', English, or the commonest."""
    groups = defaultdict(list)
    for page, source in sources.items():
        groups[source].append(page)
    return {source: _original(pages) for source, pages in groups.items()}


def _original(pages: Iterable[Page]) -> str:
    marked: Counter[str] = Counter()
    unmarked: Counter[str] = Counter()
    for page in pages:
        (marked if names_its_language(page) else unmarked)[page.language or ENGLISH] += 1
    if not unmarked and ENGLISH in marked:
        return ENGLISH
    return (unmarked or marked).most_common(1)[0][0]
