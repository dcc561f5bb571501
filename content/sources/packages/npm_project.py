"""An npm project: the dependencies that its manifests name, and where each is installed."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...formats.configs import dig, read_config
from .manifests import Dependency, read_manifest

NPM_NAME = re.compile(r"(?:@\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_KINDS = ("dependencies", "peerDependencies", "optionalDependencies", "devDependencies")


def npm_dependencies(project: Path) -> Iterator[Dependency]:
    """Yield the direct ones, with a workspace's. An optional one counts only if it is installed."""
    for folder in (project, *_members(project)):
        manifest = manifest_of(folder)
        tables = {kind: t for kind in _KINDS if isinstance(t := manifest.get(kind), dict)}
        names = dict.fromkeys(name for table in tables.values() for name in table)
        merged = set(map(types_name, names))
        for name in filter(NPM_NAME.fullmatch, names):
            is_wanted = name in tables.get("dependencies", ()) or installed(name, folder)
            if is_wanted and name not in merged:
                yield Dependency("npm", name, folder)


def installed(name: str, start: Path) -> Path | None:
    """Return the real folder of the package that Node would import from there."""
    folders = (folder / "node_modules" / name for folder in (start, *start.parents))
    return next((f.resolve() for f in folders if (f / "package.json").is_file()), None)


def types_name(name: str) -> str:
    return "@types/" + name.removeprefix("@").replace("/", "__")


def manifest_of(folder: Path) -> dict[str, Any]:
    return read_manifest(folder / "package.json", _object) or {}


def _members(project: Path) -> list[Path]:
    own = manifest_of(project).get("workspaces")
    pnpm = dig(read_manifest(project / "pnpm-workspace.yaml", _yaml), "packages")
    found: set[Path] = set()
    for patterns in (own, dig(own, "packages"), pnpm):
        for pattern in map(str, patterns) if isinstance(patterns, list) else ():
            matches = set(_matches(project, Path(pattern.removeprefix("!")).parts))
            found = found - matches if pattern.startswith("!") else found | matches
    return sorted(found)


def _matches(folder: Path, parts: tuple[str, ...]) -> Iterator[Path]:
    """Yield the folders that a glob matches. Unlike `Path.glob`, it stays out of node_modules."""
    if not parts:
        yield folder
        return
    first = parts[0]
    if first == "**":
        yield from _matches(folder, parts[1:])
    for child in folder.glob(first.replace("**", "*")):
        if child.is_dir() and child.name != "node_modules":
            if first != "**":
                yield from _matches(child, parts[1:])
            elif not (child.is_symlink() or child.name.startswith(".")):
                yield from _matches(child, parts)


def _object(text: str) -> dict[str, Any]:
    if not isinstance(found := json.loads(text), dict):
        raise ValueError("it is no JSON object")
    return found


def _yaml(text: str) -> object:
    return read_config("pnpm-workspace.yaml", text)
