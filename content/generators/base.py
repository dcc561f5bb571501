"""The questions that each generator answers, with the answers for a plain folder."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import ClassVar, Literal, NamedTuple, Self, TypeAlias

from ..formats import ReadAs, format_of, without_suffix
from ..formats.markdown.front_keys import Fields, is_false, is_true
from ..formats.markdown.syntax import is_markdown
from .anchors import AnchorRule
from .cascade import Cascades
from .inputs import Inputs
from .navigation import Entry

Listed: TypeAlias = Literal["always", "local", "searched", "never"]
"""Where a page is listed. Navigation omits a `searched` one; only its folder has a `local` one."""

INDEX = re.compile(r"(?<![^/])(?:_?index|readme)$", re.IGNORECASE)


class Rule(NamedTuple):
    """Why a file is withheld."""

    reason: str
    allows_includes: bool = False
    """Whether the generator still publishes the parts of the file that a page includes."""


class Generator:
    """The rules of one folder of pages. Paths start at that folder.

    This class has Fanlight's own rules, which hold in any folder. Subclasses add a generator's.
    """

    name: ClassVar[str | None] = None
    markers: ClassVar[tuple[str, ...]] = ()
    """The names of the files that show a folder to be one of this generator's projects."""
    anchor_rule: AnchorRule = "github"
    withholding_keys: ClassVar[tuple[str, ...]] = ()
    """The keys of front matter that can withhold a page, besides Fanlight's own."""

    def __init__(self, root: str, inputs: Inputs) -> None:
        self.root, self.inputs = root, inputs
        self.navigation_file: str | None = None
        """The file to report if the navigation lists a page that is not there."""
        self.unknown_setting: str | None = None
        """A setting that excludes files, and whose value only running the generator would give."""
        self.suffixes: dict[str, str] = {}
        """The formats that its settings give to further suffixes."""
        self.documents: dict[str, ReadAs] = {}
        """The OpenAPI documents that its settings name."""
        self.cascades = Cascades(root, inputs)

    @classmethod
    def find(cls, project: str, inputs: Inputs) -> Iterator[Self]:
        """Yield an instance for each folder of pages of a project that holds a marker."""
        yield from ()

    def excludes(self, path: str) -> Rule | None:
        """Return the rule that withholds a file by its path, so that it is never read."""
        if "_drafts" in path.lower().split("/")[:-1]:
            return Rule("it lies in `_drafts`")
        kind = format_of(path) if self.name is None and "/_" in f"/{path}" else None
        if kind and kind.name == "adoc":
            return Rule("Asciidoctor keeps names that start with `_` for parts of pages", True)
        return None

    def withholds(self, path: str) -> Rule | None:
        """Return the rule that withholds a file because of its front matter, or another's."""
        front = self.inputs.front(f"{self.root}/{path}")
        if front.fault:
            for key in ("draft", "published", "publish", *self.withholding_keys):
                if key in front.fields:
                    return Rule(f"its front matter has `{key}`, and is broken: {front.fault}")
        return Rule("it is a draft") if front.draft else None

    def listed(self, path: str) -> Listed:
        if self.inputs.front(f"{self.root}/{path}").unlisted:
            return "never"
        fields = self.cascades.fields(path)
        listed, rendered = fields.get("build.list", ""), fields.get("build.render", "")
        if listed == "local" and not is_true(fields.get("unlisted")):
            return "local"
        is_hidden = any(value == "never" or is_false(value) for value in (listed, rendered))
        is_hidden |= is_true(fields.get("headless")) or is_true(fields.get("unlisted"))
        return "never" if is_hidden else "always"

    def route(self, path: str) -> str:
        """Return the path from which a page or a folder takes its route."""
        return path

    def address(self, path: str) -> str | None:
        """Return the page's address below the site's own, or None if it cannot be known."""
        if path.lower().endswith((".html", ".htm")):
            return re.sub(r"(?<![^/])index\.html?$", "", path)
        fields = self.fields(path) if is_markdown(path) else {}
        own = fields.get("permalink") or fields.get("url") or fields.get("slug")
        if own and "://" not in own:
            folder = "" if "/" in own else posixpath.dirname(path)
            return posixpath.join(folder, own.lstrip("/"))
        return INDEX.sub("", without_suffix(path))

    def navigation(self) -> Iterable[Entry]:
        """Return the pages that the generator's settings list, in order."""
        return ()

    def fields(self, path: str) -> Fields:
        """Return the keys of a page's own front matter."""
        return self.inputs.front(f"{self.root}/{path}").fields


def below(folder: str, path: object) -> str:
    """Return the folder or file that a setting names, from the folder that holds the setting."""
    return posixpath.normpath(posixpath.join(folder, str(path)))


def with_ending(stem: str, ending: str, index: str = "index") -> str:
    """Return a page's address. An index page has its folder's, with no ending."""
    folder, name = posixpath.split(stem)
    return posixpath.join(folder, "") if name == index else stem + ending
