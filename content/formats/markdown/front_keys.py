"""The keys of front matter that Fanlight understands, by each generator's names for them."""

import math
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from .plain import TITLE_CHARS, shorten

_DESCRIPTION_CHARS = 2000
_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_HIDING_KEYS = ("unlisted", "hidden", "nav_exclude", "toc_hide", "bookhidden", "headless")
_MOST_ITEMS = 24

Listed: TypeAlias = Literal["always", "local", "never"]
"""Where navigation shows a page. A `local` one is only in the list of its own folder."""


@dataclass(frozen=True, slots=True)
class Argument:
    """A value that a prompt asks for."""

    name: str
    description: str = ""
    required: bool = True


@dataclass(frozen=True, slots=True)
class Cascade:
    """What a folder's index page says of the pages below it, as Hugo has it."""

    listed: Listed
    path: str = ""
    kind: str = ""
    """These two are patterns. An empty one fits every page."""


@dataclass(frozen=True, slots=True)
class Teaser:
    """A hero's button, or one of its features."""

    title: str
    link: str = ""
    details: str = ""
    icon: str = ""


@dataclass(frozen=True, slots=True)
class Hero:
    """The opening of a landing page. Its texts may hold markup, and its links are unchecked."""

    name: str = ""
    text: str = ""
    tagline: str = ""
    image: str = ""
    actions: tuple[Teaser, ...] = ()
    features: tuple[Teaser, ...] = ()


@dataclass(frozen=True, slots=True)
class FrontMatter:
    """The fields of a page's front matter that the gateway uses."""

    title: str = ""
    description: str = ""
    name: str = ""
    kind: str = ""
    draft: bool = False
    order: float | None = None
    label: str = ""
    """A shorter title, for navigation."""
    language: str = ""
    aliases: tuple[str, ...] = ()
    """Other names and earlier addresses."""
    slugs: tuple[str, ...] = ()
    """The addresses that the page's own site generator would give it."""
    keywords: tuple[str, ...] = ()
    arguments: tuple[Argument, ...] = ()
    listed: Listed | None = None
    cascade: tuple[Cascade, ...] = ()
    hero: Hero | None = None
    fault: str = ""
    """Why the block could not be parsed. The other fields then hold what could be saved."""


def known_keys(data: dict[str, Any], fault: str) -> FrontMatter:
    values = {key.strip().lower(): value for key, value in data.items()}
    if isinstance(sidebar := values.get("sidebar"), dict):  # Starlight.
        values |= {"sidebar_position": sidebar.get("order"), "sidebar_label": sidebar.get("label")}

    def text(*keys: str) -> str:
        return next(filter(None, (_text(values.get(key)) for key in keys)), "")

    def texts(*keys: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item for key in keys for item in _texts(values.get(key))))

    return FrontMatter(
        title=shorten(text("title"), TITLE_CHARS),
        description=shorten(text("description", "summary"), _DESCRIPTION_CHARS),
        name=text("name"),
        kind=text("kind").lower(),
        draft=text("draft").lower() in _TRUE or text("published", "publish").lower() in _FALSE,
        order=_number(text("weight", "sidebar_position", "order", "nav_order")),
        label=shorten(text("sidebar_label", "sidebartitle", "linktitle"), TITLE_CHARS),
        language=text("lang", "language"),
        aliases=texts("aliases", "alias", "redirect_from"),
        slugs=texts("slug", "permalink", "url", "id"),
        keywords=texts("keywords", "tags", "sidebar_label", "sidebartitle", "linktitle"),
        arguments=_arguments(values.get("arguments")),
        listed=_listed(values),
        cascade=_cascade(values),
        hero=_hero(values),
        fault=fault,
    )


def _listed(values: Mapping[str, Any]) -> Listed | None:
    sidebar = _table(values.get("sidebar"))
    flags = (*map(values.get, _HIDING_KEYS), sidebar.get("hidden"), sidebar.get("exclude"))
    if any(_item(flag).lower() in _TRUE for flag in flags):
        return "never"
    if not (build := _table(values.get("build")) or _table(values.get("_build"))):
        return None
    listed, rendered = (_item(build.get(key)).lower() for key in ("list", "render"))
    if listed == "local":
        return "local"
    return "always" if {listed, rendered}.isdisjoint(("never", *_FALSE)) else "never"


def _cascade(values: Mapping[str, Any]) -> tuple[Cascade, ...]:
    # The other files of a headless bundle are its parts.
    rules = [Cascade("never")] if _item(values.get("headless")).lower() in _TRUE else []
    for rule in _tables(values.get("cascade")):
        target = _table(rule.get("target") or rule.get("_target"))
        is_published = "production" in (_item(target.get("environment")) or "production")
        if is_published and (listed := _listed(rule)):
            rules.append(Cascade(listed, _item(target.get("path")), _item(target.get("kind"))))
    return tuple(rules)


def _hero(values: Mapping[str, Any]) -> Hero | None:
    """VitePress and Starlight have a `hero` table. VuePress has its keys at the top."""
    fields = _table(values.get("hero"))
    if not fields and _item(values.get("home")).lower() in _TRUE:
        action = {"text": values.get("actiontext"), "link": values.get("actionlink")}
        top = {"name": values.get("herotext"), "image": values.get("heroimage")}
        fields = {"actions": action, **values, **top}
    if not fields and _item(values.get("layout")) != "home":
        return None
    image = fields.get("image")
    hero = Hero(
        name=_first(fields, "name", "title"),
        text=_first(fields, "text"),
        tagline=_first(fields, "tagline"),
        image=_item(image) or _first(_table(image), "src", "file", "light"),
        actions=_teasers(fields.get("actions")),
        features=_teasers(values.get("features")),
    )
    return hero if hero.name or hero.text or hero.tagline or hero.actions or hero.features else None


def _teasers(value: object) -> tuple[Teaser, ...]:
    return tuple(
        Teaser(title, _first(fields, "link"), _first(fields, "details"), _first(fields, "icon"))
        for fields in _tables(value)
        if (title := _first(fields, "title", "text"))
    )


def _table(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _tables(value: object) -> list[Mapping[str, Any]]:
    """One table, or the first of a list of them."""
    items = value[:_MOST_ITEMS] if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


def _first(fields: Mapping[str, Any], *keys: str) -> str:
    return next(filter(None, (_item(fields.get(key)) for key in keys)), "")


def _text(value: object) -> str:
    if value is None or isinstance(value, list | dict) or value in ("null", "~"):
        return ""
    # An escape such as "\ud800" gives a character that no encoder accepts.
    return " ".join(str(value).split()).encode(errors="replace").decode()


def _item(value: object) -> str:
    """The text of one of many values. It is cut, as YAML aliases can repeat a long one freely."""
    return _text(shorten(value, _DESCRIPTION_CHARS) if isinstance(value, str) else value)


def _texts(value: object) -> Iterator[str]:
    return filter(None, map(_item, value if isinstance(value, list) else _text(value).split(",")))


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _arguments(value: object) -> tuple[Argument, ...]:
    """Take a list of names, a list of tables, or a table of names."""
    if isinstance(value, dict):
        value = [
            ChainMap(more if isinstance(more, dict) else {"description": more}, {"name": name})
            for name, more in value.items()
        ]
    arguments = {}
    for item in value if isinstance(value, list) else _texts(value):
        fields = item if isinstance(item, Mapping) else {"name": item}
        if name := _item(fields.get("name")):
            required = _item(fields.get("required")).lower() not in _FALSE
            arguments[name] = Argument(name, _item(fields.get("description")), required)
    return tuple(arguments.values())
