"""A Python package: installed, linked to its project, or unpacked from an archive."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from importlib.metadata import PathDistribution
from pathlib import Path
from textwrap import dedent
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ...formats.configs import dig
from ..folder import is_aside
from .package import Api, Files, Package, Repository, Unavailable, files_in, stamps
from .python_files import PythonFiles
from .repositories import is_on_a_forge, repository_at

_SOURCE_LABEL = re.compile(r"source|repo|code\b|github|gitlab", re.IGNORECASE)
_OTHER_LABEL = re.compile(r"fund|sponsor|donat|conduct", re.IGNORECASE)


class PythonPackage(Package):
    def __init__(self, metadata: Path, *, is_installed: bool = False) -> None:
        """`metadata` is a `.dist-info` or `.egg-info` folder, or a source archive's top folder."""
        self._metadata = metadata
        self._site = metadata.parent if is_installed else None
        self._distribution = PathDistribution(metadata)
        # Only the installer's word counts: in a stranger's wheel, it could name any folder.
        origin = self._distribution.read_text("direct_url.json") if is_installed else None
        direct = json.loads(origin or "null")
        self.is_from_an_index = direct is None
        self.is_local = bool(dig(direct, "dir_info", "editable"))
        self._project: Path | None = None
        if self.is_local:
            self._project = Path(url2pathname(urlsplit(direct["url"]).path))
        elif not metadata.name.endswith("-info"):
            self._project = metadata

    @cached_property
    def _fields(self) -> dict[str, Any]:
        fields = self._distribution.metadata.json
        if not (fields.get("name") and fields.get("version")):
            raise Unavailable("its metadata has no name or no version")
        return fields

    @property
    def name(self) -> str:
        return str(self._fields["name"])

    @property
    def version(self) -> str:
        return str(self._fields["version"])

    @property
    def summary(self) -> str:
        return str(self._fields.get("summary", ""))

    @property
    def repository(self) -> Repository | None:
        pairs = [text.partition(",")[::2] for text in self._fields.get("project_url", ())]
        pairs = [pair for pair in pairs if not _OTHER_LABEL.search(pair[0])]
        others = [self._fields.get("home_page", ""), *(url for _, url in pairs)]
        urls = [url for label, url in pairs if _SOURCE_LABEL.search(label)]
        return next(filter(None, map(repository_at, [*urls, *filter(is_on_a_forge, others)])), None)

    def stamp(self) -> object:
        # The whole environment counts, since a base class may lie in another package.
        return stamps(
            [self._site or self._metadata, self._metadata / "RECORD", *self.watched_files()]
        )

    def files(self) -> Files:
        found = {}
        for path, file in self._files():
            top, slash, rest = path.partition("/")
            if not top.endswith(("-info", ".data")):
                found[top.removesuffix("-stubs") + slash + rest] = file
        return found

    def readme(self) -> tuple[str, bytes] | None:
        text = str(self._fields.get("description", ""))
        if text.strip() in ("", "UNKNOWN"):
            return None
        kind = self._fields.get("description_content_type", "rst")
        is_rst = "rst" in kind and not re.search(r"^```|^# ", text, re.MULTILINE)
        # The standard library indents the first line of some, to dedent them all.
        return ".rst" if is_rst else ".md", dedent(text).encode()

    def api(self, docs: Files, max_file_bytes: int) -> Api:
        from .python_api import python_api

        modules = dict(self._modules(self._project)) if self._project else self.files()
        return python_api(modules, PythonFiles(modules, docs, self._site, max_file_bytes))

    def _files(self) -> Iterator[tuple[str, Path]]:
        site = self._metadata.parent
        if self._project:
            yield from files_in(self._project).items()
            yield from self._modules(self._project)
        elif self._distribution.read_text("RECORD"):
            for path in self._distribution.files or ():
                if not (path.is_absolute() or ".." in path.parts) and (site / path).is_file():
                    yield path.as_posix(), site / path
        else:
            names = (self._distribution.read_text("top_level.txt") or "").split()
            for name in filter(str.isidentifier, names):
                yield from _module_files(site, name)

    def _modules(self, project: Path) -> Iterator[tuple[str, Path]]:
        """Yield the files of a project's modules, by the paths that installing would give them."""
        own = re.sub(r"[-.]", "_", self.name.lower())
        for root in (project / "src", project / "lib", project / "python", project):
            pattern = "*" if root.name == "src" else "*/__init__.py"
            names = {file.relative_to(root).parts[0] for file in root.glob(pattern)}
            names = {name.removesuffix(".py") for name in names if not is_aside(name)} | {own}
            files = [pair for name in sorted(names) for pair in _module_files(root, name)]
            if modules := [pair for pair in files if pair[0].endswith((".py", ".pyi"))]:
                yield from modules
                return


def _module_files(root: Path, name: str) -> Iterator[tuple[str, Path]]:
    if (root / name).is_dir():
        yield from ((f"{name}/{path}", file) for path, file in files_in(root / name).items())
    elif (root / f"{name}.py").is_file():
        yield f"{name}.py", root / f"{name}.py"
