"""Docusaurus: its docs with their versions and translations, its blog and its pages."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Self

from ..formats import without_suffix
from ..formats.configs import dig
from ..formats.markdown.front_keys import is_false
from ..formats.markdown.syntax import is_markdown
from .base import Generator, Rule, below
from .inputs import Inputs
from .javascript import Script, string, strings
from .navigation import Entry, nested_entries, sidebar_entries
from .patterns import globs

CATEGORY_FILES = ("_category_.json", "_category_.yml", "_category_.yaml")
_SETTINGS = tuple(f"docusaurus.config.{suffix}" for suffix in ("js", "ts", "mjs", "cjs", "mts"))
_SIDEBARS = ("sidebars.js", "sidebars.ts", "sidebars.json")
_DEFAULT_FOLDERS = {"docs": "docs", "blog": "blog", "pages": "src/pages"}
_PLUGIN = re.compile(r"content-(docs|blog|pages)\b")
_VERSION_FOLDER, _ANY_NAME = re.compile("version-.+"), re.compile(r"[\w-]+")
_ANY_FILE = re.compile(".+")
_NUMBER_PREFIX = re.compile(r"(?<![^/])(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s/])")
_POST_DATE = re.compile(r"^(.*?)(\d{4})[-/](\d\d?)[-/](\d\d?)[-/]?")


class Docusaurus(Generator):
    name = "docusaurus"
    markers = (*_SETTINGS, *_SIDEBARS)

    def __init__(
        self, root: str, inputs: Inputs, project: str, kind: str, options: dict[str, Any], base: str
    ) -> None:
        """Describe a folder of the `kind` docs, blog or pages, at the address `base`."""
        super().__init__(root, inputs)
        self._project, self._kind, self._options = project, kind, options
        # Where only this folder is served, the site's address is taken to be the folder's.
        self._base = base if inputs.is_in_docs(posixpath.dirname(root)) else ""
        excludes = options.get("exclude", [])
        if isinstance(excludes, list):
            excludes = [pattern for pattern in excludes if pattern != "GlobExcludeDefault"]
        excluded, knows_excluded = strings(excludes)
        included, knows_included = strings(options.get("include", "**"))
        if not (knows_excluded and knows_included):
            self.unknown_setting = "`exclude` or `include` in Docusaurus's settings"
        self._names_in = cache(lambda folder: set(inputs.names(folder, _ANY_FILE)))
        self._is_excluded = globs(excluded)
        self._is_included = globs(included if knows_included else ["**"])

    @classmethod
    def find(cls, project: str, inputs: Inputs) -> Iterator[Self]:
        file = inputs.first(project, _SETTINGS)
        script = Script(inputs.text(file) or "")
        for kind, given in _plugins(script):
            options = {"trailingSlash": script.value("trailingSlash"), **given}
            options["locales"] = dig(script.value("i18n"), "locales")
            folder = below(project, string(options.get("path"), _DEFAULT_FOLDERS[kind]))
            base = string(options.get("routeBasePath"), "" if kind == "pages" else kind).strip("/")
            folders = [(folder, base, {"version": "current"})]
            if kind == "docs":
                folders = list(_versions(project, folder, base, options, inputs))
            if not file and kind == "docs":  # With only a sidebars file, the docs lie beside it.
                folders.append((below(project, "../docs"), base, {"version": "current"}))
            for root, address, copy in folders if file or kind == "docs" else ():
                yield cls(root, inputs, project, kind, options | copy, address)

    def excludes(self, path: str) -> Rule | None:
        if not is_markdown(path):
            return super().excludes(path)
        if not self._is_built():
            return Rule("Docusaurus's settings leave out this version")
        if not self._has_locale():
            return Rule("`i18n.locales` in Docusaurus's settings leaves out its language")
        if self._is_excluded(path) or not self._is_included(path):
            return Rule("`exclude` or `include` in Docusaurus's settings leaves it out", True)
        if any(part.startswith("_") for part in path.split("/")):
            rule = Rule("Docusaurus builds no page under a name that starts with `_`", True)
            return super().excludes(path) or rule
        return super().excludes(path)

    def withholds(self, path: str) -> Rule | None:
        original = self._options.get("original")
        if original and is_markdown(path) and self._names_in(original):
            folder, name = posixpath.split(f"{original}/{path}")
            if name not in self._names_in(folder):
                return super().withholds(path) or Rule("it translates a page that is gone", True)
        return super().withholds(path)

    def address(self, path: str) -> str:
        slug = posixpath.join(self._base, self._slug(path).lstrip("/"))
        slash = self._options["trailingSlash"]
        if isinstance(slash, bool):
            return slug and slug.rstrip("/") + "/" * slash
        return slug

    def navigation(self) -> Iterator[Entry]:
        file = self.inputs.first(self._project, _SIDEBARS)
        if not file or self._kind != "docs" or self._options["version"] != "current":
            return iter(())
        if file.endswith(".json"):
            return nested_entries(self.inputs.settings(file))
        return sidebar_entries(self.inputs.text(file) or "")

    def _has_locale(self) -> bool:
        locales, is_known = strings(self._options["locales"])
        own = self._options.get("locale")
        return not (own and is_known) or own in locales

    def _is_built(self) -> bool:
        version, options = self._options["version"], self._options
        chosen, is_known = strings(options.get("onlyIncludeVersions"))
        if is_known and version not in chosen:
            return False
        if version == "current":
            return options.get("includeCurrentVersion") is not False
        return options.get("disableVersioning") is not True

    def _slug(self, path: str) -> str:
        fields = self.fields(path)
        folder, name = posixpath.split(without_suffix(path))
        if self._kind != "docs":
            stem = re.sub(r"(?:^|/)index$", "", without_suffix(path))
            return fields.get("slug") or _POST_DATE.sub(r"\2/\3/\4/\1", stem)
        is_index = name.lower() in ("index", "readme", posixpath.basename(folder).lower())
        keeps_numbers = self._options.get("numberPrefixParser") is False
        if not keeps_numbers and not is_false(fields.get("parse_number_prefixes")):
            folder, name = _NUMBER_PREFIX.sub("", folder), _NUMBER_PREFIX.sub("", name)
        own = fields.get("slug") or ("./" if is_index else fields.get("id") or name)
        return below(f"/{folder}", own).rstrip("/") + "/" * own.endswith("/")


def _plugins(script: Script) -> list[tuple[str, dict[str, Any]]]:
    """Return the kind and the options of each plugin that makes pages, the preset's included."""
    found: list[tuple[str, Any]] = []
    for name, *rest in (item for value in script.values("plugins") for item in _declared(value)):
        options = rest[0] if rest else {}
        if plugin := _PLUGIN.search(str(name)):
            found.append((plugin[1], options))
        elif dig(options, "sidebarPath"):
            found.append(("docs", options))
    presets = [item[-1] for value in script.values("presets") for item in _declared(value)]
    preset = next((options for options in presets if isinstance(options, dict)), None)
    found += [(kind, preset and preset.get(kind, {})) for kind in _DEFAULT_FOLDERS]
    # Where code supplies the options, any `exclude` in the file may be among them.
    unknown = {"exclude": script.value("exclude")} if script.mentions("exclude") else {}
    return [
        (kind, options if isinstance(options, dict) else unknown)
        for kind, options in found
        if options is not False
    ]


def _declared(value: object) -> list[list[Any]]:
    """Return each item of `plugins` or `presets` as a list of its name and any options."""
    items = value if isinstance(value, list) else []
    return [item if isinstance(item, list) else [item] for item in items if item]


def _versions(
    project: str, current: str, base: str, options: dict[str, Any], inputs: Inputs
) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Yield the folder, the address, and the version and locale of each copy of a set of docs."""
    plugin = string(options.get("id"), "default")
    prefix, suffix = ("", "") if plugin == "default" else (f"{plugin}_", f"-{plugin}")
    released = re.findall(r'"([^"]+)"', inputs.text(f"{project}/{prefix}versions.json") or "")
    latest = string(options.get("lastVersion"), next(iter(released), "current"))
    versioned = f"{project}/{prefix}versioned_docs"
    for name in ("current", *inputs.names(versioned, _VERSION_FOLDER)):
        version = name.removeprefix("version-")
        place = "" if version == latest else "next" if version == "current" else version
        place = string(dig(options, "versions", version, "path"), place)
        address = posixpath.join(base, place).strip("/")
        original = current if name == "current" else f"{versioned}/{name}"
        yield original, address, {"version": version}
        for locale in inputs.names(f"{project}/i18n", _ANY_NAME):
            folder = f"{project}/i18n/{locale}/docusaurus-plugin-content-docs{suffix}/{name}"
            copy = {"version": version, "locale": locale, "original": original}
            yield folder, posixpath.join(locale, address), copy
