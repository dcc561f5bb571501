"""Write the pages of a Python package's reference, as directives that its source fills in.

Each object appears once, under the shortest name by which it can be imported.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from griffe import Object

from ...formats.python.members import Choice, Members, has_public_members
from ...formats.python.modules import Modules, is_standard
from ...formats.reading import Reading
from .package import Api, Files
from .python_files import PythonFiles

_PAGE_CHARS, _OWN_PAGE_CHARS, _SIGNATURE_CHARS = 40_000, 8000, 200
_LARGE_PACKAGE = 2000
"""In definitions, of which most then serve only the package itself."""
_MOST_HEIRS = 4
"""How often a base's members may be repeated. With more heirs, it gets a section instead."""
_NOT_PUBLIC = re.compile(
    r"(?:^|\.)(?:_|test_|testing\.|(?:tests|conftest|vendor|vendored)(?:\.|$))"
)
_OPTIONS = {
    "extensions": ["griffe_inherited_docstrings"],
    "filters": ["!^_"],
    "inherited_members": False,
    "merge_init_into_class": True,
    "scoped_crossrefs": True,
    "show_if_no_docstring": True,
}

_Export: TypeAlias = tuple[Object, str, Object]
"""A module, a name in it, and what that names."""


class _Home(NamedTuple):
    module: str
    name: str
    shows_all: bool
    """Whether its members with no docstring are shown too."""


class _Section(NamedTuple):
    name: str
    text: str
    chars: int = _SIGNATURE_CHARS
    """About how long it is once it is filled in."""


def python_api(own: Files, files: PythonFiles) -> Api:
    """Write the reference of the modules among `own`, without what the docs describe."""
    stems = (path.rpartition(".")[0] for path in own if path.endswith((".py", ".pyi")))
    names = {stem.removesuffix("/__init__").replace("/", ".") for stem in stems}
    reading = Reading("", files, 0)
    writer = _Writer(files, reading)
    writer.add(name for name in sorted(names) if not _NOT_PUBLIC.search(name))
    pages = {
        f"{path}.md": "\n\n".join([f"# `{title}`", *(section.text for section in part)]) + "\n"
        for module, sections in writer.sections.items()
        for path, title, part in _pages(module, sections)
    }
    gaps = [] if files.sources else ["it has no Python source or stubs to read"]
    gaps += files.problems
    unread = (name for each in reading.omissions if (name := each.target) and not is_standard(name))
    gaps += (f"{name} has no definition that can be read" for name in unread)
    return Api(pages, "its source", list(dict.fromkeys(gaps)), files.sources)


class _Writer:
    def __init__(self, files: PythonFiles, reading: Reading) -> None:
        self.sections: dict[str, list[_Section]] = defaultdict(list)
        """By their modules."""
        self._problems, self._in_docs = files.problems, set(files.names_in_docs())
        self._modules = Modules(files)
        self._members = Members(reading, self._modules)
        self._homes: dict[Object, _Home] = {}
        self._heirs: Counter[Object] = Counter()
        self._shown_under: dict[Object, str] = {}
        """The class under which each member has its section."""

    def add(self, names: Iterable[str]) -> None:
        """Write the sections of the modules of these names."""
        modules = sorted(self._find(names), key=lambda m: (m.path.count("."), not m.is_init_module))
        for module in modules:
            if self._docstring(module) and module.path not in self._in_docs:
                self.sections[module.path].append(self._section(module.path, module))
        exports = [export for module in modules for export in self._exports(module)]
        self._choose_homes(exports)
        self._heirs.update(base for item in self._homes for base in self._bases(item))
        for item, home in list(self._homes.items()):
            self.sections[home.module] += self._sections_of(item, home)
            for base in self._bases(item):
                if base not in self._homes and self._heirs[base] > _MOST_HEIRS:
                    self._homes[base] = home._replace(name=base.path)
                    self.sections[home.module] += self._sections_of(base, self._homes[base])
        for module, last, item in exports:
            name, first = f"{module.path}.{last}", self._homes.get(item)
            if first and not first.name.endswith(f".{last}") and name not in self._in_docs:
                text = f"## `{name}`\n\nAnother name for [`{first.name}`][{item.path}]."
                self.sections[module.path].append(_Section(name, text))

    def _find(self, names: Iterable[str]) -> Iterator[Object]:
        for name in names:
            try:
                yield from filter(None, [self._modules.find(name)])
            except ValueError as error:
                self._problems.append(str(error))

    def _exports(self, module: Object) -> list[_Export]:
        try:
            is_listed = self._modules.exports(module) is not None
            choice = Choice(lambda name: is_listed or _is_public(name), style="whole")
            return [(module, *pair) for pair in self._members.of(module, choice)]
        except ValueError as error:
            self._problems.append(str(error))
            return []

    def _choose_homes(self, exports: list[_Export]) -> None:
        """Give each object to the first module that exports it, by its own name if any does."""
        if is_large := len({item for *_, item in exports}) > _LARGE_PACKAGE:
            self._problems.append("it is large, so inner names with no docstring are left out")
        for module, last, item in sorted(exports, key=lambda export: export[1] != export[2].name):
            shows_all = not is_large or module.is_init_module or bool(self._modules.exports(module))
            if item not in self._homes and (shows_all or self._docstring(item)):
                # A directive would take `kiln.fire` for the module `fire.py`.
                name = f"{module.path}.{last}"
                name = name if self._modules.find(name) is item else item.path
                self._homes[item] = _Home(module.path, name, shows_all)

    def _sections_of(self, item: Object, home: _Home) -> Iterator[_Section]:
        apart = {base.path for base in self._bases(item) if not self._is_merged(base, home)}
        choice = Choice(_is_public, undocumented=home.shows_all, inherited=True, apart=apart)
        members, others = {}, set[str]()
        for last, member in self._members.of(item, choice):
            if member.parent is item and self._shown_under.get(member, home.name) != home.name:
                others.add(self._shown_under[member])
            elif self._in_docs.isdisjoint((member.path, f"{home.name}.{last}")):
                members[last] = member
                self._shown_under.setdefault(member, home.name)
        if self._in_docs.isdisjoint((item.path, home.name)):
            links = ", ".join(f"[`{name}`][]" for name in sorted(others))
            more = f"\n\nThe other members of `{item.name}` are under {links}." * bool(others)
            section = self._section(home.name, item, members)
            yield section._replace(text=section.text + more)
        else:
            yield from (self._section(f"{home.name}.{last}", m) for last, m in members.items())

    def _is_merged(self, base: Object, heir: _Home) -> bool:
        """Return whether a base's members are shown under an heir, where readers would look."""
        home = self._homes.get(base)
        is_remote = not home or ("." in home.module and "." not in heir.module)
        return is_remote and self._heirs[base] <= _MOST_HEIRS

    def _section(self, name: str, item: Object, members: Mapping[str, Object] = {}) -> _Section:
        options = json.dumps(_OPTIONS | {"members": list(members)}, ensure_ascii=False)
        texts = map(self._docstring, (item, *members.values()))
        chars = sum(len(text) + _SIGNATURE_CHARS for text in texts)
        return _Section(name, f"## ::: {name}\n    options: {options}", chars)

    def _bases(self, item: Object) -> Iterator[Object]:
        return filter(has_public_members, self._modules.lineage(item)[1:])

    def _docstring(self, item: Object) -> str:
        return self._members.docstring(item, inherits=True)[0]


def _is_public(name: str) -> bool:
    return not name.startswith("_")


def _pages(module: str, sections: list[_Section]) -> Iterator[tuple[str, str, list[_Section]]]:
    """Yield each page's path, title and sections."""
    path, parts, room, taken = module.replace(".", "/"), list[list[_Section]](), 0, set()
    for section in sections:
        last = section.name.rpartition(".")[2]
        if section.chars > _OWN_PAGE_CHARS and last[0].isupper() and last.lower() not in taken:
            taken.add(last.lower())
            yield f"{path}/class-{last}", section.name, [section]
            continue
        if section.chars > room:
            parts.append([])
            room = _PAGE_CHARS
        parts[-1].append(section)
        room -= section.chars
    for n, part in enumerate(parts, 1):
        yield (f"{path}/part-{n}", f"{module}, part {n}", part) if n > 1 else (path, module, part)
