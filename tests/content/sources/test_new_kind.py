"""A new kind of source, written here alone: `zip:FILE` serves the docs in an archive."""

import hashlib
import zipfile
from contextlib import nullcontext
from pathlib import Path

from fanlight.capabilities.errors import SetupError
from fanlight.content.settings import DocsSettings
from fanlight.content.sources.folder import Folder
from fanlight.content.sources.kinds import SourceKinds
from fanlight.content.sources.source import Source
from support.waiting import wait_until


class ZipSource(Source):
    is_remote = True
    revision = None

    @classmethod
    def accepts(cls, location):
        return str(location).startswith("zip:")

    def fetch(self):
        file = Path(self.own.location.removeprefix("zip:"))
        try:
            revision = hashlib.sha256(file.read_bytes()).hexdigest()
            if revision != self.revision:
                with zipfile.ZipFile(file) as archive:
                    archive.extractall(self.settings.cache_root / "zip" / revision)
        except (OSError, zipfile.BadZipFile) as error:
            raise SetupError(f"Cannot unpack {file.name}: {error}") from None
        self.revision = revision

    def open(self):
        root = self.settings.cache_root / "zip" / self.revision
        return nullcontext(Folder(root, self.settings, label=self.own.location))


def test_an_archive_is_served_and_followed_like_any_source(served, tmp_path):
    file = tmp_path / "pots.zip"

    def pack(text):
        with zipfile.ZipFile(tmp_path / "next", "w") as archive:
            archive.writestr("lid.md", text)
            archive.writestr("plans.md", "---\ndraft: true\n---\nOpen the secret lid.")
        (tmp_path / "next").replace(file)

    pack("Open the lid.")
    settings = DocsSettings(sources=[f"pots=zip:{file}"], refresh_seconds=0.05)
    site = served(settings, services={SourceKinds: SourceKinds([ZipSource])})
    assert site.search("open the lid") == ["pots/lid.md"]
    (source,) = site.call("listSources")["sources"]
    assert source["commit"] == hashlib.sha256(file.read_bytes()).hexdigest()

    pack("Lift the lid.")
    wait_until(lambda: site.find("lid").text == "Lift the lid.")
    file.unlink()
    wait_until(lambda: site.stale)
    assert site.search("lift") == ["pots/lid.md"]
