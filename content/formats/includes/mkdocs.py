"""What `mkdocs.yml` says about includes: where their files lie, and which every page gets."""

import posixpath
import re
from typing import Any, NamedTuple

from ..configs import MKDOCS, dig, merged, plugin_options, read_config
from ..markdown.front_keys import listed_texts
from ..reading import Reading

_EXTENSIONS = {
    "snippet": ("pymdownx.snippets",),
    "snippets": ("pymdownx.snippets",),
    "bang": ("markdown_include.include", "mdx_include"),
}
_MAX_PARENTS = 8
_DEFINITION = re.compile(r"^(?:\*\[[^\[\]\n]++\] ?:|\[([^\[\]\n^]++)\]:).*\n?", re.MULTILINE)
_LABEL = re.compile(r"\[([^\[\]]++)\]")


class _Settings(NamedTuple):
    folder: str
    values: dict[str, Any]


def based_paths(target: str, form: str, reading: Reading) -> list[str]:
    """Return the paths that a `base_path` gives an include of this form."""
    if not target or form not in _EXTENSIONS or not (settings := _settings(reading)):
        return []
    # These are what MkDocs' tag `!relative` takes.
    docs = posixpath.join(settings.folder, str(settings.values.get("docs_dir") or "docs"))
    places = {"$config_dir": settings.folder, "$docs_dir": docs}
    paths = []
    for base in listed_texts(dig(_options(settings, form), "base_path")) or ["."]:
        variable, _, rest = base.partition("/")
        start, base = (places[variable], rest) if variable in places else (settings.folder, base)
        # A base may also be a single file.
        is_file = posixpath.basename(base) == target
        paths.append(posixpath.normpath(posixpath.join(start, base, "" if is_file else target)))
    # A path that climbs out of the docs folder may lead back into it.
    inside = f"{posixpath.normpath(docs)}/" if settings.folder == ".." else ""
    return [path.removeprefix(inside) for path in paths]


def appended(reading: Reading) -> list[str]:
    settings = _settings(reading)
    return listed_texts(dig(_options(settings, "snippet"), "auto_append")) if settings else []


def without_unused(shared: str, page: str) -> str:
    """Drop abbreviations, and links that a page does not use, or every page would match them."""
    used = {label.casefold() for label in _LABEL.findall(page + _DEFINITION.sub("", shared))}
    return _DEFINITION.sub(lambda line: line[0] * ((line[1] or "").casefold() in used), shared)


def _options(settings: _Settings, form: str) -> dict[str, Any] | None:
    return plugin_options(settings.values, *_EXTENSIONS[form], key="markdown_extensions")


def _settings(reading: Reading) -> _Settings | None:
    if reading.generator != "mkdocs" or not (own := reading.nearest_config(MKDOCS, _read)):
        return None
    values, child = own.values, own
    for _ in range(_MAX_PARENTS):
        name = child.values.get("INHERIT")
        path = posixpath.normpath(posixpath.join(child.folder, str(name)))
        if not name or not (parent := reading.files.config(path, _read)):
            break
        values, child = merged(parent.values, values), parent
    return _Settings(own.folder, values)


def _read(path: str, text: str) -> _Settings:
    return _Settings(posixpath.dirname(path), merged(read_config(path, text)))
