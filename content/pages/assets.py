"""The files that are served as they are: images, downloads, and those of a skill."""

import unicodedata
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple, Protocol

from ..formats import format_of
from ..formats.pictures import Picture, notebook_of
from ..problems import Attempt
from ..sources.folder import Folder, is_lfs_pointer
from ..sources.listing import Listing, Stamp
from ..text.decoding import composed, decode
from .reader import Reader, ReadingRules


class Asset(NamedTuple):
    """One file of a source that may be served."""

    file: Path
    filtered: Callable[[], bytes | None] | None = None
    """Gives it without its comments and removed cells, if it may have any."""
    name: str = ""
    """Its own, if it is only a part of that file."""

    def read(self, limit: int | None = None) -> bytes | None:
        """Return what may be published of it, or None if it cannot be read."""
        if self.filtered:
            return self.filtered()
        try:
            with self.file.open("rb") as opened:
                return opened.read(limit)
        except OSError:
            return None


class SkillFile(NamedTuple):
    size: int
    version: Hashable
    """It changes with what is served of the file."""


class Assets(Protocol):
    """Finds the files of one source. It blocks."""

    def find(self, path: str) -> Asset | None: ...

    def skill_files(self, folder: str) -> Mapping[str, SkillFile]:
        """Return the published files in and below a folder that holds a skill."""


@dataclass(frozen=True)
class FolderAssets:
    """Reads a source's files from its folder, and not from its store."""

    folder: Folder
    generators: Mapping[str, str | None]
    configs: dict[str, Stamp]
    skills: Mapping[str, Mapping[str, Stamp]]

    def find(self, path: str) -> Asset | None:
        """Return the real file, which is checked anew, since a link may have taken its place."""
        if (notebook := notebook_of(path)) and (whole := self.folder.locate(notebook)):
            name = path.rpartition("/")[2]
            return Asset(whole, partial(self._picture, notebook, name), name)
        file, kind = self.folder.locate(path), format_of(path)
        if not file or is_lfs_pointer(file):
            return None
        return Asset(file, partial(self._download, path) if kind and kind.publish else None)

    def skill_files(self, folder: str) -> Mapping[str, SkillFile]:
        rules, own = ascii((self.generators, self.configs)), self.skills.get(folder, {})
        return {path: SkillFile(stamp.size, (rules, stamp)) for path, stamp in own.items()}

    def _download(self, path: str) -> bytes | None:
        listing = Listing(configs=self.configs)
        return Reader(self.folder, listing, ReadingRules(self.generators)).download(path)

    def _picture(self, notebook: str, name: str) -> bytes | None:
        with Attempt():
            if stamp := self.folder.stamp(notebook):
                return _pictures(self.folder, notebook, stamp)[name].data
        return None


# The pictures of one notebook are asked for together.
@lru_cache(1)
def _pictures(folder: Folder, notebook: str, stamp: Stamp) -> Mapping[str, Picture]:
    from ..formats.notebook import pictures_in  # A start that reads no page loads no reader.

    return pictures_in(composed(decode(folder.read(notebook, stamp))))


def asset_route(file: str) -> str:
    return "/" + unicodedata.normalize("NFC", file)
