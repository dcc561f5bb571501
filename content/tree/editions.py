"""An edition is the pages of one source, in one language, at one version."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypeAlias

from ..pages.versions import recency

Standing: TypeAlias = Literal["", "latest", "old", "unreleased"]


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


class Editions:
    """Knows which editions are read together."""

    def __init__(self, listed: Iterable[Edition], originals: Mapping[str, str]) -> None:
        """Take those that have a listed page, and each source's first language."""
        self._originals = originals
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
