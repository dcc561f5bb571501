"""What a format's reader is given, and what it gives back."""

import posixpath
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from ..problems import NEEDS_PROJECT, Problem
from .markdown.front_keys import FrontMatter
from .marks import Marks, Place

T = TypeVar("T")

MAX_INCLUDE_DEPTH = 8
_MAX_INCLUDES = 1000


class Markdown(NamedTuple):
    """A page's text, with marks in it."""

    text: str
    front: FrontMatter = FrontMatter()
    header: str = ""
    """What precedes the text in the file."""
    parts: Iterable["Part"] = ()
    """The pages below this one, if its file gives several."""


class Part(NamedTuple):
    """One of the further pages of a file. Its path is the file's, a slash and its name."""

    name: str
    text: str
    front: FrontMatter


class NoPage(Exception):
    """A file is sound, but gives no page. The message says why."""


class Malformed(Exception):
    """A file is not in its format. The message says where."""


class Files(Protocol):
    """The other files that a page may draw on. Paths start at the docs folder, and may climb."""

    @property
    def project(self) -> str | None:
        """Return the path of the project's folder, if there is one."""

    def decode(self, path: str, data: bytes) -> str:
        """Return a file's bytes as text, and report it if its encoding is a guess."""

    def load(self, path: str) -> str | None:
        """Return a file's text, or None if it may not be served."""

    def parse(self, path: str, parser: Callable[[str, str], T]) -> T | None:
        """Return what a parser makes of a file's path and text. All pages share the result."""

    def config(self, path: str, parser: Callable[[str, str], T]) -> T | None:
        """Parse a site generator's settings file, which is read but never served."""

    def find(self, name: str) -> Sequence[str]:
        """Return the project's folders that hold an entry of this name, shallowest first."""

    def entries(self, folder: str) -> Sequence[str]: ...

    def lies_outside(self, path: str) -> bool:
        """Return whether there is such a file, which only a project would make readable."""


class Reading:
    """The reading of one page: the files that it may include, its marks, and what it lacks."""

    def __init__(
        self,
        path: str,
        files: Files,
        room: int,
        *,
        generator: str | None = None,
        drafts: bool = False,
        operations: Sequence[str] = (),
    ) -> None:
        """Start reading one page. `room` is how many characters its includes may add.

        `generator` names what builds the folder's site, such as "sphinx", and is None for a plain
        folder. With `drafts`, text under a condition is served whether or not the condition holds.
        `operations` are the only ones of an OpenAPI document to give pages, if there are any.
        """
        self.path, self.files = path, files
        self.generator, self.drafts, self.operations = generator, drafts, operations
        self.marks = Marks()
        self.faults: list[Problem] = []
        self.omissions: list[Problem] = []
        """What the page's own generator would show, and this page does not."""
        self.withheld: list[Problem] = []
        """The passages that a condition keeps from readers, each with its rule."""
        self.refusals = 0
        """How many includes were too large."""
        self._room, self._includes = room, 0

    def at(self, place: Place) -> str:
        return self.marks.add(place)

    def may_include(self) -> bool:
        self._includes += 1
        return self._includes <= _MAX_INCLUDES

    def reserve(self, size: int) -> bool:
        """Take characters from the room that includes have, and return whether they fit."""
        if size > self._room:
            self.refusals += 1
            return False
        self._room -= size
        return True

    def omit(self, place: Place, message: str, name: str | None = None) -> None:
        self.omissions.append(Problem(*place, message, name))

    def withhold(self, place: Place, rule: str) -> None:
        self.withheld.append(Problem(*place, rule))

    def omit_api(self, place: Place, name: str) -> None:
        package = name.partition(".")[0]
        cause = f"it {NEEDS_PROJECT}"
        if self.files.project is not None:
            cause = f"the project's source has no {name if self.files.find(package) else package}"
        self.omit(place, f"API reference left out: {cause}", name)

    def broken(self, place: Place, target: str, tried: Sequence[str] = ()) -> None:
        """Report an include. The first path tried is the one that its author most likely meant."""
        message = f"broken include: {target}"
        climbs = any(path.startswith("../") for path in tried[:1])
        if self.files.project is None and (climbs or any(map(self.files.lies_outside, tried))):
            message += f" lies outside the docs folder, and {NEEDS_PROJECT}"
        self.faults.append(Problem(*place, message, target))

    def nearest_config(self, names: Sequence[str], parser: Callable[[str, str], T]) -> T | None:
        """Return the nearest settings in the page's folder or above, up to beside the docs."""
        folders = [posixpath.dirname(self.path)]
        while folders[-1]:
            folders.append(posixpath.dirname(folders[-1]))
        paths = (posixpath.join(folder, name) for folder in (*folders, "..") for name in names)
        found = (self.files.config(path, parser) for path in paths)
        return next((config for config in found if config is not None), None)
