"""Decide which files of a docs folder are published. Nothing else sees the ones that are not."""

import posixpath
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from ..formats import FORMATS, SPHINX_SUFFIXES, ReadAs, format_of
from ..generators.base import Rule
from ..generators.site import Site
from ..sources.folder import Folder
from ..sources.listing import Listing
from .reader import ParsedFile, ReadingRules
from .selection import first_choice, named_documents

Files: TypeAlias = dict[str, ParsedFile]


class Publication(NamedTuple):
    """The decision for one state of a folder."""

    generators: dict[str, str | None]
    withheld: dict[str, Rule]
    listed_ignored: frozenset[str]
    """The pages that the navigation lists, and so are published although git would ignore them."""
    read_as: dict[str, ReadAs]

    @property
    def rules(self) -> ReadingRules:
        return _rules(self.generators, self.withheld, self.read_as)


def publish(
    site: Site,
    folder: Folder,
    listing: Listing,
    read: Callable[[list[str], ReadingRules], Files],
    expected: Mapping[str, Rule],
) -> tuple[Publication, Files]:
    """Decide, and return the pages that had to be read for it, the withheld ones too.

    `expected` is what was withheld last time. It saves reading twice a page that includes a draft.
    """
    generators = site.names()
    paths = () if folder.settings.drafts else (*listing.pages, *listing.others)
    excluded = {path: rule for path in paths if (rule := site.excludes(path))}
    pages, read_as = first_choice(site, folder, listing)
    to_read = sorted(pages - excluded.keys())
    files = read(to_read, _rules(generators, {**expected, **excluded}, read_as))
    fronts = {path: file.metadata.front for path, file in files.items() if file.metadata}
    site.inputs.fronts |= {f"{site.inputs.docs}/{path}": front for path, front in fronts.items()}
    withheld = {
        path: rule for path in paths if (rule := excluded.get(path) or site.withholds(path))
    }
    for link, target in listing.links.items():
        if target in withheld and not withheld[target].allows_includes:
            withheld.setdefault(link, Rule(f"it links to {target}, which is withheld"))
    doubtful = [path for path in paths if site.unknown_setting(path) and path in files]
    if doubtful:
        named = _named(site, _without(files, withheld), filter(site.is_home, doubtful))
        for path in set(doubtful).difference(named, withheld):
            reason = f"{site.unknown_setting(path)} is computed, and no navigation lists the page"
            withheld[path] = Rule(reason, allows_includes=True)
    names = (name for file in _without(files, withheld).values() for name in file.named)
    added = named_documents(folder, listing, set(names).difference(withheld, read_as))
    read_as |= added
    files = read(sorted([*to_read, *added]), _rules(generators, withheld, read_as))
    published = _without(files, withheld)
    named = _named(site, published, (path for path in published if not folder.is_ignored(path)))
    listed = frozenset(path for path in named if format_of(path) and folder.is_ignored(path))
    files = {path: file for path, file in files.items() if file.whole not in withheld}
    return Publication(generators, withheld, listed, read_as), files


def _rules(
    generators: dict[str, str | None], withheld: Mapping[str, Rule], read_as: Mapping[str, ReadAs]
) -> ReadingRules:
    barred = frozenset(path for path, rule in withheld.items() if not rule.allows_includes)
    return ReadingRules(generators, barred, read_as)


def _named(site: Site, files: Files, starts: Iterable[str]) -> set[str]:
    """Return these pages, and each path that the navigation may mean, there or not.

    The navigation is the generators' own, and the tables of contents in the pages that it reaches.
    A pattern or a whole folder names no page.
    """
    names = [
        entry.name for entries, _ in site.navigations() for entry in entries if not entry.is_folder
    ]
    waiting = [*starts, *(path for name in names for path in _paths(name, files))]
    found: set[str] = set()
    while waiting:
        path = waiting.pop()
        document = files[path].metadata if path in files and path not in found else None
        found.add(path)
        if document:
            names = [
                n for r in document.references if r.kind in ("child", "listed") for n in r.names
            ]
            if document.is_summary:
                folder = posixpath.dirname(path)
                names += [posixpath.join(folder, e.name) for e in document.entries]
            waiting += [path for name in names for path in _paths(name, files)]
    return found


def _paths(name: str, files: Files) -> list[str]:
    """Return the files that a name in a table of contents may stand for."""
    name = posixpath.normpath(name)
    if name.startswith(("../", "/")) or "\0" in name:
        return []
    stems = (name, posixpath.normpath(f"{name}/index"))
    paths = [name] if format_of(name) else [stem + suffix for stem in stems for suffix in FORMATS]
    others = [name, *(name + suffix for suffix in SPHINX_SUFFIXES)]
    return [path for path in (*paths, *others) if path in files][:1] or paths


def _without(files: Files, paths: Mapping[str, Rule]) -> Files:
    return {path: file for path, file in files.items() if (file.whole or path) not in paths}
