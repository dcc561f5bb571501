"""Sort pages into editions: one source, in one language, at one version."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple, TypeAlias

from fanlight.content.formats import without_suffix
from fanlight.content.pages.page import INDEX_NAMES, Page
from fanlight.content.pages.versions import (
    is_changelog,
    is_numbered,
    is_version,
    recency,
    version_groups,
)
from fanlight.content.store.snapshot import Snapshot
from fanlight.content.text.languages import ENGLISH, tag_of

Standing: TypeAlias = Literal["", "latest", "old", "unreleased"]

CURRENT = "current"
"""The version of the pages that lie in no version's folder, and have older copies."""


class Edition(NamedTuple):
    source: str
    """Its name, without a version or a language."""
    language: str
    series: str = ""
    """The folder that holds its versions. A source can have several, or none."""
    version: str = ""
    """Empty for the pages that all versions share."""

    @property
    def version_name(self) -> str:
        return self.version.removeprefix("version-")


class _Split(NamedTuple):
    """A path, around the folder that may be its version."""

    series: str
    version: str
    rest: str

    @property
    def key(self) -> str:
        return posixpath.join(self.series, self.rest).rstrip("/")


class Editions:
    """Knows each page's edition, and which editions are read together."""

    def __init__(self, snapshot: Snapshot | None, unlisted: Collection[Page]) -> None:
        self.of: dict[Page, Edition] = {}
        self.keys: dict[Page, str] = {}
        """A path that is the same for a page in every version and language."""
        self._originals: dict[str, str] = {}
        if snapshot:
            self._sort(snapshot)
        listed = dict.fromkeys(self.of[page] for page in self.of if page not in unlisted)
        # Newest first, for each series in one language and in any.
        self._versions: dict[tuple[str, str, str | None], list[str]] = defaultdict(list)
        for edition in sorted(listed, key=lambda edition: recency(edition.version), reverse=True):
            for language in (edition.language, None) if edition.version else ():
                self._versions[edition.source, edition.series, language].append(edition.version)

    def newest(self, edition: Edition) -> str:
        return self._versions.get((edition.source, edition.series, None), [edition.version])[0]

    def standing(self, edition: Edition) -> Standing:
        if not edition.version:
            return ""
        if edition.version == (newest := self.newest(edition)):
            return "latest"
        own, best = recency(edition.version), recency(newest)
        return "" if own == best else "old" if recency("draft") < own < best else "unreleased"

    def language_of(self, page: Page) -> str:
        """Return a page's language, distrusting a guess from words such as a command's flags."""
        is_told = _names_its_language(page) or tag_of(page.document.front.language)
        is_likely = page.language == ENGLISH or not page.text.isascii()
        return page.language if page.language and (is_told or is_likely) else self.of[page].language

    def is_original(self, edition: Edition) -> bool:
        return edition.language == self._originals[edition.source]

    def preference(self, edition: Edition) -> tuple[bool, bool, tuple[int, list[int]]]:
        """Return a sort key that is greatest for the edition that a reader gets by default."""
        is_latest = not edition.version or edition.version == self.newest(edition)
        return self.is_original(edition), is_latest, recency("" if is_latest else edition.version)

    def belongs(self, edition: Edition, chosen: Edition | None) -> bool:
        """Return whether an edition is shown beside the chosen one, or else by default."""
        if chosen is None:
            is_near = self.is_original(edition)
        else:
            is_near = (edition.source, edition.language) == (chosen.source, chosen.language)
        if not is_near or not edition.version or edition == chosen:
            return is_near
        versions = self._versions.get((edition.source, edition.series, edition.language), [""])
        if chosen and (chosen.series == edition.series and chosen.version):
            return False
        # Another series is shown at the same version, if it has one of that name.
        wanted = chosen.version if chosen and chosen.version in versions else versions[0]
        return edition.version == wanted

    def _sort(self, snapshot: Snapshot) -> None:
        splits = {page: _split(page) for page in snapshot.all_pages}
        # The snapshot's own versions lack the unlisted pages.
        copies = {page: group for group in version_groups(splits) for page in group}
        folders = _version_folders(splits, copies)
        sources = {}
        for page, split in splits.items():
            if split.version and (split.series, split.version) not in folders:
                split = splits[page] = _Split("", "", _neutral(page))
            sources[page] = _source(page, split.version)
        current = _series_with_current(splits, sources)
        self._originals = _originals(sources)
        shared: dict[Edition, Edition] = {}
        for page, split in splits.items():
            source, series, version = sources[page], split.series, split.version
            for folder in current.get(source, ()) if not version else ():
                if not folder or f"{split.key}/".startswith(f"{folder}/"):
                    series, version = folder, CURRENT
            language = page.language if _names_its_language(page) else self._originals[source]
            edition = Edition(source, language, series, version)
            self.of[page], self.keys[page] = shared.setdefault(edition, edition), split.key


def _names_its_language(page: Page) -> bool:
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
    language = page.language if _names_its_language(page) else ""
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
        (marked if _names_its_language(page) else unmarked)[page.language or ENGLISH] += 1
    if not unmarked and ENGLISH in marked:
        return ENGLISH
    return (unmarked or marked).most_common(1)[0][0]
