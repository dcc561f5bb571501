"""Unpack a stranger's archive: only regular files, only inside the folder, and within limits."""

import gzip
import io
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

from .package import Lacking, require_within_limits

_UNSAFE_NAME = re.compile(r"^/|(?<![^/])\.\.(?![^/])|\\|^\w:")
# The other methods unpack a block of any size at once.
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)

_Member: TypeAlias = tuple[str, int, IO[bytes] | None]
"""A name and a size, with the content if it is a regular file."""


def unpack(archive: Path, target: Path) -> None:
    """Unpack a wheel, or what lies in the top folder of a `.zip` or a gzipped tar file."""
    members = _zipped(archive) if archive.suffix in (".whl", ".zip") else _tarred(archive)
    target.mkdir()
    total = 0
    try:
        for count, (name, size, content) in enumerate(members, 1):
            total += size
            require_within_limits(count, total)
            if _UNSAFE_NAME.search(name):
                raise Lacking("its archive names a file outside its own folder")
            path = name if archive.suffix == ".whl" else name.removeprefix("./").partition("/")[2]
            if content and path:
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                with (target / path).open("wb") as file:
                    shutil.copyfileobj(content, file)
    except _DAMAGE as error:
        raise Lacking(f"its archive is damaged ({type(error).__name__})") from None


def _zipped(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as opened:
        for member in opened.infolist():
            if member.compress_type not in _ZIP_METHODS or member.flag_bits & 1:
                raise Lacking("its archive is encrypted, or compressed in an unusual way")
            is_file = not (member.is_dir() or stat.S_ISLNK(member.external_attr >> 16))
            yield member.filename, member.file_size, opened.open(member) if is_file else None


def _tarred(archive: Path) -> Iterator[_Member]:
    with _BoundedGzip(archive) as stream, tarfile.open(fileobj=stream, mode="r:") as opened:
        for member in opened:
            yield member.name, member.size, opened.extractfile(member) if member.isreg() else None


class _BoundedGzip(gzip.GzipFile):
    """Refuses to read past the limit. A tar header can be of any size, and is in no member's."""

    def read(self, size: Any = -1) -> bytes:
        require_within_limits(0, self.seek(0, io.SEEK_CUR) + size)
        return super().read(size)
