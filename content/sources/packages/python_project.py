"""A Python project: the dependencies that its manifests name, and its environment."""

import base64
import configparser
import hashlib
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name
from platformdirs import user_cache_path

from ...formats.configs import dig
from .manifests import Dependency, read_manifest

MANIFESTS = ("pyproject.toml", "Pipfile", "setup.cfg", "*requirements*.txt", "*requirements*.in")
_REQUIREMENT = re.compile(r"\s*+([A-Za-z0-9][\w.-]*+)\s*+(?:[\[(<>=!~;@#\\]|--|$)")
_EGG = re.compile(r"[#&]egg=([\w.-]+)")
_INCLUDE = re.compile(r"\s*+(?:-r|--requirement)[\s=]*+([^\s#]+)")
_COMPILED = re.compile(r"\s# via\b")
_SITE_PACKAGES = ("lib*/py*/site-packages", "Lib/site-packages")


def python_dependencies(project: Path) -> Iterator[Dependency]:
    """Yield the direct ones. An optional one counts only if it is installed."""
    pyproject = _toml(project / "pyproject.toml")
    patterns = _texts(dig(pyproject, "tool", "uv", "workspace", "members"))
    members = sorted(m for pattern in patterns for m in project.glob(pattern) if m.is_dir())
    lines = [line for folder in (project, *members) for line in _declared(folder)]
    # What pip-compile writes has the dependencies' own dependencies too.
    lines = lines or [(line, True) for line in _lines(project / "requirements.txt", set())]
    installed = distributions(project)
    own = dig(pyproject, "project", "name") or dig(pyproject, "tool", "poetry", "name") or ""
    for line, is_required in lines:
        if found := _REQUIREMENT.match(line) or _EGG.search(line):
            name = canonicalize_name(found[1])
            is_wanted = name in installed or (is_required and ";" not in line)
            if is_wanted and name not in ("python", canonicalize_name(str(own))):
                yield Dependency("pypi", name, project)


def distributions(project: Path) -> dict[str, Path]:
    """Return the metadata folder of each package in the project's environment, by name."""
    environment = environment_of(project)
    folders = [f for p in _SITE_PACKAGES for f in environment.glob(p)] if environment else []
    return {
        canonicalize_name(entry.stem.partition("-")[0]): entry
        for folder in sorted(folders)
        for entry in sorted(folder.glob("[!~]*.*-info"))  # pip renames what it is replacing.
    }


def environment_of(project: Path) -> Path | None:
    """Return the project's own environment, or else the one that is active."""
    found = (folder for folder in _environments(project) if (folder / "pyvenv.cfg").is_file())
    conda = os.environ.get("CONDA_PREFIX")
    return next(found, Path(conda) if conda else None)


def _environments(project: Path) -> Iterator[Path]:
    names = (os.environ.get("UV_PROJECT_ENVIRONMENT"), ".venv", "venv")
    yield from (project / name for name in names if name)
    yield from sorted(file.parent for file in project.glob("*/pyvenv.cfg"))
    # Poetry and Pipenv name theirs by a digest of the project's path.
    poetry = os.environ.get("POETRY_VIRTUALENVS_PATH") or user_cache_path("pypoetry/virtualenvs")
    yield from sorted(Path(poetry).glob(f"*-{_digest(project)}-py*"), reverse=True)
    pipenv = os.environ.get("WORKON_HOME") or "~/.local/share/virtualenvs"
    yield from Path(pipenv).expanduser().glob(f"*-{_digest(project / 'Pipfile')}*")
    # The members of a workspace share its environment.
    yield from (f / ".venv" for f in project.parents if (f / "pyproject.toml").is_file())
    yield from map(Path, filter(None, [os.environ.get("VIRTUAL_ENV")]))


def _digest(path: Path) -> str:
    digest = hashlib.sha256(os.fsencode(os.path.normcase(path.resolve()))).digest()
    return base64.urlsafe_b64encode(digest).decode()[:8]


def _declared(folder: Path) -> Iterator[tuple[str, bool]]:
    """Yield each requirement in a folder's manifests, and whether it must be installed."""
    pyproject, pipfile = _toml(folder / "pyproject.toml"), _toml(folder / "Pipfile")
    setup = read_manifest(folder / "setup.cfg", _ini) or {}
    tool = pyproject.get("tool")
    dynamic = dig(tool, "setuptools", "dynamic", "dependencies", "file")
    files = [*_texts(dynamic), "requirements.in", "requirements.txt"]
    required = [
        *_texts(dig(pyproject, "project", "dependencies")),
        *_keys(dig(tool, "poetry", "dependencies")),
        *_keys(pipfile.get("packages")),
        *setup.get("options", {}).get("install_requires", "").splitlines(),
        *_uncompiled(folder / name for name in files),
    ]
    groups = (*_values(dig(tool, "poetry", "group")), *_values(dig(tool, "hatch", "envs")))
    others = (*MANIFESTS[-2:], "requirements/*.txt", "requirements/*.in")
    optional = [
        *_texts(dig(pyproject, "project", "optional-dependencies")),
        *_texts(pyproject.get("dependency-groups")),
        *_texts([dig(tool, name, "dev-dependencies") for name in ("uv", "pdm", "rye")]),
        *_keys(dig(tool, "poetry", "dev-dependencies")),
        *_keys(pipfile.get("dev-packages")),
        *(name for group in groups for name in _keys(dig(group, "dependencies"))),
        *"\n".join(setup.get("options.extras_require", {}).values()).splitlines(),
        *_uncompiled(sorted(file for pattern in others for file in folder.glob(pattern))),
    ]
    yield from ((line, True) for line in required)
    yield from ((line, False) for line in optional)


def _uncompiled(files: Iterable[Path]) -> Iterator[str]:
    for file in files:
        lines = list(_lines(file, set()))
        yield from () if any(map(_COMPILED.search, lines)) else lines


def _lines(file: Path, seen: set[Path]) -> Iterator[str]:
    """Yield the lines of a requirements file, and of those that it includes."""
    if (real := file.resolve()) not in seen:
        seen.add(real)
        for line in read_manifest(file, str.splitlines) or ():
            if included := _INCLUDE.match(line):
                yield from _lines(file.parent / included[1], seen)
            elif _COMPILED.search(line) or not line.lstrip().startswith("#"):
                yield line


def _texts(value: object) -> list[str]:
    """Return the strings of a list, or of a table of lists."""
    if isinstance(value, list):
        return [text for item in value if not _is_inclusion(item) for text in _texts(item)]
    return [value] if isinstance(value, str) else [t for v in _values(value) for t in _texts(v)]


def _is_inclusion(item: object) -> bool:
    return isinstance(item, dict) and "include-group" in item


def _keys(table: object) -> list[str]:
    """Read a table of versions by name. One with a condition is written as a marker would be."""
    if not isinstance(table, dict):
        return _texts(table)
    return [name + ";" * _has_condition(value) for name, value in table.items()]


def _has_condition(value: object) -> bool:
    keys = ("optional", "markers", "python", "platform", "sys_platform")
    return isinstance(value, list) or any(dig(value, key) for key in keys)


def _values(table: object) -> list[Any]:
    return list(table.values()) if isinstance(table, dict) else []


def _toml(file: Path) -> dict[str, Any]:
    return read_manifest(file, tomllib.loads) or {}


def _ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error) from None
    return {name: dict(section) for name, section in parser.items()}
