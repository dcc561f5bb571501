"""The interface of a source: a place that docs come from, such as a folder or a repository."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import ClassVar

from fanlight.capabilities.errors import SetupError

from ..progress import Progress
from ..settings import DocsSettings, SourceSettings
from .folder import Folder


class Source(ABC):
    """One set of docs. Its methods raise `SetupError`.

    A source gives its files as a `Folder`, which lists and reads them. So the rules on what may be
    read are the same wherever the files came from.
    """

    is_remote: ClassVar[bool] = False
    """Whether it needs `fetch`, at the start and then every `refresh_seconds`."""
    may_be_empty: ClassVar[bool] = False
    """Whether the gateway starts even if it gives no page."""
    public_only: bool = False
    """Whether it may reach only the public internet, as no one. Set it before any other use."""

    def __init__(self, own: SourceSettings, settings: DocsSettings, progress: Progress) -> None:
        self.own, self.settings, self.progress = own, settings, progress

    @classmethod
    @abstractmethod
    def accepts(cls, location: Path | str) -> bool:
        """Return whether a location is of this kind."""

    @abstractmethod
    def open(self) -> AbstractContextManager[Folder]:
        """Give the docs folder. No fetch changes it until the block ends."""

    def fetch(self) -> None:  # noqa: B027 (only a remote source has anything to fetch)
        """Bring the files up to date. If that fails, the last good ones must stay."""

    def supplement(self) -> bool:
        """Fetch what the start need not wait for, and return whether anything may have changed.

        It is called again and again while serving, so it must be cheap when it has nothing to do.
        """
        return False

    def reduce(self, error: SetupError) -> bool:
        """Give fewer files, since these cannot be built, and return whether that was possible."""
        return False

    @property
    def revision(self) -> str | None:
        """Name the files' present state, such as a commit. With None, they are watched."""
        return None

    def published_url(self, path: str) -> str | None:
        """Return where a file was published, if the source knows. Call it within `open`."""
        return None

    @property
    def version(self) -> str | None:
        """Name the release that it describes, if that is known."""
        return None

    @property
    def identity(self) -> object:
        """Return all that says where it lies. Sources that agree in this share a store."""
        return self.own.location

    @property
    def mount(self) -> str:
        """Return the text that precedes the paths of its files, such as `api/`."""
        return f"{self.own.name}/" if self.own.name else ""


class LocalSource(Source):
    """A folder on this machine."""

    @classmethod
    def accepts(cls, location: Path | str) -> bool:
        return True

    def open(self) -> AbstractContextManager[Folder]:
        if self.public_only:
            raise SetupError("This source must be a public address, and not a folder.")
        own, (top, project) = self.own, self.identity
        root = top / (own.folder or "")
        folder = Folder(root, self.settings, label=str(root), project=project, exclude=own.exclude)
        return nullcontext(folder)

    @property
    def identity(self) -> tuple[Path, Path | None]:
        top = Path(self.own.location).expanduser().absolute()
        if self.own.project:
            return top, self.own.project.expanduser().absolute()
        # With `folder`, the location is the project, as a clone is.
        return top, top if self.own.folder else None
