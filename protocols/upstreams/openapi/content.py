"""Choose a media type for a body or a reply, and say what a caller gives for it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fanlight.capabilities.schemas import Schema, map_children, types_of
from fanlight.content.formats.openapi.document import Document, mapping

from ..http.bodies import FORM, JSON, Body, Encoding
from ..http.files import FILE_SCHEMA
from ..http.styles import PLAIN, STYLES, Style
from ..schemas import MOST_PARTS

_COMBINATORS = ("allOf", "anyOf", "oneOf")


class Payload(NamedTuple):
    schema: Schema
    body: Body
    upload: Body | None = None


def preferred(kinds: Iterable[str]) -> str:
    def rank(kind: str) -> tuple[bool, ...]:
        bare = kind.partition(";")[0].strip().lower()
        is_other = bare != JSON, "json" not in bare, bare != FORM, not bare.startswith("multipart/")
        return (*is_other, "xml" in bare)

    return min(kinds, key=rank, default="*/*")


def accept_header(kinds: list[str]) -> dict[str, str]:
    """Return an Accept header, if a server could else pick another type than the described one."""
    best = preferred(kinds)
    if "json" not in best or (best == JSON and not any("xml" in kind for kind in kinds)):
        return {}
    others = (f"{kind};q=0.5" for kind in kinds if kind != best)
    return {"Accept": ", ".join([best, *others])}


def style_of(node: Schema, usual: str, document: Document) -> Style:
    name = node.get("style") or usual
    if name not in STYLES:
        document.problems.append(f"the style {name!r} is unknown, so {usual} is used")
        name = usual
    return Style(name, bool(node.get("explode", name == "form")))


def payload_of(content: Schema, document: Document) -> Payload:
    kind = preferred(content)
    usual = _payload(kind, mapping(content.get(kind)), document)
    other = next((other for other in content if other.lower().startswith("multipart/")), kind)
    if other != kind:
        upload = _payload(other, mapping(content[other]), document)
        if upload.body.takes_files:
            return Payload(_either(usual.schema, upload), usual.body, upload.body)
    return usual


def writable(schema: Schema, inherited: frozenset[str] = frozenset()) -> Schema:
    """Return a schema in which no read-only property is required, as suits a request."""
    names = inherited | {
        name
        for part in _parts(schema, ["allOf"])
        for name, field in mapping(part.get("properties")).items()
        if any(each.get("readOnly") is True for each in _parts(field, ["allOf"]))
    }
    branches = {key: schema[key] for key in _COMBINATORS if key in schema}
    copy = map_children({k: v for k, v in schema.items() if k not in branches}, writable)
    copy |= map_children(branches, lambda branch: writable(branch, names))
    if isinstance(required := schema.get("required"), list):
        copy["required"] = [name for name in required if str(name) not in names]
    return copy


def _payload(kind: str, media: Schema, document: Document) -> Payload:
    schema, bare = document.inline(mapping(media.get("schema")), MOST_PARTS), kind.lower()
    if bare.startswith((FORM, "multipart/")):
        return _form(kind, schema, mapping(media.get("encoding")), document)
    if _is_binary(schema) and "json" not in bare:
        return Payload(_as_file(schema), Body(kind, is_file=True))
    if "json" in bare or bare in ("*/*", "application/*"):
        return Payload(schema, Body(JSON if "*" in kind else kind, is_file=False))
    if "xml" in bare and types_of(schema) != {"string"}:
        document.problems.append("its body is XML, which the caller must write as text")
        return Payload({"type": "string", "title": f"The text of the {kind} body"}, Body(kind))
    if "*" in bare or (_is_untyped(schema) and bare.startswith(("image/", "audio/", "video/"))):
        return Payload(_as_file(schema), Body(kind, is_file=True))
    if _is_untyped(schema) and not bare.startswith("text/"):
        return Payload({"description": FILE_SCHEMA["description"]} | schema, Body(kind))
    return Payload(schema, Body(kind, is_file=False))


def _form(kind: str, schema: Schema, encodings: Schema, document: Document) -> Payload:
    """Describe a form or multipart body, retyping the files in `schema` in place."""
    parts = list(_parts(schema, _COMBINATORS))
    files = _retype(kind, (mapping(part.get("properties")) for part in parts))
    by_pattern = _retype(kind, (mapping(part.get("patternProperties")) for part in parts))
    if _retype(kind, parts, only="additionalProperties").get("additionalProperties"):
        by_pattern[""] = True  # It is found in every name.
    patterns = {str(key): Encoding(is_file=is_file) for key, is_file in by_pattern.items()}
    fields = {}
    for name in files | encodings:
        encoding = mapping(encodings.get(name))
        is_styled = not {"style", "explode"}.isdisjoint(encoding)
        style = style_of(encoding, "form", document) if is_styled else PLAIN
        fields[name] = Encoding(style, str(encoding.get("contentType") or ""), files.get(name))
    return Payload(schema, Body(kind, fields, is_file=False, patterns=patterns))


def _retype(kind: str, holders: Iterable[Schema], only: str = "") -> dict[str, bool | None]:
    """Retype the binary fields of these mappings, and say of each field whether it is a file."""
    files: dict[str, bool | None] = {}
    for holder in holders:
        for name in holder.keys() & {only} if only else holder:
            files.setdefault(name, None)
            if not _is_untyped(mapping(field := holder[name])):
                holder[name] = field if kind.lower().startswith(FORM) else _binaries_as_files(field)
                files[name] = files[name] or holder[name] != field
    return files


def _either(usual: Schema, upload: Payload) -> Schema:
    """Return a schema for a body or an upload: one object if their fields agree, or a union."""
    fields, others = (mapping(each.get("properties")) for each in (usual, upload.schema))
    if upload.body.patterns or not others or not fields.keys() >= others.keys():
        return {"anyOf": [usual, upload.schema]}
    files = (name for name, field in upload.body.fields.items() if field.is_file and name in others)
    either = {name: {"anyOf": [fields[name], others[name]]} for name in files}
    return usual | {"properties": fields | either}


def _binaries_as_files(schema: Schema) -> Schema:
    if _is_binary(schema):
        return _as_file(schema)
    inner = {key: schema[key] for key in ("items", *_COMBINATORS) if key in schema}
    return schema | map_children(inner, _binaries_as_files)


def _as_file(schema: Schema) -> Schema:
    about = f"{schema.get('description') or ''} {FILE_SCHEMA['description']}".strip()
    return FILE_SCHEMA | {"description": about, "nullable": schema.get("nullable")}


def _is_binary(schema: Schema) -> bool:
    kind = str(schema.get("contentMediaType") or "json")
    is_raw = "json" not in kind and not kind.startswith("text/") and "contentEncoding" not in schema
    is_file = schema.get("format") in ("binary", "file") or schema.get("type") == "file"
    return (is_raw or is_file) and schema.get("type") != "array"


def _is_untyped(schema: Schema) -> bool:
    return schema.keys() <= {"title", "description", "example", "examples"}


def _parts(schema: object, keywords: Iterable[str]) -> Iterator[Schema]:
    """Yield a schema, and those that it is made of."""
    if isinstance(schema, dict):
        yield schema
        for keyword in keywords:
            for branch in schema[keyword] if isinstance(schema.get(keyword), list) else ():
                yield from _parts(branch, keywords)
