"""Find the generators of a docs folder, and put each question about a file to the right one."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise, product
from pathlib import Path
from urllib.parse import quote

from fanlight.capabilities.errors import SetupError

from ..formats import ReadAs, suffix_of, without_suffix
from ..sources.folder import Folder
from .anchors import AnchorRule
from .antora import Antora
from .base import INDEX, Generator, Listed, Rule, below
from .docusaurus import CATEGORY_FILES, Docusaurus
from .gitbook import GitBook
from .hugo import Hugo
from .inputs import Inputs, undecided
from .jekyll import Jekyll
from .jupyter_book import JupyterBook
from .mdbook import MdBook
from .mintlify import Mintlify
from .mkdocs import MkDocs
from .navigation import Entry
from .sphinx import Sphinx
from .starlight import Starlight
from .vitepress import VitePress

GENERATORS: tuple[type[Generator], ...] = (
    *(MkDocs, MdBook, Docusaurus, Starlight, VitePress, Hugo),
    *(JupyterBook, Sphinx, Mintlify, GitBook, Antora, Jekyll),
)
"""Where two claim the same folder, the earlier one has it."""

MARKERS = frozenset((*CATEGORY_FILES, *(name for kind in GENERATORS for name in kind.markers)))
"""The names that a scan of the docs folder must note."""

_ABOVE = re.compile("|".join(map(re.escape, (*MARKERS, ".git", "website"))))
_MOST_LEVELS = 6


class Site:
    """The generators of one docs folder. Paths start at that folder.

    A file belongs to the generator with the deepest folder of pages that holds it.
    """

    def __init__(self, folder: Folder, markers: Iterable[str]) -> None:
        self.inputs = Inputs(folder)
        self.markers = sorted(markers)
        self._docs = self.inputs.docs
        self._by_root: dict[str, Generator] = {}
        projects = self._projects(os.path.abspath(folder.written))  # noqa: PTH100 (keeps links)
        for kind, (project, names) in product(GENERATORS, projects.items()):
            if not names.isdisjoint(kind.markers):
                with _reading_rules(project):
                    for generator in kind.find(project, self.inputs):
                        self._add(generator)
        self._plain = Generator(self._docs, self.inputs)
        self._generator_in = cache(self._nearest)

    def names(self) -> dict[str, str | None]:
        """Return the generators' names by the start of their files' paths, the longest first."""
        roots = sorted(self._by_root, key=len, reverse=True)
        found: dict[str, str | None] = {}
        for root in roots:
            start = f"{self.inputs.relative(root)}/" if root.startswith(f"{self._docs}/") else ""
            found.setdefault(start, self._by_root[root].name)
        return found

    def excludes(self, path: str) -> Rule | None:
        generator, own = self._locate(path)
        with _reading_rules(generator.root):
            return generator.excludes(own)

    def withholds(self, path: str) -> Rule | None:
        generator, own = self._locate(path)
        with _reading_rules(generator.root):
            return generator.withholds(own)

    def read_as(self, path: str) -> ReadAs | None:
        """Return how a generator reads a file whose suffix alone does not make it a page."""
        generator, own = self._locate(path)
        name = generator.suffixes.get(suffix_of(own))
        return ReadAs(name) if name else generator.documents.get(own)

    def route(self, path: str) -> str:
        generator, own = self._locate(path)
        if (route := generator.route(own)) == own or not path.endswith(own):
            return path
        return path.removesuffix(own) + route

    def unknown_setting(self, path: str) -> str | None:
        return self._locate(path)[0].unknown_setting

    def is_home(self, path: str) -> bool:
        """Return whether a page is the one at the top of its generator's folder."""
        return without_suffix(self._locate(path)[1]).lower() in ("index", "contents", "readme")

    def listed(self, path: str) -> Listed:
        generator, own = self._locate(path)
        return generator.listed(own)

    def anchor_rule(self, path: str) -> AnchorRule:
        return self._locate(path)[0].anchor_rule

    def alias(self, path: str) -> str:
        """Return a page's address below its generator's folder, or nothing in a plain folder."""
        generator, own = self._locate(path)
        address = generator.name and generator.address(own)
        root = f"{self._docs}/{path}".removesuffix(f"/{own}")
        return self._path(root, address) if address else ""

    def published_url(self, site_url: str, path: str) -> str | None:
        if "{path}" in site_url:
            start, _, ending = site_url.partition("{path}")
            stem, is_index = INDEX.subn("", without_suffix(path))
            return f"{start.rstrip('/')}/{quote(stem)}{'' if is_index else ending}"
        generator, own = self._locate(path)
        address = generator.address(own)
        if address is None:
            return None
        # Where a part of a site is served, `site_url` may name the part or the whole.
        part = own.removesuffix(path).rstrip("/") if own.endswith(f"/{path}") else ""
        site_url = site_url.rstrip("/")
        if part and site_url.lower().endswith(f"/{part.lower()}"):
            site_url = site_url[: -len(part) - 1]
        return f"{site_url}/{quote(address)}"

    def navigations(self) -> Iterator[tuple[list[Entry], str | None]]:
        """Yield each generator's table of contents, and the file that holds it if it has one."""
        for root, generator in self._by_root.items():
            entries = [
                entry._replace(
                    name=self._path(root, entry.name),
                    chapter=entry.chapter and self._path(root, entry.chapter),
                )
                for entry in generator.navigation()
                if "://" not in entry.name
            ]
            file = generator.navigation_file
            served = [entry for entry in entries if not entry.name.startswith("../")]
            yield served, file and self.inputs.relative(file)

    def _path(self, root: str, name: str) -> str:
        path = self.inputs.relative(below(root, name.lstrip("/")))
        return path + "/" * name.endswith("/")

    def _projects(self, written: str) -> dict[str, set[str]]:
        """Return the folders that hold markers: within the docs, and above up to the repository."""
        projects: dict[str, set[str]] = {}
        for path in self.markers:
            folder, name = posixpath.split(below(self._docs, path))
            projects.setdefault(folder, set()).add(name)
        for start in dict.fromkeys((self._docs, written)):
            for inner, outer in pairwise([start, *map(str, Path(start).parents[:_MOST_LEVELS])]):
                if ".git" in self.inputs.names(inner, _ABOVE):
                    break
                projects[outer] = set(self.inputs.names(outer, _ABOVE))
                if "website" in projects[outer]:  # Docusaurus often lies beside its docs.
                    beside = f"{outer}/website"
                    projects.setdefault(beside, set(self.inputs.names(beside, _ABOVE)))
        return projects

    def _add(self, generator: Generator) -> None:
        """Give a generator its folder, unless it excludes that whole, as it does its output."""
        for root in dict.fromkeys((generator.root, os.path.realpath(generator.root))):
            inner = self._docs.removeprefix(f"{root}/")
            is_above = inner != self._docs and not generator.excludes(f"{inner}/")
            if is_above or self.inputs.is_in_docs(root):
                self._by_root.setdefault(root, generator)

    def _locate(self, path: str) -> tuple[Generator, str]:
        """Return a file's generator, and its path in that generator's folder."""
        root, generator = self._generator_in(path.rpartition("/")[0])
        return generator, f"{self._docs}/{path}"[len(root) + 1 :]

    def _nearest(self, path: str) -> tuple[str, Generator]:
        folder = Path(self._docs, path)
        roots = (root for root in map(str, (folder, *folder.parents)) if root in self._by_root)
        root = next(roots, self._docs)
        return root, self._by_root.get(root, self._plain)


@contextmanager
def _reading_rules(folder: str) -> Iterator[None]:
    try:
        yield
    except SetupError:
        raise
    except (ValueError, RecursionError) as error:
        raise undecided(error, folder) from None
