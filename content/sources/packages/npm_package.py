"""An npm package: installed, linked to its workspace, or unpacked from an archive."""

import re
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from fanlight.capabilities.errors import SetupError

from ...formats.configs import dig
from .npm_project import installed, manifest_of, types_name
from .npm_types import TypeFiles
from .package import Api, Files, Package, Repository, Unavailable, files_in, stamps
from .repositories import repository_at

_README = re.compile(r"readme(?:\.md|\.markdown|\.txt)?", re.IGNORECASE)
# Each installer writes one of these last.
_INSTALL_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")


class NpmPackage(Package):
    def __init__(self, root: Path, imported_as: str, project: Path | None = None) -> None:
        """Without a project, it has no other packages to draw on."""
        self._root, self._imported_as, self._project = root, imported_as, project
        self._types = project and installed(types_name(imported_as), project)
        self.is_local = project is not None and "node_modules" not in root.parts

    @cached_property
    def _manifest(self) -> dict[str, Any]:
        try:
            return manifest_of(self._root)
        except SetupError:
            raise Unavailable("its package.json cannot be read") from None

    @property
    def name(self) -> str:
        return str(self._manifest.get("name") or self._imported_as)

    @property
    def version(self) -> str:
        return str(self._manifest.get("version") or "0.0.0")

    @property
    def summary(self) -> str:
        return str(self._manifest.get("description") or "")

    @property
    def repository(self) -> Repository | None:
        written = self._manifest.get("repository")
        found = repository_at(str(dig(written, "url") or written or ""))
        directory = dig(written, "directory")
        return found._replace(directory=str(directory)) if found and directory else found

    def stamp(self) -> object:
        roots = filter(None, (self._root, self._types))
        shared = [folder for folder in self._root.parents if folder.name == "node_modules"]
        records = (folder / name for folder in shared[-1:] for name in _INSTALL_RECORDS)
        return stamps([*(root / "package.json" for root in roots), *records, *self.watched_files()])

    def files(self) -> Files:
        return files_in(self._root)

    def readme(self) -> tuple[str, bytes] | None:
        for file in sorted(self._root.iterdir()):
            # In a workspace, it is often a link to the README at the top.
            may_follow = self.is_local and _README.fullmatch(file.resolve().name)
            if _README.fullmatch(file.name) and (may_follow or not file.is_symlink()):
                return (".md", file.read_bytes()) if file.is_file() else None
        return None

    def api(self, docs: Files, max_file_bytes: int) -> Api:
        from ...formats.typescript.reference import write_reference

        loader = TypeFiles(max_file_bytes, follows_imports=self._project is not None)
        name, origin = self._imported_as, "its TypeScript declarations"
        entries = loader.entries(self.name, self._root)
        if not entries and self._types:
            types = NpmPackage(self._types, types_name(name))
            entries, origin = (
                loader.entries(types.name, self._types),
                f"{types.name} {types.version}",
            )
        if not entries:
            return Api({}, "", [f"it has no TypeScript declarations, and no {types_name(name)}"])
        pages, gaps = write_reference({name + key: file for key, file in entries.items()}, loader)
        texts: dict[str, str] = {}
        for module, part, text in pages:
            words = re.findall(r"[^\W_][\w$-]*", f"{module.removeprefix(name)}/{part}")
            stem = "/".join(words).lower() or "index"
            paths = (f"{stem}{f'-{n}' * (n > 1)}.md" for n in count(1))
            texts[next(path for path in paths if path not in texts)] = text
        return Api(texts, origin, gaps)
