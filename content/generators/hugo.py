"""Hugo. Its order comes from each page's `weight`, which is read in any folder."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, Self

from ..formats import format_of, without_suffix
from ..formats.configs import HUGO, dig
from ..formats.markdown.front_keys import Fields, cascades, is_false, is_true, listed_texts
from . import hugo_addresses
from .base import Generator, Rule
from .cascade import Cascades
from .dates import date_range, parse_date, time_zone
from .hugo_settings import Mount, content_mounts, read_settings
from .inputs import Inputs
from .patterns import folders_above, globs, regex, with_folders

_DATE_KEYS = {
    "date": ("date", "publishdate", "pubdate", "published", "lastmod", "modified"),
    "publishdate": ("publishdate", "pubdate", "published", "date"),
    "expirydate": ("expirydate", "unpublishdate"),
}
_DATE_ALIASES = {
    "publishdate": ("pubdate", "published"),
    "expirydate": ("unpublishdate",),
    "lastmod": ("modified",),
}
_DATED_NAME = re.compile(r"(\d{4}-\d\d-\d\d)[-_ ]*(.*)")


class Hugo(Generator):
    name = "hugo"
    markers = (*HUGO, "config")
    withholding_keys = (
        *(*_DATE_KEYS["date"], *_DATE_KEYS["expirydate"]),
        *("build", "_build", "cascade", "headless"),
    )

    def __init__(self, mount: Mount, settings: dict[str, Any], inputs: Inputs) -> None:
        super().__init__(mount.source, inputs)
        self._mount, self._settings = mount, settings
        self._zone = time_zone(settings.get("timezone"))
        self._default_language = str(settings.get("defaultcontentlanguage") or "en").lower()
        self._ignored = [regex(pattern) for pattern in listed_texts(settings.get("ignorefiles"))]
        self.cascades = Cascades(
            self.root,
            inputs,
            cascades(settings.get("cascade")),
            mount=mount.target,
            language=mount.language or self._default_language,
        )

    @classmethod
    def find(cls, project: str, inputs: Inputs) -> Iterator[Self]:
        settings = read_settings(project, inputs)
        if settings is not None:
            yield from (cls(mount, settings, inputs) for mount in content_mounts(project, settings))

    def excludes(self, path: str) -> Rule | None:
        files = [f"{self.root}/{part}" for part in with_folders(path)]
        if any(is_ignored(file) for is_ignored in self._ignored for file in files):
            return Rule("`ignoreFiles` in Hugo's settings matches it")
        if any(part.startswith("#") or part.endswith("~") for part in path.split("/")):
            return Rule("Hugo ignores a name that starts with `#` or ends with `~`")
        if not self._is_mounted(path):
            return Rule("the mounts in Hugo's settings leave it out")
        language = self._language(path)
        is_disabled = is_true(dig(self._settings, "languages", language, "disabled"))
        if is_disabled or language in listed_texts(self._settings.get("disablelanguages")):
            return Rule("Hugo's settings disable its language")
        return super().excludes(path)

    def withholds(self, path: str) -> Rule | None:
        bundle, indexes = self._bundle(path)
        is_resource = not format_of(path) or (bundle is not None and path not in indexes)
        if not is_resource:
            return self._unpublished(path) or self._unrendered(path)
        if indexes and all(map(self._unpublished, indexes)):
            return Rule(f"it belongs to {indexes[0]}, which is withheld")
        if format_of(path):
            return self._unpublished(path) or Rule("it is a part of a page bundle", True)
        return None

    def address(self, path: str) -> str | None:
        language = self._language(path)
        own = dig(self._settings, "languages", language)
        settings = self._settings | (own if isinstance(own, dict) else {})
        fields = self.cascades.fields(path)
        date, name = self._date(path, fields, "date")
        page = hugo_addresses.Page(
            path=self._mount.target + without_suffix(path).removesuffix(f".{language}"),
            title=self.inputs.front(f"{self.root}/{path}").title,
            slug=fields.get("slug") or name,
            url=fields.get("url", ""),
            date=parse_date(date, self._zone),
            is_target=lambda target: self.cascades.is_target(path, target),
        )
        has_prefix = language != self._default_language or is_true(
            settings.get("defaultcontentlanguageinsubdir")
        )
        is_own_host = bool(dig(own, "baseurl"))
        return hugo_addresses.address(page, settings, language * (has_prefix and not is_own_host))

    def _unpublished(self, path: str) -> Rule | None:
        """Return the rule that leaves a page out of the build altogether."""
        if rule := super().withholds(path):
            return rule
        if any(front.fault and "cascade" in front.fields for front in self.cascades.above(path)):
            return Rule("it inherits from front matter that is broken")
        fields = self.cascades.fields(path)
        if is_true(fields.get("draft")):
            return Rule("a `cascade` makes it a draft")
        start = self._date(path, fields, "publishdate")[0] or self._date(path, fields, "date")[0]
        end = self._date(path, fields, "expirydate")[0]
        starts = not is_true(self._settings.get("buildfuture")) and date_range(start, self._zone)
        ends = not is_true(self._settings.get("buildexpired")) and date_range(end, self._zone)
        if ends and self.inputs.has_passed(ends[0]):
            return Rule(f"it expired on {end}")
        if starts and not self.inputs.has_passed(starts[1]):
            return Rule(f"its date, {start}, has not come")
        return None

    def _unrendered(self, path: str) -> Rule | None:
        """Return the rule that gives a page no address, although other pages may use its text."""
        fields = self.cascades.fields(path)
        render = fields.get("build.render", "")
        if render in ("never", "link") or is_false(render) or is_true(fields.get("headless")):
            return Rule("its build options tell Hugo not to render it", allows_includes=True)
        if self.cascades.kind(path) in listed_texts(self._settings.get("disablekinds")):
            return Rule("`disableKinds` in Hugo's settings names its kind", allows_includes=True)
        return None

    def _bundle(self, path: str) -> tuple[str | None, list[str]]:
        """Return the leaf bundle that a file lies in, if any, and the pages that own the file."""
        owners: list[str] = []
        for folder in folders_above(path):
            indexes = list(self.cascades.indexes(folder))
            leaves = [index for index in indexes if posixpath.basename(index).startswith("index")]
            if leaves and folder:
                return folder, leaves
            owners = indexes or owners
        return None, owners

    def _date(self, path: str, fields: Fields, name: str) -> tuple[str, str]:
        """Return one of a page's dates, and the rest of the file's name if it came from there."""
        keys: list[str] = []
        for key in listed_texts(dig(self._settings, "frontmatter", name)) or [":default"]:
            key = key.lower()
            keys += _DATE_KEYS[name] if key == ":default" else (key, *_DATE_ALIASES.get(key, ()))
        for key in keys:
            if key == ":filename":
                own = posixpath.basename(self.cascades.logical_path(path))
                if dated := _DATED_NAME.fullmatch(own):
                    return dated[1], dated[2]
            elif date_range(fields.get(key, ""), self._zone):
                return fields[key], ""
        return "", ""

    def _language(self, path: str) -> str:
        suffix = posixpath.splitext(posixpath.splitext(path)[0])[1][1:].lower()
        is_known = dig(self._settings, "languages", suffix) is not None
        return suffix if is_known else self._mount.language or self._default_language

    def _is_mounted(self, path: str) -> bool:
        """Return whether the mount's globs admit a file. The first that matches decides."""
        for glob in self._mount.files:
            matches = globs([glob.removeprefix("! ").lstrip("/")], folders=".*/")
            if glob.startswith("! ") and any(map(matches, with_folders(path))):
                return False
            if not glob.startswith("! ") and (matches(path) or path.endswith("/")):
                return True
        return all(glob.startswith("! ") for glob in self._mount.files)
