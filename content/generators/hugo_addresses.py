"""The address that Hugo gives a page."""

import posixpath
import re
import unicodedata
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from ..formats.configs import dig
from ..formats.markdown.front_keys import Fields, is_true, target_of

_TOKEN = re.compile(r":(\w+)(?:\[(\w*)(:?)(\w*)\])?")
_DATE_TOKENS = {
    "year": "{:%Y}",
    "month": "{:%m}",
    "monthname": "{:%B}",
    "day": "{:%d}",
    "weekday": "{:%w}",
    "weekdayname": "{:%A}",
    "2006": "{:%Y}",
    "06": "{:%y}",
    "01": "{:%m}",
    "1": "{.month}",
    "Jan": "{:%b}",
    "02": "{:%d}",
    "2": "{.day}",
}


class Page(NamedTuple):
    path: str
    """From the top of the site, with no suffix or language."""
    title: str
    slug: str
    url: str
    date: datetime | None
    is_target: Callable[[Fields], bool]

    @property
    def is_section(self) -> bool:
        return posixpath.basename(self.path) == "_index" or self.path == "index"

    @property
    def own_path(self) -> str:
        """Return its path, or its folder's if it is an index page."""
        return re.sub(r"(?:^|/)_?index$", "", self.path)


def address(page: Page, settings: dict[str, Any], language: str) -> str | None:
    """Return None if a permalink has a token that cannot be filled in."""
    if page.url:
        url = _filled(page.url, page) if ":" in page.url else page.url
        if url is None:
            return None
        url = url if posixpath.splitext(url)[1] else posixpath.join(url, "")
        return posixpath.join(language, url).lstrip("/")
    folder, name = posixpath.split(page.own_path.replace(" ", "-"))
    path: str | None = posixpath.join(folder, name if page.is_section else page.slug or name)
    if pattern := _permalink(page, settings.get("permalinks")):
        path = _filled(pattern, page)
    if path is None:
        return None
    path = _sanitised(path, settings).strip("/")
    ugly = settings.get("uglyurls")
    if isinstance(ugly, dict):
        ugly = ugly.get(page.own_path.partition("/")[0].lower())
    if path and not (pattern and path.endswith(".html")):
        path += ".html" if is_true(ugly) and not page.is_section else "/"
    return posixpath.join(language, path)


def _permalink(page: Page, permalinks: object) -> str | None:
    if isinstance(permalinks, list):
        fitting = (rule for rule in permalinks if page.is_target(target_of(dig(rule, "target"))))
        pattern = dig(next(fitting, None), "pattern")
    elif not page.own_path:
        return None
    else:
        top, slash, _ = page.own_path.lower().partition("/")
        section = top if slash or page.is_section else "/"
        pattern = dig(permalinks, "section" if page.is_section else "page", section)
        pattern = pattern or (None if page.is_section else dig(permalinks, section))
    return pattern if isinstance(pattern, str) else None


def _filled(pattern: str, page: Page) -> str | None:
    folder, name = posixpath.split(page.own_path)
    sections = [part for part in (page.own_path if page.is_section else folder).split("/") if part]
    title = (page.title or name * page.is_section).replace("/", "-")
    values = {
        "section": "".join(sections[:1]),
        "sections": "/".join(sections),
        "title": title,
        "slug": page.slug or title,
        **dict.fromkeys(("filename", "contentbasename"), name),
        **dict.fromkeys(("slugorfilename", "slugorcontentbasename"), page.slug or name),
    }
    if page.date:
        values |= {token: form.format(page.date) for token, form in _DATE_TOKENS.items()}
        values["yearday"] = str(page.date.timetuple().tm_yday)

    def value(token: re.Match[str]) -> str:
        if token[1] != "sections" or token[2] is None:
            return values[token[1]]
        start, stop = (
            len(sections) - 1 if end == "last" else int(end) if end else None
            for end in (token[2], token[4])
        )
        return "/".join(sections[start:stop] if token[3] else sections[start:][:1])

    try:
        return re.sub("//+", "/", _TOKEN.sub(value, pattern))
    except (KeyError, ValueError):
        return None


def _sanitised(path: str, settings: dict[str, Any]) -> str:
    if is_true(settings.get("removepathaccents")):
        parts = unicodedata.normalize("NFD", path)
        path = unicodedata.normalize(
            "NFC", "".join(c for c in parts if not unicodedata.combining(c))
        )
    kept = (c for c in path if c in "./_#+~-@ " or unicodedata.category(c)[0] in "LMN")
    path = re.sub(r" +", "-", re.sub(r" +(?=-|/|$)|(?<=[-/]) +", "", "".join(kept).strip()))
    return path if is_true(settings.get("disablepathtolower")) else path.lower()
