"""Files served as they are: the site's own styles and scripts, and what pages refer to."""

import hashlib
from functools import cache
from pathlib import Path
from urllib.parse import quote

from starlette.responses import FileResponse

from fanlight.content.pages.assets import Asset
from fanlight.content.text.decoding import media_type_of

from .. import routes
from ..resources import PLAIN, Resource, resource

_STATIC_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_SHOWN_TYPES = ("image/", "video/", "audio/", "application/pdf", "application/json")
_SOURCE_TYPES = ("text/", "application/javascript", "application/xml", "application/x-sh")
# An SVG file is a document too. This gives it no scripts and an origin of its own.
_SANDBOX = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src 'self'; sandbox"


def static_path() -> str:
    """Return the address of the static files. It changes with them, so browsers may keep them."""
    return f"{routes.STATIC}/{_static_version()}"


def static_file(path: str) -> Resource | None:
    folder, _, name = path.rpartition("/")
    if name not in _static_files():
        return None
    # During an upgrade, a page from one replica may ask another for a version it does not have.
    lasting = {"cache-control": "public, max-age=31536000, immutable"}
    headers = lasting if folder == static_path() else {"cache-control": "no-cache"}
    return resource(_static_files()[name], _STATIC_TYPES[Path(name).suffix], headers=headers)


def asset_response(file: Path) -> FileResponse:
    """Send an author's file from the disk."""
    media_type, headers = _asset_form(file)
    return FileResponse(file, media_type=media_type, headers=headers, stat_result=file.stat())


def asset_resource(asset: Asset) -> Resource | None:
    """Return an author's file with its comments and removed cells taken out."""
    data = asset.read()
    media_type, headers = _asset_form(asset.file.with_name(asset.name or asset.file.name))
    return None if data is None else resource(data, media_type, headers=headers)


def _asset_form(file: Path) -> tuple[str, dict[str, str]]:
    """Return a type and headers with which no browser will run a file as part of this site."""
    media_type, headers = media_type_of(file.name), {"content-security-policy": _SANDBOX}
    if media_type.startswith(_SOURCE_TYPES) or file.suffix.lower() in (".yaml", ".yml"):
        return PLAIN, headers
    if media_type.startswith(_SHOWN_TYPES):
        return media_type, headers
    name = quote(file.name)
    written = f'filename="{name}"' if name == file.name else f"filename*=utf-8''{name}"
    return "application/octet-stream", headers | {"content-disposition": f"attachment; {written}"}


@cache
def _static_files() -> dict[str, bytes]:
    files = sorted(Path(__file__).with_name("static").iterdir())
    return {file.name: file.read_bytes() for file in files if file.suffix in _STATIC_TYPES}


@cache
def _static_version() -> str:
    return hashlib.sha256(b"".join(_static_files().values())).hexdigest()[:12]
