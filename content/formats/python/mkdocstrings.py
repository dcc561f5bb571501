"""MkDocs' API reference: `::: package.Class`, with its options below it in YAML."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from textwrap import dedent
from typing import TYPE_CHECKING, Any, TypeAlias

from ...problems import NEEDS_EXTRA
from ..configs import MKDOCS, dig, merged, plugin_options, read_config
from ..markdown.containers import named
from ..markdown.structure import read_structure
from ..markdown.syntax import Edit, apply_edits, covers
from ..markdown.writing import absent, indented
from ..marks import Locate, Place
from ..reading import Reading

if TYPE_CHECKING:
    from .members import Choice
    from .modules import Modules

DIRECTIVE = re.compile(
    r"^(?P<pad>[ \t]*+)(?P<hashes>#{1,6} +)?::: ?(?P<name>[^\W\d][\w.]*+)[ \t]*$"
    r"(?P<options>(?:\n++(?P=pad)[ \t]++\S.*)*+)",
    re.MULTILINE,
)
_CLOSER = re.compile(r"^[ \t]*:::+[ \t]*$", re.MULTILINE)
_DEFAULT_FILTERS = ["!^_[^_]"]
_WHOLE = dict.fromkeys(
    ("show_if_no_docstring", "inherited_members", "merge_init_into_class", "scoped_crossrefs"), True
)
"""The options for a module where there is no `mkdocs.yml` to follow."""

ReadRst: TypeAlias = Callable[[str, Place, int, tuple[str, ...]], str]
"""Converts a docstring, given its place, its heading's level and the scopes of its references."""


def api_edits(text: str, locate: Locate, reading: Reading, rst: ReadRst) -> Iterator[Edit]:
    # Without a dot, `::: tip` opens a container, which is closed further down.
    may_be_bare = not _CLOSER.search(text)
    matches = [
        match
        for match in DIRECTIVE.finditer(text)
        if "." in match["name"] or (may_be_bare and named(match["name"]).role == "plain")
    ]
    if not matches:
        return
    structure = read_structure(text, mdx=False)
    starts = [start for _, (start, _) in structure.headings]
    modules = cache(partial(_modules, reading))
    for match in matches:
        if covers(structure.code, match.start("name")):
            continue
        above = bisect_right(starts, match.start())
        level = max(2, structure.headings[above - 1][0] + 1 if above else 0)
        place, written = locate(match.start()), None
        try:
            level = len((match["hashes"] or "").strip()) or level
            written = _write(match, level, place, reading, modules(), rst)
        except ImportError:
            reading.omit(place, f"API reference left out: it {NEEDS_EXTRA}")
        except (ValueError, re.error) as error:
            reading.omit(place, f"API reference left out: {error}")
        # A name with no dot may still be a container's, and stays.
        if not written and "." in match["name"]:
            written = absent(match["name"])
        if written:
            yield match.end("pad"), match.end(), indented(written, match["pad"]) + "\n"


def _modules(reading: Reading) -> "Modules":
    from .modules import Modules

    return Modules(reading.files)


def _write(
    match: re.Match[str],
    level: int,
    place: Place,
    reading: Reading,
    modules: "Modules",
    rst: ReadRst,
) -> str | None:
    from .crossrefs import with_full_names
    from .reference import ApiWriter, DocstringPlace

    def convert(setting: DocstringPlace, prose: str) -> str:
        if setting.is_rst:
            return rst(prose, setting.place, setting.level, setting.scopes)
        if any(_is_on(options, f"{kind}_crossrefs") for kind in ("scoped", "relative")):
            prose = with_full_names(prose, setting.owner, modules)
        return reading.at(setting.place) + _under(_closed(prose), setting.level)

    if not (item := modules.find(match["name"])):
        reading.omit_api(place, match["name"])
        return None
    mkdocs = reading.nearest_config(MKDOCS, read_config)
    is_whole = item.is_module and mkdocs is None
    options = merged(
        _WHOLE if is_whole else None,
        dig(plugin_options(mkdocs, "mkdocstrings"), "handlers", "python", "options"),
        dig(read_config("options.yml", dedent(match["options"])), "options"),
    )
    choice = _choice(options, is_whole=is_whole)
    return ApiWriter(reading, modules, convert).write(item, match["name"], level, choice)


def _choice(options: Mapping[str, Any], *, is_whole: bool) -> "Choice":
    from .members import Choice

    members, filters = options.get("members"), options.get("filters", _DEFAULT_FILTERS)
    is_whole = is_whole and _is_on(options, "show_if_no_docstring")
    if str(members).lower() == "false":
        return Choice(wants=lambda name: False, inherits_docstrings=False)
    return Choice(
        wants=partial(_passes, filters if isinstance(filters, list) else _DEFAULT_FILTERS),
        listed=tuple(map(str, members)) if isinstance(members, list) else None,
        undocumented=_is_on(options, "show_if_no_docstring"),
        inherited=_is_on(options, "inherited_members"),
        inherits_docstrings=is_whole or "inherited_docstrings" in str(options.get("extensions")),
        submodules=_is_on(options, "show_submodules"),
        alphabetical=options.get("members_order") not in ("source", "__all__"),
        class_text="both" if _is_on(options, "merge_init_into_class") else "class",
        style="whole" if is_whole else "mkdocstrings",
    )


def _is_on(options: Mapping[str, Any], name: str) -> bool:
    return str(options.get(name) or "false").lower() not in ("false", "no", "null")


def _passes(filters: list[Any], name: str) -> bool:
    """Return whether mkdocstrings' filters let a name through. The last that matches decides."""
    rules = [(rule.startswith("!"), rule.removeprefix("!")) for rule in map(str, filters)]
    matching = [hides for hides, pattern in rules if re.search(pattern, name)]
    return not matching[-1] if matching else not rules or any(hides for hides, _ in rules)


def _closed(prose: str) -> str:
    """Close a code block that a docstring leaves open, which would take in the rest of the page."""
    fences = re.findall(r"(?m)^ {0,3}(`{3,}|~{3,})", prose)
    is_open = fences and covers(read_structure(f"{prose}\n\nx\n", mdx=False).code, len(prose) + 2)
    return f"{prose}\n{max(fences, key=len)}" if is_open else prose


def _under(prose: str, level: int) -> str:
    """Move a docstring's own headings below that of its object."""
    headings = read_structure(prose, mdx=False).headings if "#" in prose else []
    top = min((depth for depth, _ in headings), default=0)
    edits = (
        (start, start + depth, "#" * min(6, level + 1 + depth - top))
        for depth, (start, _) in headings
        if prose.startswith("#" * depth, start)
    )
    return apply_edits(prose, edits)
