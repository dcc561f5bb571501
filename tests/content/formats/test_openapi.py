import json

import pytest
import yaml

from fanlight.capabilities.errors import SetupError
from fanlight.content.check import check_docs
from fanlight.content.formats.openapi import description
from fanlight.content.settings import DocsSettings

KILN = """\
openapi: 3.1.0
info: {title: Kiln API, version: "1.10", description: "Fires pots. <!-- walrus -->"}
servers: [{url: "https://kiln.example/v1"}]
security: [{key: []}]
paths:
  /firings/{id}:
    parameters: [{name: id, in: path, schema: {type: string, format: uuid}}]
    put:
      tags: [Firings]
      operationId: replaceFiring
      summary: Replace a firing
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Firing"}
            examples: {bisque: {$ref: "#/components/examples/Bisque"}}
      responses:
        204: {description: Replaced}
components:
  securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}
  examples: {Bisque: {value: {peak: 900}}}
  schemas:
    Firing:
      type: object
      allOf: [{required: [peak], properties: {peak: {type: integer, maximum: 1300}}}]
      properties:
        started: {type: string, readOnly: true}
        cone: {anyOf: [{type: string, enum: [no, "06"]}, {type: "null"}], description: The cone}
        next: {$ref: "#/components/schemas/Firing"}
"""
REPLACE = """\
# Replace a firing

```text
PUT /firings/{id}
```

Request: `PUT https://kiln.example/v1/firings/{id}`. Operation id: `replaceFiring`. \
Authentication: an API key in the header `X-Key`.

## Path parameters

- `id` (string, uuid, required)

## Request body

Required.

Media type: `application/json`. Type: Firing object.

- `peak` (integer, required): Maximum: `1300`.
- `cone` (string or null): The cone. One of `no`, `06`.
- `next` (Firing object)

```json title="Example: bisque"
{
  "peak": 900
}
```

## Responses

### 204

Replaced
"""


def api(paths, **more):
    return json.dumps({"openapi": "3.0.3", "info": {"title": "Kiln"}, "paths": paths, **more})


def returning(schema, **more):
    content = {"application/json": {"schema": schema, **more}}
    return {"get": {"responses": {"200": {"description": "Fine", "content": content}}}}


def routes(site):
    return [page.route_path for page in site.pages]


def test_a_single_document_is_an_overview_and_a_page_for_each_operation(served, options_for):
    options = options_for({"kiln.yaml": KILN, "notes.md": "# Not asked for"})
    site = served(options.model_copy(update={"docs": options.docs / "kiln.yaml"}))
    overview, operation = site.pages
    assert (overview.route_path, operation.route_path) == ("/", "/firings/replace-firing")
    assert operation.text == REPLACE
    assert "Version: `1.10`" in overview.text
    assert "walrus" not in overview.text
    assert site.links("/") == {"kiln.yaml/firings/replace-firing": "link"}
    assert site.find("replaceFiring").id == operation.id


def test_swagger_has_its_bodies_and_types_in_other_places(load):
    size = {"name": "size", "in": "query", "type": "array", "items": {"type": "integer"}}
    body = {"name": "pot", "in": "body", "schema": {"$ref": "#/definitions/Pot"}}
    made = {"description": "Made", "examples": {"application/json": {"glaze": "celadon"}}}
    document = {
        "swagger": "2.0",
        "host": "kiln.example",
        "paths": {"/pots": {"post": {"parameters": [size, body], "responses": {"201": made}}}},
        "definitions": {"Pot": {"properties": {"glaze": {"type": "string"}}}},
    }
    text = load({"a.json": json.dumps(document)}, formats="openapi").find("/a/post-pots").text
    for part in ("https://kiln.example/pots", "`size` (array of integer)", "`glaze`", "celadon"):
        assert part in text


def test_references_cross_files_and_an_edit_to_one_is_followed(served, options_for):
    files = {
        "api.json": api({"/pots": {"$ref": "paths/pots.yaml"}}),
        "paths/pots.yaml": yaml.dump(returning({"$ref": "../pot.yaml"})),
        "pot.yaml": "properties: {lid: {$ref: pot.yaml}, glaze: {type: string}}",
    }
    site = served(options := options_for(files, formats="openapi"))
    assert "- `glaze` (string)" in site.find("/api/get-pots").text
    (options.docs / "pot.yaml").write_text("properties: {clay: {type: string}}")
    site.refresh()
    assert "- `clay` (string)" in site.find("/api/get-pots").text
    (options.docs / "api.json").write_text(api({"/lids": {"get": {}}}))
    site.refresh()
    assert routes(site) == ["/api", "/api/get-lids"]


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("#/nowhere", "nothing is there"),
        (".private.json", "no such file may be read"),
        ("../outside.json", "needs --project"),
        ("http://127.0.0.1/a.json", "nothing is fetched"),
    ],
)
def test_a_reference_that_is_not_followed_is_reported(check, reference, cause):
    files = {"a.json": api({"/a": returning({"$ref": reference})}), ".private.json": "{}"}
    (problem,) = check(files, formats="openapi").broken_links
    assert problem.message.endswith(cause)


SECRETS = api(
    {
        "/open": returning(
            {
                "properties": {
                    "shown": {},
                    "items": {"x-internal": True},
                    "walrus": {"type": "array", "items": {"$ref": "#/components/schemas/Tusk"}},
                }
            },
            example={"shown": 1, "deep": [{"walrus": 2}]},
        )
        | {"parameters": [{"name": "walrus", "in": "query", "x-hidden": "true"}]},
        "/walrus/a": {"get": {"x-excluded": True}},
        "/walrus/b": {"x-internal": True, "get": {}},
        "/walrus/c": {"get": {"tags": ["Walrus"]}},
    },
    tags=[{"name": "Walrus", "x-internal": True}],
    components={"schemas": {"Tusk": {"x-internal": True, "description": "Walrus"}}},
)


def test_what_is_marked_internal_is_in_no_page_and_no_download(load, check):
    files = {"index.md": "[The API](api.json)", "api.json": SECRETS}
    site = load(files)
    assert routes(site) == ["/", "/api", "/api/get-open"]
    assert "`shown`" in site.find("/api/get-open").text
    assert not any("walrus" in page.text.lower() for page in site.pages)
    assert site.file("/api.json") is None
    assert "GET /walrus/a is marked `x-excluded`" in [p.message for p in check(files).withheld]
    assert len(load(files, drafts=True).pages) == 6


def test_only_a_document_that_a_published_page_names_gives_pages(load):
    document = api({"/a": {"get": {}}})
    files = {
        "index.md": '[A](a.json) [B](data.json) <redoc spec-url="c.json"/> <!-- [D](d.json) -->',
        "draft.md": "---\ndraft: true\n---\n[E](e.json)",
        "data.json": "[1]",
        **dict.fromkeys(("a.json", "c.json", "d.json", "e.json"), document),
    }
    site = load(files)
    assert routes(site) == ["/", "/a", "/a/get-a", "/c", "/c/get-a"]
    assert (site.file("/a.json"), site.file("/data.json")) == (document.encode(), b"[1]")
    assert routes(load(files, formats="md")) == ["/"]


def test_operations_with_one_name_each_have_a_page(load):
    same = {"get": {"operationId": "index", "summary": "*a*\0"}}
    site = load({"a.json": api({"/a": same, "/b": same})}, formats="openapi")
    assert routes(site) == ["/a", "/a/index", "/a/index_2"]
    assert site.find("/a/index_2").title == "*a*"


def test_a_description_may_be_a_file_and_a_misplaced_parameter_is_kept(load):
    parameters = [{"name": "a", "in": "Query"}, {"name": "b", "in": "querry"}]
    operation = {"description": {"$ref": "about.txt"}, "parameters": parameters}
    files = {"a.json": api({"/a": {"get": operation}}), "about.txt": "Note: it is: hot"}
    assert load(files, formats="openapi").find("/a/get-a").text.split("\n\n")[2:] == [
        "Note: it is: hot",
        *("## Query parameters", "- `a` (any)", "## Other parameters", "- `b` (any)\n"),
    ]


def test_a_document_may_be_larger_than_a_page(load):
    files = {"a.json": api({"/a": {"get": {"description": "Hot. " * 500}}})}
    assert len(load(files, formats="openapi", max_file_bytes=1000).pages) == 2


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", "{}", "it is no OpenAPI document"),
        ("a.yaml", "openapi: 3.0.0\npaths: [", "line 3, column 1: this is neither JSON nor YAML"),
        ("a.yaml", "openapi: 3.0.0\na:\n" + "- " * 100_000, "it is nested too deeply"),
        ("a.csv", "", "no file of a format that is read"),
    ],
    ids=["other", "broken", "deep", "suffix"],
)
def test_a_single_file_that_cannot_be_served_says_why(options_for, name, text, cause):
    options = options_for({name: text})
    with pytest.raises(SetupError, match=cause):
        check_docs(DocsSettings(docs=options.docs / name, cache_dir=options.cache_dir))


def mintlify(*groups):
    return json.dumps({"navigation": {"groups": list(groups)}})


def test_mintlify_fills_in_pages_from_one_parse(load, monkeypatch):
    parses, parse = [], description.parse_data
    monkeypatch.setattr(description, "parse_data", lambda text: parses.append(1) or parse(text))
    files = {
        "docs.json": mintlify({"group": "API", "pages": ["named", "bare", "firing"]}),
        "openapi.yaml": KILN,
        "named.mdx": '---\ntitle: Mine\nopenapi: "/openapi.yaml PUT /firings/{id}"\n---\nFirst.',
        "bare.mdx": "---\nopenapi: put /firings/{id}\n---\n",
        "firing.mdx": "---\nopenapi-schema: Firing\n---\n",
    }
    bare, firing, named = load(files).pages
    body = REPLACE.partition("\n\n")[2]
    assert (bare.title, bare.text) == ("Replace a firing", body)
    assert (named.title, named.text) == ("Mine", f"First.\n\n{body}")
    assert "- `started` (string, read-only)" in firing.text
    assert len(parses) == 1


def test_mintlify_publishes_a_whole_document_or_the_operations_that_it_lists(load):
    document = api({"/a": {"get": {}}, "/b": {"get": {}}})
    groups = (
        {"group": "All", "openapi": {"source": "/all.json"}},
        {"group": "Some", "openapi": "some.json", "pages": ["GET /b"]},
    )
    files = dict.fromkeys(("all.json", "some.json", "none.json"), document)
    site = load({"docs.json": mintlify(*groups), **files})
    assert routes(site) == ["/all", "/all/get-a", "/all/get-b", "/some", "/some/get-b"]


def test_a_page_that_names_a_missing_operation_is_reported(check):
    files = {"a.json": api({}), "a.mdx": "---\ntitle: A\nopenapi: a.json GET /gone\n---\n"}
    assert list(map(str, check(files).broken_links)) == [
        "a.mdx:1: broken include: a.json GET /gone"
    ]
