"""Write the pages of a Python package's reference, as directives that its source fills in.

Each object appears once, under the shortest name by which it can be imported.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from .package import Api, Files
from .python_names import Definition, Names, Outline

_OWN_PAGE_METHODS, _OBJECTS_ON_A_PAGE = 8, 150
_LARGE_PACKAGE = 2000
"""In definitions, of which most then serve only the package itself."""
_MOST_HEIRS = 4
"""How often a base's members may be repeated. With more heirs, it gets a section instead."""
_NOT_PUBLIC = re.compile(
    r"(?:^|\.)(?:_|test_|testing\.|(?:tests|conftest|vendor|vendored)(?:\.|$))"
)
_RST = re.compile(rb":(?:param \w|class:`|func:`|meth:`)|\.\. [\w-]+::|\w::\r?\n|\n *-{5,}\r?\n")
_MARKDOWN = re.compile(rb"```\w|`\]\[|!!! \w")


class _Entry(NamedTuple):
    name: str
    kind: str
    methods: int = 0
    shows_all: bool = True
    """Whether members with no docstring are shown too."""
    inherits: bool = False
    """Whether it shows its bases' members, which readers would not find elsewhere."""


class _Modules:
    """Reads a package's modules, and those of its neighbours that it exports or inherits from."""

    def __init__(self, files: Files, site: Path | None, max_file_bytes: int) -> None:
        self.sources: dict[str, Path] = {}
        self.rst_lead = 0
        """By how much reStructuredText outnumbers Markdown in the docstrings."""
        self.outline = cache(self._read)
        self._files, self._site, self._max_file_bytes = files, site, max_file_bytes

    def _read(self, name: str) -> Outline | None:
        outline, stem = None, name.replace(".", "/")
        paths = [stem + end for end in ("/__init__.py", "/__init__.pyi", ".py", ".pyi")]
        found = {path: self._files[path] for path in paths if path in self._files}
        if not found and self._site and name != "typing_extensions":
            found = {path: self._site / path for path in paths if (self._site / path).is_file()}
        for path, file in found.items():
            outline = outline or Outline(name, "/__init__." in path)
            if file.stat().st_size > self._max_file_bytes:
                outline.is_parsed = False
                continue
            outline.read(source := file.read_bytes())
            self.sources[path] = file
            self.rst_lead += len(_RST.findall(source)) - len(_MARKDOWN.findall(source))
        return outline


def python_api(files: Files, site: Path | None, max_file_bytes: int) -> Api:
    """Write the reference of the modules among some files. `site` holds the other packages."""
    import_module("griffe")  # Without it, every page would be empty.
    modules = _Modules(files, site, max_file_bytes)
    stems = (path.rpartition(".")[0] for path in files if path.endswith((".py", ".pyi")))
    parts = (stem.removesuffix("/__init__").split("/") for stem in stems)
    names = {".".join(own) for own in parts if all(map(str.isidentifier, own))}
    outlines = [
        o for name in names if "tests" not in name.split(".") if (o := modules.outline(name))
    ]
    write, suffix = (_rst_page, "rst") if modules.rst_lead > 0 else (_markdown_page, "md")
    is_large = sum(len(outline.defined) for outline in outlines) > _LARGE_PACKAGE
    public = [outline for outline in outlines if not _NOT_PUBLIC.search(outline.name)]
    public.sort(key=lambda own: (own.name.count("."), not own.is_package, own.name))
    pages = {
        f"{path}.{suffix}": write(title, part)
        for module, entries in _entries(public, Names(modules.outline), is_large).items()
        for path, title, part in _pages(module, entries)
    }
    gaps = [] if pages else ["it has no Python source or stubs to read"]
    gaps += ["it is large, so inner names with no docstring are left out"] * is_large
    return Api(pages, "its source", gaps, modules.sources)


def _entries(public: list[Outline], names: Names, is_large: bool) -> dict[str, list[_Entry]]:
    """Give each definition to the first module that exports it."""
    entries: dict[str, list[_Entry]] = defaultdict(list)
    homes: dict[Definition, tuple[str, _Entry]] = {}
    for outline in public:
        module = outline.name
        if not outline.is_parsed:  # The writer may know its syntax, and reports it if not.
            entries[module].append(_Entry(module, "whole module"))
        elif outline.has_docstring:
            entries[module].append(_Entry(module, "module"))
        shows_all = not is_large or outline.is_package or outline.listed is not None
        for name in filter(str.isidentifier, names.exports(module)):
            if (what := names.find(module, name)) and (shows_all or what.is_documented):
                entry = _Entry(f"{module}.{name}", what.kind, what.methods, shows_all)
                homes.setdefault(what, (module, entry))
    bases = {what: [base for base in names.ancestors(what) if base.methods] for what in homes}
    heirs = Counter(base for own in bases.values() for base in own)
    for what, (module, entry) in list(homes.items()):
        own = bases[what]
        hidden = [base for base in own if base not in homes]
        has_deeper = "." not in module and any("." in homes[b][0] for b in own if b in homes)
        if (hidden or has_deeper) and all(heirs[base] <= _MOST_HEIRS for base in own):
            methods = entry.methods + sum(base.methods for base in own)
            entry, hidden = entry._replace(methods=methods, inherits=True), []
        entries[module].append(entry)
        for base in hidden:
            section = _Entry(f"{base.module}.{base.name}", "class", base.methods, entry.shows_all)
            homes[base] = module, section
            entries[module].append(section)
    return entries


def _pages(module: str, entries: list[_Entry]) -> Iterator[tuple[str, str, list[_Entry]]]:
    """Yield each page's path, title and entries."""
    path, rest, taken = module.replace(".", "/"), [], set()
    for entry in entries:
        name = entry.name.rpartition(".")[2]
        if entry.methods >= _OWN_PAGE_METHODS and name.lower() not in taken:
            taken.add(name.lower())
            yield f"{path}/class-{name}", entry.name, [entry]
        else:
            rest.append(entry)
    for n, start in enumerate(range(0, len(rest), _OBJECTS_ON_A_PAGE), 1):
        part = rest[start : start + _OBJECTS_ON_A_PAGE]
        yield (f"{path}/part-{n}", f"{module}, part {n}", part) if start else (path, module, part)


def _markdown_page(title: str, entries: list[_Entry]) -> str:
    blocks = [f"# `{title}`"]
    for name, kind, _, shows_all, inherits in entries:
        options = {
            "members": kind != "module",
            "members_order": "source",
            "filters": '["!^_"]',
            "inherited_members": inherits,
            "merge_init_into_class": True,
            "show_if_no_docstring": shows_all,
        }
        lines = (f"      {key}: {str(value).lower()}" for key, value in options.items())
        blocks.append("\n".join([f"::: {name}", "    options:", *lines]))
    return "\n\n".join(blocks) + "\n"


def _rst_page(title: str, entries: list[_Entry]) -> str:
    """Write a page for docstrings in reStructuredText, which `:::` would take for Markdown."""
    blocks = [f"``{title}``\n{'=' * (2 * len(title) + 4)}"]
    for name, kind, _, shows_all, inherits in entries:
        options = ["members:", "member-order: bysource", "class-doc-from: both"]
        options += ["undoc-members:"] * shows_all + ["inherited-members:"] * inherits
        options *= kind in ("class", "whole module")
        directive = f".. auto{kind.removeprefix('whole ')}:: {name}"
        blocks.append("\n".join([directive, *(f"   :{option}" for option in options)]))
    return "\n\n".join(blocks) + "\n"
