"""Turn a project's direct dependencies into sources."""

import re
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ...settings import SourceSettings
from .manifests import Dependency
from .npm_project import npm_dependencies
from .python_project import MANIFESTS, python_dependencies

_NAME_CHARS = 56


def dependencies_of(project: Path, taken: Iterable[str] = ()) -> list[SourceSettings]:
    """List a source for each direct dependency, under a name that is not `taken`.

    It parses only the manifests that have changed, and an upgrade leaves its result the same.
    A manifest that cannot be read is a `SetupError`.
    """
    project = project.expanduser().absolute()
    patterns = (*MANIFESTS, "requirements", "package.json")
    if not any(any(project.glob(pattern)) for pattern in patterns):
        raise SetupError(
            f"--deps needs a project's folder, and {project} holds no pyproject.toml, "
            "requirements.txt or package.json."
        )
    used = {name.lower().partition("/")[0] for name in taken}
    sources: dict[str, SourceSettings] = {}
    for dependency in chain(python_dependencies(project), npm_dependencies(project)):
        location = f"installed:{dependency.registry}:{dependency.name}"
        if location not in sources:
            used.add(name := _free_name(dependency, used))
            sources[location] = SourceSettings(
                name=name, location=location, project=dependency.project
            )
    return list(sources.values())


def _free_name(dependency: Dependency, used: set[str]) -> str:
    # A scope is no folder, since `hono` and `@hono/node-server` may both be there.
    plain = re.sub(r"[^a-z0-9_.]+", "-", dependency.name.lower()).lstrip("-_.")[:_NAME_CHARS]
    plain = plain or "package"
    names = chain([plain, f"{plain}-{dependency.registry}"], (f"{plain}-{n}" for n in count(2)))
    return next(name for name in names if name not in used)
