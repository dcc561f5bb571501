"""Choose the files to read as pages, where a suffix alone does not decide."""

from collections.abc import Iterable, Mapping

from ..formats import ReadAs, format_of, optional_format_of
from ..formats.pictures import notebook_of
from ..generators.site import Site
from ..sources.folder import Folder
from ..sources.listing import Listing
from .reader import ParsedFile

_MAY_BE_OPENAPI = ReadAs("openapi", is_guess=True)


def first_choice(
    site: Site, folder: Folder, listing: Listing
) -> tuple[set[str], dict[str, ReadAs]]:
    """Return the files that settings make pages of, and the format of each that needs one."""
    formats, drafts = folder.settings.formats, folder.settings.drafts
    pages, read_as = set(listing.pages), {}
    if folder.only and (kind := optional_format_of(folder.only)):
        return pages, {folder.only: ReadAs(kind.name)}
    for path in listing.others:
        own, kind = site.read_as(path), optional_format_of(path)
        if own and (not formats or own.format in formats):
            read_as[path] = own
        # Some generators' rules spare downloads, but none spares a folder.
        elif kind and kind.name in formats and (drafts or not site.excludes(f"{path}/")):
            read_as[path] = ReadAs(kind.name, is_guess=kind.name == "openapi")
    if read_as and not formats:  # HTML is read only where there is nothing else.
        pages = {path for path in pages if (kind := format_of(path)) and kind.name != "html"}
    return pages | read_as.keys(), read_as


def named_documents(folder: Folder, listing: Listing, names: Iterable[str]) -> dict[str, ReadAs]:
    """Return the files that pages name, and that may be OpenAPI documents."""
    formats = folder.settings.formats
    is_wanted = not formats or "openapi" in formats
    return {name: _MAY_BE_OPENAPI for name in names if is_wanted and name in listing.others}


def downloads(folder: Folder, listing: Listing, files: Mapping[str, ParsedFile]) -> set[str]:
    """Return the files that may be served as they are. None of them holds withheld text."""
    found = set(listing.others)
    for path, file in files.items():
        if file.read_as:
            found.add(path)
            if not optional_format_of(path) or file.withheld:
                found.remove(path)
        found.update(name for name in file.named if notebook_of(name) == path)
        if folder.only:
            found.update(n for n in file.named if not optional_format_of(n) and folder.locate(n))
    return found
