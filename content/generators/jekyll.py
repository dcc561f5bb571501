"""Jekyll. Its order comes from each page's `nav_order`, which is read in any folder."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator
from typing import Any, Self

from ..formats import format_of, without_suffix
from ..formats.configs import JEKYLL, dig, merged
from ..formats.markdown.front_keys import Fields, fields_of, is_false, is_true, listed_texts
from .base import Generator, Rule, below
from .dates import date_range, parse_date, time_zone
from .inputs import Inputs
from .patterns import globs, with_folders

_SETTINGS = (*JEKYLL, "_config.toml")
_WITHHOLDING = ("exclude", "collections", "defaults", "source")
_ALWAYS_EXCLUDED = (
    "gemfiles",
    "Gemfile",
    *(f"vendor/{name}/" for name in ("bundle", "cache", "gems", "ruby")),
)
_DATED_NAME = re.compile(r"(\d{4}-\d\d?-\d\d?)-(.*)")
_STYLES = {
    "none": "/:categories/:title:output_ext",
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "ordinal": "/:categories/:year/:y_day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "weekdate": "/:categories/:year/W:week/:short_day/:title:output_ext",
}
_DATE_TOKENS = {
    "year": "{:%Y}",
    "short_year": "{:%y}",
    "y_day": "{:%j}",
    "week": "{:%V}",
    "month": "{:%m}",
    "i_month": "{.month}",
    "short_month": "{:%b}",
    "long_month": "{:%B}",
    "day": "{:%d}",
    "i_day": "{.day}",
    "short_day": "{:%a}",
    "long_day": "{:%A}",
    "hour": "{:%H}",
    "minute": "{:%M}",
    "second": "{:%S}",
}


class Jekyll(Generator):
    name = "jekyll"
    markers = _SETTINGS
    withholding_keys = ("date",)

    def __init__(self, project: str, settings: dict[str, Any], inputs: Inputs) -> None:
        super().__init__(below(project, settings.get("source") or "."), inputs)
        self._settings, self._zone = settings, time_zone(settings.get("timezone"))
        self._included = listed_texts(settings.get("include"))
        excluded = (*_ALWAYS_EXCLUDED, *listed_texts(settings.get("exclude")))
        self._excluded = [pattern for pattern in excluded if pattern not in self._included]
        given = settings.get("collections")
        self._collections = given if isinstance(given, dict) else dict.fromkeys(listed_texts(given))
        self._collections_folder = posixpath.join(str(settings.get("collections_dir") or ""), "")

    @classmethod
    def find(cls, project: str, inputs: Inputs) -> Iterator[Self]:
        # Jupyter Book and Hexo have a `_config.yml` too.
        if not inputs.first(project, ("_toc.yml", ".nojekyll")):
            settings = inputs.settings(inputs.first(project, _SETTINGS), *_WITHHOLDING)
            if settings.keys().isdisjoint(("source_dir", "new_post_name")):
                yield cls(project, settings, inputs)

    def excludes(self, path: str) -> Rule | None:
        collection, folder, _ = self._place(path)
        for part in with_folders(path):
            name = posixpath.basename(part)
            if _matches(part, self._included) or _matches(name, self._included):
                continue
            if _matches(part, self._excluded) or _matches(f"{part}/", self._excluded):
                return Rule("`exclude` in _config.yml matches it")
            if part != folder and (name.startswith(("_", "#", "~")) or name.endswith("~")):
                rule = Rule(f"Jekyll does not publish `{name}`", allows_includes=True)
                return super().excludes(path) or rule
        if collection == "posts":
            if not path.endswith("/") and not _DATED_NAME.match(posixpath.basename(path)):
                return Rule("the name of a post must start with its date")
        elif collection and not is_true(dig(self._collections, collection, "output")):
            return Rule("its collection has no `output: true` in _config.yml", True)
        return super().excludes(path)

    def withholds(self, path: str) -> Rule | None:
        if rule := super().withholds(path):
            return rule
        collection, fields = self._place(path)[0], self._with_defaults(path)
        if format_of(path) and is_false(fields.get("published")):
            return Rule("`defaults` in _config.yml gives it `published: false`")
        shows_future = self._settings.get("future"), dig(self._collections, collection, "future")
        if collection and not any(map(is_true, shows_future)):
            date = _date(path, fields)
            dates = date_range(date, self._zone)
            if dates and not self.inputs.has_passed(dates[1]):
                return Rule(f"its date, {date}, has not come")
        return None

    def address(self, path: str) -> str | None:
        collection, folder, inner = self._place(path)
        fields = self._with_defaults(path)
        stem = without_suffix(inner)
        name = posixpath.basename(stem)
        dated = _DATED_NAME.match(name)
        slug = fields.get("slug") or (dated[2] if dated else name)
        above = folder.removeprefix(self._collections_folder).split("/")[:-1]
        named = fields.get("categories") or fields.get("category") or ""
        categories = [*above, *(named.split("\n") if "\n" in named else named.split())]
        values = {
            "path": stem if collection else posixpath.dirname(stem),
            "basename": name,
            "output_ext": ".html",
            "collection": collection,
            "name": _slugified(name),
            "slug": _slugified(slug),
            "title": re.sub(r"[^\w.~!$&'()+,;=@]+", "-", slug).strip("-"),
            "categories": "/".join(dict.fromkeys(word.lower() for word in categories if word)),
            "slugified_categories": "/".join(map(_slugified, filter(None, categories))),
        }
        if date := parse_date(_date(path, fields), self._zone):
            local = date.astimezone(self._zone)
            values |= {token: form.format(local) for token, form in _DATE_TOKENS.items()}
        pattern = fields.get("permalink") or self._pattern(collection, name)
        try:
            # As in `:month_:title`, an underscore can follow a token.
            filled = re.sub(r":([a-z]+(?:_[a-z]+)*)", lambda token: values[token[1]], pattern)
        except KeyError:
            return None
        return re.sub(r"(?<![^/])index\.html$", "", re.sub("//+", "/", filled)).lstrip("/")

    def _pattern(self, collection: str, name: str) -> str:
        style = str(self._settings.get("permalink") or "date")
        pattern = _STYLES.get(style, style)
        if own := dig(self._collections, collection, "permalink"):
            return str(own)
        if collection == "posts":
            return pattern
        if not collection and name == "index":
            return "/:path/"
        ending = next((end for end in ("/", ":output_ext") if pattern.endswith(end)), "")
        return ("/:collection/:path" if collection else "/:path/:basename") + ending

    def _place(self, path: str) -> tuple[str, str, str]:
        """Return a file's collection, that collection's folder, and its path in the folder."""
        top = self._collections_folder
        if post := re.match(rf"({re.escape(top)}(?:.*/)?_posts)/", path):
            return "posts", post[1], path[post.end() :]
        for name in self._collections:
            if path.startswith(f"{top}_{name}/"):
                return name, f"{top}_{name}", path.removeprefix(f"{top}_{name}/")
        return "", "", path

    def _with_defaults(self, path: str) -> Fields:
        """Return a page's front matter over Jekyll's defaults, of which the narrowest wins."""
        kind = self._place(path)[0] or "pages"
        own = path.removeprefix(self._collections_folder)
        defaults = self._settings.get("defaults")
        fitting = []
        for default in defaults if isinstance(defaults, list) else ():
            scope = str(dig(default, "scope", "path") or "").strip("/")
            scope, wanted = (
                scope.removeprefix(self._collections_folder),
                dig(default, "scope", "type"),
            )
            if wanted in (None, kind) and globs([f"{scope}**"])(own):
                fitting.append(((len(scope), bool(wanted)), fields_of(dig(default, "values"))))
        fitting.sort(key=lambda pair: pair[0])
        return merged(*(fields for _, fields in fitting), self.fields(path))


def _matches(path: str, patterns: list[str]) -> bool:
    """Return whether a path starts with a pattern, or matches it with `*` crossing folders."""
    cleaned = (pattern.removeprefix("./").lstrip("/") for pattern in patterns)
    return any(own and (path.startswith(own) or fnmatch.fnmatchcase(path, own)) for own in cleaned)


def _date(path: str, fields: Fields) -> str:
    dated = _DATED_NAME.match(posixpath.basename(path))
    return fields.get("date") or (dated[1] if dated else "")


def _slugified(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text).strip("-").lower()
