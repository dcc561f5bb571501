"""VitePress's sidebars, which may lie in any module of its settings."""

import posixpath
import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .base import below
from .inputs import Inputs
from .javascript import Computed, Script, string
from .navigation import Entry, sidebar_entries

_IMPORT = re.compile(r"""(?:\bimport (\w++)[^'"\n]{0,200}?)?\bfrom\s*+["'](\.[^"'\n]++)["']""")
_ENDINGS = tuple(f"{name}.{end}" for name in ("", "/index") for end in ("ts", "mts", "js", "mjs"))
_MOST_MODULES, _MOST_ITEMS = 200, 20_000


def sidebar_links(files: Iterable[str], inputs: Inputs) -> Iterator[Entry]:
    """Yield the links in these modules and in those that they import, named by their addresses."""
    sources, defaults = _modules(files, inputs)
    scripts = {file: Script(source) for file, source in sources.items()}
    shared = {name: value for script in scripts.values() for name, value in script.named.items()}
    shared |= {name: scripts[file].named.get("default") for name, file in defaults.items()}
    for script in scripts.values():
        yield from _links(list(script.values("sidebar")), ChainMap(script.named, shared))
    # Where code puts a sidebar together, its strings are still in order.
    for source in sources.values():
        yield from sidebar_entries(source) if "sidebar" in source.lower() else ()


def _modules(files: Iterable[str], inputs: Inputs) -> tuple[dict[str, str], dict[str, str]]:
    """Return each module's source, and the module that each default import names."""
    sources, defaults = dict.fromkeys(files, ""), {}
    for file in (waiting := list(sources)):
        sources[file] = "export default " * file.endswith(".json") + (inputs.text(file) or "")
        for name, path in _IMPORT.findall(sources[file]):
            folder, own = posixpath.split(below(posixpath.dirname(file), path))
            stem = re.sub(r"\.m?[jt]s$", "", own)
            names = (own,) if own.endswith(".json") else tuple(stem + end for end in _ENDINGS)
            if len(sources) < _MOST_MODULES and (found := inputs.first(folder, names)):
                defaults[name] = found
                if found not in sources:
                    sources[found] = ""
                    waiting.append(found)
    return sources, defaults


def _links(sidebars: list[Any], named: Mapping[str, Any]) -> Iterator[Entry]:
    waiting: list[tuple[Any, str]] = [(sidebars, "")]
    seen: set[tuple[int, str]] = set()
    while waiting and len(seen) < _MOST_ITEMS:
        node, base = waiting.pop()
        node = named.get(node) if isinstance(node, Computed) else node
        if not isinstance(node, list | dict) or (id(node), base) in seen:
            continue
        seen.add((id(node), base))
        if isinstance(node, dict):
            base = string(node.get("base"), base)
            if link := string(node.get("link"), ""):
                address = base + (link.lstrip("/") if base.endswith("/") else link)
                # A link with a base of its own leads to another sidebar, which has its title.
                yield Entry(address, "" if "base" in node else string(node.get("text"), ""))
            node = [value for key, value in node.items() if key not in ("text", "link")]
        waiting += ((item, base) for item in reversed(node))
