"""A git repository as a source."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ..progress import Progress
from ..settings import GIT_URL, DocsSettings, SourceSettings
from .clone import Clone
from .folder import Folder
from .layouts import find_docs
from .remote import Remote
from .source import Source

log = logging.getLogger("fanlight.content")


class GitSource(Source):
    """Serves the docs folder of one commit, with the whole clone as its project."""

    is_remote = True

    def __init__(self, own: SourceSettings, settings: DocsSettings, progress: Progress) -> None:
        if own.project:
            raise SetupError("A git source takes no project, since its clone is its project.")
        super().__init__(own, settings, progress)
        self._remote = Remote.parse(str(own.location))
        self._commit = self._docs = ""

    @classmethod
    def accepts(cls, location: Path | str) -> bool:
        return isinstance(location, str) and GIT_URL.match(location) is not None

    @cached_property
    def _clone(self) -> Clone:
        cache = self.settings.cache_root
        return Clone(self._remote, cache, self.progress, public_only=self.public_only)

    @property
    def url(self) -> str:
        """Return the repository's own address, with no ref, folder or credentials."""
        return self._remote.url

    def probe(self) -> None:
        """Raise `SetupError` unless a repository answers at this very address."""
        self._clone.probe()

    def fetch(self) -> None:
        self._clone.fetch()

    @property
    def revision(self) -> str | None:
        return self._clone.commit

    @property
    def identity(self) -> object:
        # A new token finds the same store.
        return str(self._remote), self._remote.folder, self.public_only

    @contextmanager
    def open(self) -> Iterator[Folder]:
        remote, tree = self._remote, self._clone.tree
        with self._clone.held():
            if (commit := self.revision) is None:
                raise SetupError(f"The clone of {remote} is gone, until the next fetch.")
            if commit != self._commit:
                docs = self.own.folder or self._clone.folder or find_docs(tree)
                log.info("Reading the folder %s of %s, at commit %.12s.", docs, remote, commit)
                self._commit, self._docs = commit, docs
            root, label = tree / self._docs, f"{self._docs} of {remote}"
            yield Folder(root, self.settings, label=label, project=tree, exclude=self.own.exclude)
