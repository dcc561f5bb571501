"""Download a package with the user's own npm, which holds the credentials and checks the hash."""

import re
import shutil
from pathlib import Path

from ...progress import Progress
from .package import Unavailable, require_within_limits
from .programs import output_of

# npm would take anything else for a file, a folder or a repository.
NPM_VERSION = re.compile(r"(?!.*\.(?:tgz|tar|gz)$)[\w^~<>=*][\w.+^~<>=*| -]*", re.IGNORECASE)
_OPTIONS = ("--json", "--ignore-scripts", "--no-workspaces", "--no-update-notifier", "--no-dry-run")
_ERROR_CODE = re.compile(rb'"code": "(\w+)"')
_CAUSES = {
    "E404": "npm's registry has no such package",
    "ETARGET": "npm's registry has no such version",
    "EINTEGRITY": "its archive does not match the hash that npm's registry gives",
    **dict.fromkeys(("E401", "E403", "ENEEDAUTH"), "npm's registry refuses the credentials"),
}


def download_from_npm(
    name: str, wanted: str, folder: Path, project: Path | None, progress: Progress
) -> Path:
    """Put a release's archive in an empty folder, and return it."""
    command = [shutil.which("npm") or "npm", "pack", *_OPTIONS, "--fetch-retries=0"]
    command += [f"--pack-destination={folder}", f"{name}@{wanted or 'latest'}"]
    output = output_of("npm", command, project, progress)
    if not (archive := next(folder.iterdir(), None)):
        code = found[1].decode() if (found := _ERROR_CODE.search(output)) else "no reason"
        raise Unavailable(_CAUSES.get(code, f"npm cannot download it ({code})"))
    require_within_limits(1, archive.stat().st_size)
    return archive
