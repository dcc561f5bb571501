"""Fill in the operation or the schema that a page's front matter names, as Mintlify does."""

import posixpath
import re
from dataclasses import replace

from ..configs import MINTLIFY, dig, read_config
from ..markdown.front_keys import listed_texts
from ..marks import MARK, Place
from ..reading import Markdown, Reading
from .description import Description
from .fields import words
from .operation import OperationWriter

_OPERATION = re.compile(r"(?:(?P<file>\S.*?) )?(?P<method>[A-Za-z]+) (?P<path>\S+)")
_DOCUMENT = re.compile(r"(?i)[^/]*(?:openapi|swagger)[^/]*\.(?:json|ya?ml)")


def with_operation(page: Markdown, reading: Reading) -> Markdown:
    fields, place = page.front.fields, Place(reading.path, 1)
    if named := _OPERATION.fullmatch(written := words(fields.get("openapi", ""))):
        method = "webhook" if named["method"].lower() == "webhook" else named["method"].upper()
        file, name = named["file"] or "", f"{method} {named['path']}"
    elif written := words(fields.get("openapi-schema", "")):
        file, _, name = written.rpartition(" ")
    else:
        return page
    for path in _candidates(file, reading):
        if (description := reading.files.parse(path, Description)) is None:
            continue
        description.complete(reading)
        if mark := description.hidden.marks.get(name):
            reading.withhold(place, f"{name} is marked `{mark}`")
            return page
        title, text = _written(description, name, reading)
        if text:
            description.report(reading)
            front = replace(page.front, title=page.front.title or title)
            body = f"{page.text.rstrip()}\n\n" if MARK.sub("", page.text).strip() else ""
            return page._replace(text=f"{body}{reading.at(Place(path, 0))}{text}\n", front=front)
        written += f" ({path}: {description.fault})" * bool(description.fault)
    if "://" in file:
        reading.omit(place, "an OpenAPI document is not fetched, so save it beside the docs", file)
    else:
        reading.broken(place, written)
    return page


def _written(description: Description, name: str, reading: Reading) -> tuple[str, str]:
    """Return the title and text of the operation or the schema that has a name."""
    writer = OperationWriter(description, reading)
    for operation in description.operations:
        if operation.name == name:
            return words(operation.fields.get("summary")), writer.write(operation)
    schema = dig(description.document.root, "components", "schemas", name)
    return name, writer.schema(schema) if schema else ""


def _candidates(file: str, reading: Reading) -> list[str]:
    """Return the paths that a name may mean. With no name, any of the site's documents will do."""
    root, named = reading.nearest_config(MINTLIFY, _settings) or ("", [])
    folders = dict.fromkeys((root, posixpath.dirname(reading.path)))
    if file:
        names = [file, *(file + suffix for suffix in (".json", ".yaml", ".yml"))]
    else:
        beside = (name for folder in folders for name in reading.files.entries(folder))
        names = [*named, *filter(_DOCUMENT.fullmatch, beside)]
    paths = (f"./{folder}/{name}" for name in names if "://" not in name for folder in folders)
    return list(dict.fromkeys(map(posixpath.normpath, paths)))


def _settings(path: str, text: str) -> tuple[str, list[str]]:
    """Return the folder of Mintlify's settings, and the documents that they name anywhere."""
    named, pending = [], [read_config(path, text)]
    for node in pending:
        if isinstance(node, dict):
            named += listed_texts(dig(node, "openapi", "source") or node.get("openapi"))
        pending += (
            node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
        )
    return posixpath.dirname(path), named
