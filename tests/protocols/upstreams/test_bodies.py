"""Request bodies: forms, uploads and other media types."""

import base64
from email import message_from_bytes
from urllib.parse import unquote

import pytest

from protocols.upstreams.kit import failure_of, openapi_manual, serving, warnings_of

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
BINARY = {"type": "string", "format": "binary"}
PNG = b"\x89PNG\r\n\x00\xff"
PICTURE = {"data": base64.b64encode(PNG).decode(), "filename": "a.png"}


def holding(**properties):
    return {"schema": {"type": "object", "properties": properties}}


STORED = {"properties": {"id": {"allOf": [{"type": "integer", "readOnly": True}]}}}
ANY_NAME = {"properties": {"note": {}}, "additionalProperties": {"$ref": "#/components/schemas/F"}}
SCANS = {"patternProperties": {"^scan": {"type": "array", "items": BINARY}, "^(?=x)": BINARY}}
CONTENTS = {
    "form": {
        FORM: holding(plain={"type": "object"})
        | {"encoding": {"deep": {"style": "deepObject"}, "csv": {"explode": False}}}
    },
    "upload": {
        MULTIPART: holding(
            file=BINARY, more={"type": "array", "items": BINARY}, about={"type": "object"}
        )
    },
    "either": {"application/json": holding(file={"type": "integer"})}
    | {MULTIPART: holding(file=BINARY)},
    "any": {MULTIPART: {"schema": ANY_NAME}},
    "scans": {"application/json": holding(note={})} | {MULTIPART: {"schema": SCANS}},
    "bytes": {"application/octet-stream": {"schema": BINARY}},
    "image": {"image/*": {}},
    "lines": {"application/x-ndjson": {"schema": {"type": "array"}}},
    "patch": {"application/merge-patch+json": {}},
    "xml": {"application/xml": holding(a={})},
    "stored": {"application/json": {"schema": {"allOf": [STORED, {"required": ["id", "name"]}]}}},
}
OLD = {
    "upload": {
        "parameters": [
            {"name": "file", "in": "formData", "type": "file"},
            {"name": "tags", "in": "formData", "type": "array"},
        ]
    },
    "text": {"consumes": ["text/plain"], "parameters": [{"name": "b", "in": "body", "schema": {}}]},
}


@pytest.fixture(scope="module")
async def gateway(api, tmp_path_factory):
    def paths(operations):
        return {f"/{n}": {"post": {"operationId": n, **each}} for n, each in operations.items()}

    bodies = {name: {"requestBody": {"content": each}} for name, each in CONTENTS.items()}
    root = {"openapi": "3.1.0", "components": {"schemas": {"F": BINARY}}}
    manuals = (
        openapi_manual("new", api, paths(bodies), root),
        openapi_manual("v2", api, paths(OLD), {"swagger": "2.0"}),
    )
    async with serving(tmp_path_factory.mktemp("bodies"), *manuals) as gateway:
        yield gateway


async def sent(gateway, name, body):
    seen = await gateway.call(name, {"body": body})
    return seen["headers"]["content-type"], seen["body"].encode("latin-1")


async def parts(gateway, name, body):
    kind, content = await sent(gateway, name, body)
    message = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + content)
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part["content-type"],
            part.get_payload(decode=True),
        )
        for part in message.get_payload()
    ]


async def test_each_field_of_a_form_has_its_own_encoding(gateway):
    body = {"plain": {"a": 1}, "deep": {"b": [{"c": "d e"}]}, "csv": [1, 2], "many": [3, True]}
    kind, content = await sent(gateway, "new_form", body)
    assert kind == FORM
    assert unquote(content) == 'plain={"a":1}&deep[b][0][c]=d+e&csv=1,2&many=3&many=true'


async def test_files_and_fields_are_parts(gateway):
    more = ["é", {"text": "a,b", "filename": "t.csv"}]
    body = {"file": PICTURE, "more": more, "about": {"a": 1}, "count": 2}
    assert await parts(gateway, "new_upload", body) == [
        ("file", "a.png", "image/png", PNG),
        ("more", "more", "application/octet-stream", "é".encode()),
        ("more", "t.csv", "text/csv", b"a,b"),
        ("about", None, "application/json", b'{"a":1}'),
        ("count", None, None, b"2"),
    ]


async def test_a_file_may_have_any_name_that_the_schema_allows(gateway):
    assert await parts(gateway, "new_any", {"logo": PICTURE, "a.txt": "hi", "note": "n"}) == [
        ("logo", "a.png", "image/png", PNG),
        ("a.txt", "a.txt", "text/plain", b"hi"),
        ("note", None, None, b"n"),
    ]
    body = {"scan1": [{"data": "aGk="}], "x": PICTURE, "title": "t"}
    assert await parts(gateway, "new_scans", body) == [
        ("scan1", "scan1", "application/octet-stream", b"hi"),
        ("x", "a.png", "image/png", PNG),
        ("title", None, None, b"t"),
    ]


async def test_a_file_s_name_cannot_add_a_header(gateway):
    file = {"text": "x", "filename": 'a"\r\nX-Evil: 1'}
    assert b"\r\nX-Evil" not in (await sent(gateway, "new_upload", {"file": file}))[1]


async def test_multipart_is_chosen_only_for_a_file(gateway):
    assert await sent(gateway, "new_either", {"file": 7}) == ("application/json", b'{"file":7}')
    assert (await parts(gateway, "new_either", {"file": PICTURE}))[0][3] == PNG


@pytest.mark.parametrize(
    ("name", "body", "kind", "content"),
    [
        ("new_bytes", PICTURE, "application/octet-stream", PNG),
        ("new_bytes", {"data": "YW\nI"}, "application/octet-stream", b"ab"),
        ("new_image", PICTURE, "image/png", PNG),
        ("new_lines", [{"a": 1}, 2], "application/x-ndjson", b'{"a":1}\n2\n'),
        ("new_patch", {"a": None}, "application/merge-patch+json", b'{"a":null}'),
        ("new_xml", "<a/>", "application/xml", b"<a/>"),
        ("new_stored", {"name": "n"}, "application/json", b'{"name":"n"}'),
        ("v2_text", "hi", "text/plain", b"hi"),
    ],
)
async def test_a_whole_body(gateway, name, body, kind, content):
    assert await sent(gateway, name, body) == (kind, content)


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("new_bytes", {"data": "not base64!"}, "body: `data` is not base64"),
        ("new_upload", {"file": {"filename": "a"}}, "body.file: A file needs either"),
        ("new_image", PICTURE | {"mimeType": "png"}, "not a media type"),
        ("new_stored", {}, "body.name: Field required"),
    ],
)
async def test_a_bad_body_is_refused_with_its_cause(gateway, name, body, cause):
    assert cause in (await failure_of(gateway, name, {"body": body}))["message"]


async def test_swagger_uploads(gateway):
    assert await parts(gateway, "v2_upload", {"file": PICTURE, "tags": ["x", "y"]}) == [
        ("file", "a.png", "image/png", PNG),
        ("tags", None, None, b"x,y"),
    ]


async def test_xml_is_left_to_the_caller_with_a_warning(gateway):
    assert "new serves only in part POST /xml: its body is XML" in warnings_of(gateway)
