"""A plain `https` address as a source: a git repository if it is one, and else a site."""

import re
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ..progress import Progress
from ..settings import DocsSettings, SourceSettings
from .folder import Folder
from .git import GitSource
from .source import Source
from .web.source import WebSource

_NO_LOGIN = re.compile(r"https?://[^/@]+(?:/|$)")
_GIT_SUFFIX = re.compile(r"[^#?]*\.git/?(?:#|$)")


class GitOrWebSource(Source):
    """Asks the host what the address is. Once the cache has its files, that is settled."""

    is_remote = True

    def __init__(self, own: SourceSettings, settings: DocsSettings, progress: Progress) -> None:
        super().__init__(own, settings, progress)
        self._chosen: Source | None = None

    @classmethod
    def accepts(cls, location: Path | str) -> bool:
        is_plain = isinstance(location, str) and _NO_LOGIN.match(location) is not None
        return is_plain and not _GIT_SUFFIX.match(str(location))

    def fetch(self) -> None:
        self._chosen = self._source or self._ask()
        self._chosen.fetch()

    def open(self) -> AbstractContextManager[Folder]:
        return (self._source or self._git).open()

    def published_url(self, path: str) -> str | None:
        return (self._source or self._git).published_url(path)

    @property
    def revision(self) -> str | None:
        return (self._source or self._git).revision

    @property
    def identity(self) -> object:
        return self._git.identity

    @property
    def _source(self) -> Source | None:
        return self._chosen or next((s for s in (self._git, self._web) if s.revision), None)

    @cached_property
    def _git(self) -> GitSource:
        git = GitSource(self.own, self.settings, self.progress)
        git.public_only = self.public_only
        return git

    @cached_property
    def _web(self) -> WebSource:
        web = WebSource(self.own, self.settings, self.progress)
        web.public_only = self.public_only
        return web

    def _ask(self) -> Source:
        try:
            self._git.probe()
        except SetupError as refusal:
            # It may have moved or need a login. Git itself would follow a redirect anywhere.
            try:
                return self._git if self._web.answers_as_git(self._git.url) else self._web
            except SetupError as error:
                raise SetupError(f"{refusal} As a site: {error}") from None
        return self._git
