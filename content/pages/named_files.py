"""Find the files that a page names, and that are not served unless one does."""

import posixpath
import re
from urllib.parse import unquote

from ..formats import optional_format_of
from ..formats.markdown.syntax import covers
from ..formats.pictures import notebook_of
from ..text.decoding import media_type_of
from .documents import Document

# The tags of Swagger UI, Redoc and their like, as each generator's plugins write them.
_VIEWER = re.compile(
    r"(?:<|\{\{[<%] *+|\{% *+|!!|\[)(?:swagger|redoc|rapi-doc|openapi|elements-api|OAD\()"
    r"""[^<>{}\n]{0,200}?(?<![\w./-])([\w./-]{1,200}\.(?:json|ya?ml))\b""",
    re.IGNORECASE,
)


def named_files(document: Document, *, with_images: bool) -> tuple[str, ...]:
    """Return the paths that a page may mean as OpenAPI documents or as pictures."""
    targets = [unquote(link.target.partition("#")[0]) for link in document.links]
    if ".json" in document.text or ".y" in document.text:
        viewers = _VIEWER.finditer(document.text)
        targets += (found[1] for found in viewers if not covers(document.code, found.start()))
    folder, paths = posixpath.dirname(document.path), set[str]()
    for target in targets:
        kind = optional_format_of(target)
        is_image = with_images and media_type_of(target).startswith("image/")
        if is_image or notebook_of(target) or (kind and kind.name == "openapi"):
            starts = ("", "public", "static") if target.startswith("/") else (folder,)
            paths.update(posixpath.normpath(f"./{start}/{target}") for start in starts)
    return tuple(sorted(paths))
