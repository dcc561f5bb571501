"""Work out each page's language, and its path with the language taken out."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ..formats import without_suffix
from ..text.languages import ENGLISH, base_of, tag_of
from .documents import Metadata

_DOCUSAURUS = re.compile(
    r"(?<![^/])i18n/(?P<locale>[^/]++)/docusaurus-plugin-content-(?P<kind>docs|blog|pages)"
    r"(?:-(?P<id>[^/]++))?/(?P<current>current(?:/|$))?"
)


class Locale(NamedTuple):
    language: str
    """Empty if it is not known."""
    neutral_path: str
    """The same for a page and its translations."""


def locales(documents: Mapping[str, Metadata], mount: str) -> dict[str, Locale]:
    """Return each page's language by its path. A folder such as `it` counts only with evidence."""
    claims = {path: _claim(without_suffix(path)) for path in documents}
    copies = Counter(claim[2] if claim else without_suffix(path) for path, claim in claims.items())
    main = _commonest([documents[path].language for path, claim in claims.items() if not claim])
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path, claim in claims.items():
        if claim:
            groups[claim[:2]].append(path)
    found: dict[str, Locale] = {}
    for (place, tag), paths in groups.items():
        written = base_of(_commonest([documents[path].language for path in paths]))
        neutral = {path: claim[2] for path in paths if (claim := claims[path])}
        # The copies of a source that is named for its language lie in other sources.
        names_source = place != "." and len(place) + 1 < len(mount)
        has_copies = names_source or any(copies[name] > 1 for name in neutral.values())
        if written == base_of(tag) or (has_copies and written not in (ENGLISH, main or ENGLISH)):
            found |= {path: Locale(tag, name) for path, name in neutral.items()}
    return {
        path: found.get(path) or Locale(document.language or main, without_suffix(path))
        for path, document in documents.items()
    }


def originals(path: str) -> list[str]:
    """Return where the original may lie of what a path names in another language."""
    if match := _DOCUSAURUS.search(path):
        site = path[: match.start()]  # The docs may also lie beside the site's folder.
        return [posixpath.normpath(site + up + _original(match)) for up in ("", "../")]
    parts = path.split("/")
    found = (
        "/".join(part for part in parts if not tag_of(part)),
        "/".join(ENGLISH if tag_of(part) else part for part in parts),
        claim[2] if (claim := _claim(without_suffix(path))) else path,
    )
    return [other for other in dict.fromkeys(found) if other != path]


def _original(match: re.Match[str]) -> str:
    """Return the path in a Docusaurus site of the file that a translation stands for."""
    folder = match["id"] or match["kind"].replace("pages", "src/pages")
    if match["kind"] == "docs" and not match["current"]:
        folder = f"{folder}_versioned_docs" if match["id"] else "versioned_docs"
    return f"{folder}/{match.string[match.end() :]}"


def _claim(stem: str) -> tuple[str, str, str] | None:
    """Return where a path names a language, which one, and the path without it."""
    if (match := _DOCUSAURUS.search(stem)) and (tag := tag_of(match["locale"])):
        return stem[: match.start()], tag, stem[: match.start()] + _original(match)
    parts = stem.split("/")
    for n, part in enumerate(parts[:-1]):
        if tag := tag_of(part):
            return "/".join(parts[:n]), tag, "/".join(parts[:n] + parts[n + 1 :])
    name, _, suffix = stem.rpartition(".")
    return (".", tag, name) if name and (tag := tag_of(suffix)) else None


def _commonest(languages: list[str | None]) -> str:
    counts = Counter(filter(None, languages))
    return max(counts, key=counts.__getitem__, default="")
