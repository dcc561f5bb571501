"""The pictures in a notebook. Each is served as a file below it, and named for its content."""

import hashlib
import posixpath
import re
from base64 import b64decode
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias
from urllib.parse import quote, unquote

import msgspec

from .markdown.syntax import Span, attributes

Bundle: TypeAlias = Mapping[str, msgspec.Raw]
"""One output or attachment, in each of its media types."""

_SUFFIXES = {"png": "png", "jpeg": "jpg", "gif": "gif", "webp": "webp", "svg+xml": "svg"}
_PATH = re.compile(
    rf"(.+\.ipynb)/[0-9a-f]{{16}}\.(?:{'|'.join(_SUFFIXES.values())})", re.IGNORECASE
)
_DATA = re.compile(r"data:image/([\w+]++);base64,([\w+/=\s]++)")
_EMBEDDED = re.compile(
    r"!\[(?P<words>[^\[\]]*+)\]\((?P<address>(?:attachment|data):(?:[^()]|\([^()]*+\))*+)\)"
    r"""|<img\b(?=[^<>]*?\ssrc=["']?(?:attachment|data):)(?P<tag>[^<>]*+)>"""
)


class Picture(NamedTuple):
    suffix: str
    content: str
    """An SVG's own text, or else base64."""

    @property
    def name(self) -> str:
        return f"{hashlib.sha256(self.content.encode()).hexdigest()[:16]}.{self.suffix}"

    @property
    def data(self) -> bytes:
        return self.content.encode() if "<" in self.content else b64decode(self.content)

    def markdown(self, notebook: str, words: str) -> str:
        return f"![{words}]({quote(posixpath.basename(notebook))}/{self.name})"


def notebook_of(path: str) -> str | None:
    """Return the notebook that would hold the picture at a path."""
    return found[1] if (found := _PATH.fullmatch(path)) else None


def picture_in(bundle: Bundle) -> Picture | None:
    for kind, suffix in _SUFFIXES.items():
        if (raw := bundle.get(f"image/{kind}")) and (lines := msgspec.json.decode(raw)):
            content = "".join(map(str, lines)) if isinstance(lines, list) else str(lines)
            return Picture(suffix, content)
    return None


def embedded(
    text: str, attachments: Mapping[str, Bundle]
) -> Iterator[tuple[Span, str, Picture | None]]:
    """Yield each picture that a cell's text holds or attaches, with its place and its words."""
    for found in _EMBEDDED.finditer(text):
        values = attributes(found["tag"] or "")
        address = found["address"] or values.get("src", "")
        words = found["words"] or re.sub(r"[\[\]]", "", values.get("alt", ""))
        if (data := _DATA.match(address)) and data[1] in _SUFFIXES:
            yield found.span(), words, Picture(_SUFFIXES[data[1]], data[2])
        else:
            name = unquote(address.removeprefix("attachment:").partition(' "')[0])
            yield found.span(), words, picture_in(attachments.get(name, {}))
