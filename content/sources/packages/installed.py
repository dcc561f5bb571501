"""A package that a project has installed, as a source."""

from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ...progress import Progress
from ...settings import DocsSettings, SourceSettings
from .npm_package import NpmPackage
from .npm_project import NPM_NAME, installed
from .package import Package, Unavailable
from .python_package import PythonPackage
from .python_project import distributions, environment_of
from .source import PackageSource


class InstalledSource(PackageSource):
    """Serves `installed:pypi:NAME` or `installed:npm:NAME`, as its `project` has it now."""

    def __init__(self, own: SourceSettings, settings: DocsSettings, progress: Progress) -> None:
        _, self._registry, self._name = str(own.location).split(":", 2)
        if not (own.project and NPM_NAME.fullmatch(self._name)):
            raise SetupError("To serve a project's installed packages, use --deps.")
        self._project = own.project
        super().__init__(own, settings, progress)

    @classmethod
    def accepts(cls, location: Path | str) -> bool:
        prefixes = ("installed:pypi:", "installed:npm:")
        return isinstance(location, str) and location.startswith(prefixes)

    def package(self) -> Package:
        name, project = self._name, self._project
        if self._registry == "npm":
            if root := installed(name, project):
                return NpmPackage(root, name, project)
            raise Unavailable("it is not installed in node_modules")
        if metadata := distributions(project).get(name):
            return PythonPackage(metadata, is_installed=True)
        if environment_of(project):
            raise Unavailable("it is not installed in the project's environment")
        raise Unavailable("the project has no virtual environment, and none is active")
