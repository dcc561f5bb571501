"""Fetch the tag of a release from the repository that a package's metadata names."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ...progress import Progress
from ...settings import DocsSettings, SourceSettings
from ..git import GitSource
from .package import Lacking, Repository, Unavailable

log = logging.getLogger("fanlight.content")

_FORGES = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_ON_A_FORGE = re.compile(
    r"(?:(?:git\+)?(?:https?|git|ssh)://)?(?:git@|www\.)?"
    r"(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)[:/]([^#?]*)"
)
_SHORTHAND = re.compile(r"(?:(github|gitlab|bitbucket):)?([\w-]+/[\w.-]+)")
_HTTPS = re.compile(r"(https://(?:[a-z0-9-]++\.)++[a-z]{2,}+(?:/\w[\w.-]*+)++)/?", re.IGNORECASE)
_TAG = re.compile(r"[\w@][\w./@+-]*")


def repository_at(written: str) -> Repository | None:
    """Return an address as https. It is a stranger's, so it may have no login and no port."""
    url, directory = written.strip().removeprefix("git+").partition("#")[0], ""
    if short := _SHORTHAND.fullmatch(url):
        url = f"https://{_FORGES[short[1] or 'github']}/{short[2]}"
    elif found := _ON_A_FORGE.match(url):
        host, parts = found[1], found[2].partition("/-/")[0].strip("/").split("/")
        directory = "/".join(parts[4:]) if parts[2:3] == ["tree"] else ""
        url = "/".join([f"https://{host}", *(parts if host == "gitlab.com" else parts[:2])])
    return Repository(valid[1], directory) if (valid := _HTTPS.fullmatch(url)) else None


def is_on_a_forge(url: str) -> bool:
    return _ON_A_FORGE.match(url.strip()) is not None


@contextmanager
def checked_out(
    url: str, name: str, version: str, settings: DocsSettings, progress: Progress
) -> Iterator[tuple[Path, str]]:
    """Give the files of a release's tag, and that tag."""
    for tag in _tags(name, version):
        own = SourceSettings(name="tag", location=f"{url}#refs/tags/{tag}", folder=".")
        source = GitSource(own, settings, progress)
        source.public_only = True
        try:
            source.fetch()
        except SetupError as error:
            if "couldn't find remote ref" in str(error):
                continue
            log.debug("%s", error)
            raise Unavailable(f"{url} cannot be fetched") from None
        with source.open() as folder:
            yield folder.root, tag
        return
    raise Lacking(f"{url} has no tag for {version}")


def _tags(name: str, version: str) -> list[str]:
    """List the usual names of a release's tag. In a shared repository, only its own is right."""
    short = name.rpartition("/")[2].lower()
    own = (f"{name}@{version}", f"{short}-v{version}", f"{short}-{version}")
    tags = (*own, f"v{version}", version, f"rel_{version.replace('.', '_')}")
    return list(filter(_TAG.fullmatch, tags))
