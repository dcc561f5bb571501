"""Find the TypeScript declarations behind a package's entry points and imports."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...formats.configs import dig
from ...text.decoding import Unreadable, decode
from .npm_project import NPM_NAME, installed, manifest_of, types_name
from .package import Files, files_in

_CONDITIONS = ("types", "typings", "import", "node", "default", "require", "module", "browser")
_SCRIPT = re.compile(r"(?<!\.d)\.([cm]?)[jt]sx?$")
_INTERNAL = re.compile(r"/(?:_|(?:internals?|unsafe)/)")
_TYPESCRIPT = (".ts", ".mts", ".cts")


class _Typed(NamedTuple):
    name: str
    root: Path
    files: Files


class TypeFiles:
    """Loads declarations for the reader. A relative import never leaves its package."""

    def __init__(self, max_file_bytes: int, *, follows_imports: bool) -> None:
        self._max_file_bytes, self._follows_imports = max_file_bytes, follows_imports
        self._package = cache(lambda name, root: _Typed(name, root, files_in(root)))
        self._entries = cache(lambda name, root: dict(_entries(self._package(name, root))))
        self._places: dict[str, tuple[_Typed, str]] = {}

    def entries(self, name: str, root: Path) -> dict[str, str]:
        """Return the file of each entry point, by what follows the package's name in an import."""
        package = self._package(name, root)
        return {key: self._place(package, path) for key, path in self._entries(name, root).items()}

    def resolve(self, module: str, importer: str) -> str | None:
        package, path = self._places[importer]
        if module.startswith("."):
            found = _declarations(package, posixpath.join(posixpath.dirname(path), module))
            return found and self._place(package, found)
        if not (named := NPM_NAME.match(module)):
            return None
        rest = module[named.end() :]
        for name in (named[0], types_name(named[0])):
            root = installed(name, package.root) if self._follows_imports else None
            if root := package.root if name == package.name else root:
                other = self._package(name, root)
                if found := self._entries(name, root).get(rest) or _declarations(other, f".{rest}"):
                    return self._place(other, found)
        return None

    def load(self, path: str) -> str:
        if (size := Path(path).stat().st_size) > self._max_file_bytes:
            raise Unreadable(f"its {size:,} bytes exceed the {self._max_file_bytes:,} limit")
        return decode(Path(path).read_bytes())

    def label(self, path: str) -> str:
        package, own = self._places[path]
        return f"{package.name}/{own}"

    def _place(self, package: _Typed, path: str) -> str:
        self._places[file := str(package.files[path])] = package, path
        return file


def _entries(package: _Typed) -> Iterator[tuple[str, str]]:
    """Yield the entry points: the main one, then the listed ones, then those of patterns."""
    manifest = manifest_of(package.root)
    exports = manifest.get("exports")
    if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
        exports = {".": exports}
    main = [exports.get("."), *map(manifest.get, ("types", "typings", "main")), "index"]
    redirects = dig(manifest, "typesVersions", "*")
    for key in sorted({".": main, **exports}, key=lambda key: ("*" in key, key != ".")):
        targets = _targets([main if key == "." else exports[key], dig(redirects, key[2:])])
        found = (_expanded(package, key[1:], target) for target in targets)
        for name, path in next(filter(None, found), {}).items():
            if "*" not in key or not (_INTERNAL.search(name) or _is_blocked(f".{name}", exports)):
                yield name, path


def _targets(value: object) -> Iterator[str]:
    """Yield the files that an entry of `exports` may lead to, the likeliest first."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (target for item in value for target in _targets(item))
    elif isinstance(value, dict):
        yield from _targets([*map(value.get, _CONDITIONS)])
        yield from _targets([item for key, item in value.items() if key not in _CONDITIONS])


def _expanded(package: _Typed, key: str, target: str) -> dict[str, str]:
    if "*" not in key:
        return {key: path} if (path := _declarations(package, target)) else {}
    start, _, end = posixpath.normpath(target).partition("*")
    end = end if end.endswith(_TYPESCRIPT) else _SCRIPT.sub(r".d.\1ts", end) or ".d.ts"
    return {
        key.replace("*", path[len(start) : -len(end)]): path
        for path in package.files
        if path.startswith(start) and path.endswith(end) and path.endswith(_TYPESCRIPT)
    }


def _is_blocked(key: str, exports: dict[str, object]) -> bool:
    """Return whether a key has an entry of its own, or a `null` one hides it."""
    hidden = (pattern.partition("*") for pattern, target in exports.items() if target is None)
    return key in exports or any(star and key.startswith(start) for start, star, _ in hidden)


def _declarations(package: _Typed, written: str) -> str | None:
    """Return the file that TypeScript would read for a path."""
    path = posixpath.normpath(written)
    stem = _SCRIPT.sub("", path)
    # Where there is a file for each kind of module, all entry points must get the same one.
    plain = re.sub(r"\.d\.[cm]ts$|$", ".d.ts", stem, count=1)
    tried = [plain, path, _SCRIPT.sub(r".d.\1ts", path), _SCRIPT.sub(r".\1ts", path)]
    tried += [f"{stem}.ts", *(posixpath.normpath(f"{path}/index{e}") for e in (".d.ts", ".ts"))]
    return next((p for p in tried if p in package.files and p.endswith(_TYPESCRIPT)), None)
