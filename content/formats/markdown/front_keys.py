"""The keys of front matter that Fanlight understands, by each generator's names for them."""

import math
import posixpath
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .plain import TITLE_CHARS, shorten, title_text

_DESCRIPTION_CHARS = 2000
_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_HIDING_KEYS = ("unlisted", "hidden", "nav_exclude", "toc_hide", "bookhidden", "noindex")
_MOST_ITEMS = 24

_GENERATOR_KEYS = frozenset(
    (
        *("draft", "published", "publish", "headless", "cascade", "groups", "public", "if"),
        *("slug", "permalink", "url", "id", "parse_number_prefixes", "category", "categories"),
        *("openapi", "openapi-schema", "orphan"),
    )
)
_LIKE_A_DATE = re.compile(r"(?=.{0,40}$).*\b[12]\d{3}\b")

Fields: TypeAlias = dict[str, str]
"""The keys whose meaning depends on the site generator, as text. A list has one item a line."""


@dataclass(frozen=True, slots=True)
class Argument:
    """A value that a prompt asks for."""

    name: str
    description: str = ""
    required: bool = True


@dataclass(frozen=True, slots=True)
class Cascade:
    """What a folder's index page says of the pages below it, as Hugo has it."""

    fields: Fields
    target: Fields
    """Patterns for the path, kind, language and environment of the pages that it applies to."""


@dataclass(frozen=True, slots=True)
class HeroItem:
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
    actions: tuple[HeroItem, ...] = ()
    features: tuple[HeroItem, ...] = ()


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
    """Names that some site generator would take for its address."""
    keywords: tuple[str, ...] = ()
    arguments: tuple[Argument, ...] = ()
    unlisted: bool = False
    fields: Fields = field(default_factory=dict, hash=False)
    cascade: tuple[Cascade, ...] = field(default=(), hash=False)
    hero: Hero | None = None
    fault: str = ""
    """Why the block could not be parsed. The other fields then hold what could be saved."""


def known_keys(data: dict[str, Any], fault: str) -> FrontMatter:
    values = {key.strip().lower(): value for key, value in data.items()}
    if isinstance(sidebar := values.get("sidebar"), dict):  # Starlight.
        values |= {"sidebar_position": sidebar.get("order"), "sidebar_label": sidebar.get("label")}

    def text(*keys: str) -> str:
        for key in keys:
            if key in values and (found := _text(values[key])):
                return found
        return ""

    def texts(*keys: str) -> tuple[str, ...]:
        found = (item for key in keys if key in values for item in _texts(values[key]))
        return tuple(dict.fromkeys(found))

    fields = fields_of(values)
    return FrontMatter(
        title=title_text(shorten(text("title"), TITLE_CHARS)),
        description=shorten(text("description", "summary"), _DESCRIPTION_CHARS),
        name=text("name"),
        kind=text("kind").lower(),
        draft=is_true(text("draft")) or is_false(text("published")) or is_false(text("publish")),
        order=_number(text("weight", "sidebar_position", "order", "nav_order")),
        label=title_text(shorten(text("sidebar_label", "sidebartitle", "linktitle"), TITLE_CHARS)),
        language=text("lang", "language"),
        aliases=texts("aliases", "alias", "redirect_from"),
        slugs=texts("slug", "permalink", "url", "id"),
        keywords=texts("keywords", "tags", "sidebar_label", "sidebartitle", "linktitle"),
        arguments=_arguments(values.get("arguments")),
        unlisted=is_true(fields.get("unlisted")),
        fields=fields,
        cascade=cascades(values.get("cascade")),
        hero=_hero(values),
        fault=fault,
    )


def kind_of(path: str, front: FrontMatter) -> str:
    if posixpath.basename(path).lower() == "skill.md" or front.kind == "skill":
        return "skill"
    return "prompt" if front.kind == "prompt" else "page"


def fields_of(table: object) -> Fields:
    """Return the keys that generators' rules read, and all dates: Hugo's may have any name."""
    values = {str(key).lower(): value for key, value in _table(table).items()}
    fields = {}
    for key, value in values.items():
        if key in _GENERATOR_KEYS or "date" in key:
            fields[key] = (
                "\n".join(map(_item, value[:_MOST_ITEMS]))
                if isinstance(value, list)
                else _item(value)
            )
        elif _LIKE_A_DATE.match(text := _item(value)):
            fields[key] = text
    sidebar = _table(values.get("sidebar"))
    flags = [*map(values.get, _HIDING_KEYS), sidebar.get("hidden"), sidebar.get("exclude")]
    if any(flag is not None for flag in flags):
        fields["unlisted"] = str(any(map(is_true, flags)))
    for key in values.keys() & {"build", "_build"}:
        # A page's own table replaces an inherited one whole, so both options are always set.
        options = _table(values[key])
        fields[key] = ""
        fields |= {f"build.{name}": _item(options.get(name)).lower() for name in ("list", "render")}
    return fields


def cascades(value: object) -> tuple[Cascade, ...]:
    """Return the rules of a `cascade`, in front matter or in Hugo's settings."""
    rules = value if isinstance(value, list) else [value]
    return tuple(
        Cascade(fields_of(rule), target_of(rule.get("target") or rule.get("_target")))
        for rule in {id(rule): rule for rule in rules if isinstance(rule, dict)}.values()
    )


def target_of(table: object) -> Fields:
    target = _table(table)
    matrix = _table(_table(target.get("sites")).get("matrix"))
    languages = ",".join(listed_texts(matrix.get("languages") or target.get("lang")))
    patterns = {key: _item(target.get(key)) for key in ("path", "kind", "environment")}
    patterns["lang"] = languages and f"{{{languages}}}"
    return {key: pattern for key, pattern in patterns.items() if pattern}


def is_true(value: object) -> bool:
    return _item(value).lower() in _TRUE


def is_false(value: object) -> bool:
    return _item(value).lower() in _FALSE


def listed_texts(value: object) -> list[str]:
    """Return the strings of a setting that is a string or a list of them."""
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if isinstance(item, str) and item]


def _hero(values: Mapping[str, Any]) -> Hero | None:
    """Read a home page's hero: from a `hero` table, or from VuePress's top-level keys."""
    fields = _table(values.get("hero"))
    if not fields and is_true(values.get("home")):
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
        actions=_hero_items(fields.get("actions")),
        features=_hero_items(values.get("features")),
    )
    return hero if hero.name or hero.text or hero.tagline or hero.actions or hero.features else None


def _hero_items(value: object) -> tuple[HeroItem, ...]:
    return tuple(
        HeroItem(title, _first(fields, "link"), _first(fields, "details"), _first(fields, "icon"))
        for fields in _tables(value)
        if (title := _first(fields, "title", "text"))
    )


def _table(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _tables(value: object) -> list[Mapping[str, Any]]:
    """Return the tables in a value, which is one table or a list of them."""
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
    """Return a list item as text, cut short, since YAML aliases can repeat a long one freely."""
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
            required = not is_false(fields.get("required"))
            arguments[name] = Argument(name, _item(fields.get("description")), required)
    return tuple(arguments.values())
