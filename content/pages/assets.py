"""The files that are served as they are: images, downloads, and those of a skill."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..formats import format_of
from ..sources.folder import Folder, is_lfs_pointer
from ..sources.listing import Listing, Stamp
from .reader import Reader, ReadingRules


@dataclass(frozen=True)
class Assets:
    """Finds the files of one source. They are read from its folder, and not from its store."""

    folder: Folder
    generators: Mapping[str, str | None]
    configs: dict[str, Stamp]
    skills: Mapping[str, Mapping[str, Stamp]]
    """For each folder that holds a skill, every published file in and below it."""

    def find(self, path: str) -> "Asset | None":
        """Return the real file, which is checked anew, since a link may have taken its place."""
        file = self.folder.locate(path)
        return Asset(self, path, file) if file and not is_lfs_pointer(file) else None

    def download(self, path: str) -> bytes | None:
        listing = Listing(configs=self.configs)
        return Reader(self.folder, listing, ReadingRules(self.generators)).download(path)


class Asset(NamedTuple):
    """One file of a source that may be served."""

    source: Assets
    path: str
    file: Path

    @property
    def is_filtered(self) -> bool:
        """Return whether it may hold comments or removed cells, which `read` must take out."""
        kind = format_of(self.path)
        return kind is not None and kind.publish is not None

    def read(self, limit: int | None = None) -> bytes | None:
        """Return what may be published of it, or None if it cannot be read."""
        if self.is_filtered:
            return self.source.download(self.path)
        try:
            with self.file.open("rb") as opened:
                return opened.read(limit)
        except OSError:
            return None


def asset_route(file: str) -> str:
    return "/" + unicodedata.normalize("NFC", file)
