"""Read Hugo's settings as a production build has them."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..formats.configs import HUGO, dig, lowered
from ..formats.markdown.front_keys import listed_texts
from .base import below
from .inputs import Inputs

_IN_FOLDER = re.compile(r"\w+\.(?:toml|ya?ml|json)")
_WITHHOLDING = ("ignoreFiles", "cascade", "mounts", "disable", "contentDir", "frontmatter")
_MAX_DEPTH = 6


class Mount(NamedTuple):
    """A folder of content."""

    source: str
    target: str = ""
    """Its place in the site, with a final slash."""
    language: str = ""
    files: tuple[str, ...] = ()
    """Globs of the files to take. One that starts with "! " leaves files out."""


def read_settings(project: str, inputs: Inputs) -> dict[str, Any] | None:
    """Return the settings with their keys in lower case, or None if the project is not Hugo's."""
    main = inputs.first(project, HUGO)
    folders = (f"{project}/config/_default", f"{project}/config/production")
    others = [f"{folder}/{name}" for folder in folders for name in inputs.names(folder, _IN_FOLDER)]
    has_folder = bool(inputs.names(folders[0], _IN_FOLDER))
    is_named = posixpath.basename(main or "").startswith("hugo.")
    # Many programs have a `config.toml`.
    if not (
        has_folder or is_named or re.search("(?i)baseurl|ignorefiles", inputs.text(main) or "")
    ):
        return None
    settings: dict[str, Any] = {}
    for file in filter(None, (main, *others)):
        stem = posixpath.basename(file).partition(".")[0].lower()
        data = lowered(inputs.settings(file, *_WITHHOLDING))
        is_part = stem not in ("hugo", "config") and list(data) != [stem]
        settings = _merged(settings, {stem: data} if is_part else data, _MAX_DEPTH)
    return settings


def content_mounts(project: str, settings: dict[str, Any]) -> Iterator[Mount]:
    mounts = dig(settings, "module", "mounts")
    tables = (
        [table for table in mounts if isinstance(table, dict)] if isinstance(mounts, list) else []
    )
    content = [table for table in tables if f"{table.get('target')}/".startswith("content/")]
    for table in content:
        languages = listed_texts(table.get("lang") or dig(table, "sites", "matrix", "languages"))
        files = [f"! {glob}" for glob in listed_texts(table.get("excludefiles"))]
        files += listed_texts(table.get("files") or table.get("includefiles"))
        target = posixpath.join(str(table["target"]), "").removeprefix("content/")
        language = languages[0].lower() if len(languages) == 1 else ""
        yield Mount(below(project, table.get("source")), target, language, tuple(files))
    if content:
        yield Mount(f"{project}/content", files=("! **",))  # The mounts replace it.
        return
    by_language = settings.get("languages")
    for language, own in by_language.items() if isinstance(by_language, dict) else ():
        if folder := dig(own, "contentdir"):
            yield Mount(below(project, folder), language=language)
    yield Mount(below(project, settings.get("contentdir") or "content"))


def _merged(first: Any, second: Any, depth: int) -> Any:
    if not (depth and isinstance(first, dict) and isinstance(second, dict)):
        return second
    return first | {key: _merged(first.get(key), item, depth - 1) for key, item in second.items()}
