"""The Python source in a project's own virtual environment, which an API reference may read."""

import os
from functools import cached_property
from pathlib import Path


class SitePackages:
    """Finds the environments at the top of a project. It caches, so it serves for one scan."""

    def __init__(self, project: Path) -> None:
        self._project = project

    def holding(self, name: str) -> list[Path]:
        """Return the `site-packages` folders that hold an entry of this name."""
        return [folder for folder, names in self._folders.items() if name in names]

    def source(self, written: Path) -> Path | None:
        """Return the real file, if both it and the way to it are an installed package's source."""
        if "\0" in str(written) or not self._is_source(Path(os.path.normpath(written))):
            return None
        real = Path(os.path.realpath(os.path.normpath(written)))
        return real if self._is_source(real) and os.path.isfile(real) else None  # noqa: PTH113

    def _is_source(self, file: Path) -> bool:
        folders = (folder for folder in self._folders if file.is_relative_to(folder))
        return file.suffix in (".py", ".pyi") and any(
            not any(part.startswith(".") for part in file.relative_to(folder).parts)
            for folder in folders
        )

    @cached_property
    def _folders(self) -> dict[Path, set[str]]:
        return {
            folder: {entry.name for entry in folder.glob("*")}
            for marker in sorted(self._project.glob("*/pyvenv.cfg"))
            for pattern in ("lib/*/site-packages", "Lib/site-packages")
            for folder in sorted(marker.parent.glob(pattern))
        }
