"""OpenAPI and Swagger documents as tools."""

import pytest
from fastapi import FastAPI

from protocols.upstreams.kit import contracts, down, failure_of, http_manual, serving

OPENAPI = """\
openapi: 3.0.3
info: {title: Pets, version: 2026-01-01}
servers: [{url: "/{base}", variables: {base: {default: mirror}}}]
security: [{key: []}]
paths:
  /pets/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      summary: Fetch a pet.
      security: []
      parameters:
        - {name: tags, in: query, explode: false, schema: {type: array}}
        - {name: where, in: query, style: deepObject, explode: true, schema: {type: object}}
        - {name: country, in: query, schema: {enum: [no, se]}}
        - {name: theme, in: cookie, schema: {type: string}}
        - {name: seen, in: cookie, schema: {type: integer}}
      responses:
        200: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
    put:
      operationId: put-pet
      parameters: [{name: X-Key, in: header, required: true}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
    delete: {operationId: broken, servers: 7}
  /login:
    post:
      operationId: login
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {type: object}}}}
components:
  securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}
  parameters:
    Id: {name: id, in: path, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}
  schemas:
    Pet:
      type: object
      required: [id, name]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string, nullable: true}
        friends: {type: array, items: {$ref: "#/components/schemas/Pet"}}
"""
SWAGGER = {
    "swagger": "2.0",
    "basePath": "/mirror/v2",
    "securityDefinitions": {"key": {"type": "apiKey", "in": "header", "name": "X-Old"}},
    "paths": {
        "/notes": {
            "post": {
                "operationId": "addNote",
                "security": [{"key": []}],
                "parameters": [
                    {"name": "ids", "in": "query", "type": "array", "items": {"type": "integer"}},
                    {"name": "text", "in": "formData", "type": "string", "required": True},
                ],
            }
        }
    },
}
AUTH = {"auth_type": "api_key", "api_key": "the-pets-key", "var_name": "X-Key"}


@pytest.fixture(scope="module")
async def gateway(api, tmp_path_factory):
    api.documents.update(pets=OPENAPI, old=SWAGGER)
    manuals = (
        http_manual("pets", f"{api.url}/documents/pets", auth_tools=AUTH),
        http_manual("old", f"{api.url}/documents/old"),
    )
    variables = {"old_API_KEY_0": "the-old-key"}
    async with serving(tmp_path_factory.mktemp("api"), *manuals, variables=variables) as gateway:
        yield gateway


async def test_every_sound_operation_is_a_tool_with_or_without_an_id(gateway):
    found = contracts(gateway)
    assert list(found) == ["pets_get_pets_id", "pets_put_pet", "pets_login", "old_addNote"]
    assert [contract.read_only for contract in found.values()] == [True, False, False, False]
    assert found["pets_get_pets_id"].description == "Fetch a pet."
    assert found["pets_get_pets_id"].output.schema["required"] == ["id", "name"]


async def test_parameters_are_written_in_their_style(gateway):
    arguments = {"id": 7, "tags": ["a", "b"], "where": {"age": 3}, "country": "no", "theme": "a;b"}
    seen = await gateway.call("pets_get_pets_id", arguments | {"seen": 0})
    assert (seen["path"], seen["headers"]["cookie"]) == ("/mirror/pets/7", "theme=a%3Bb; seen=0")
    assert seen["query"] == "tags=a,b&where%5Bage%5D=3&country=no"


async def test_the_key_goes_only_to_operations_that_need_it(gateway, api):
    await gateway.call("pets_get_pets_id", {"id": 1})
    await gateway.call("pets_put_pet", {"id": 1, "body": {"name": None, "friends": [{}]}})
    assert [seen["headers"].get("x-key") for seen in api.requests[-2:]] == [None, "the-pets-key"]


async def test_bad_input_is_refused_field_by_field(gateway):
    failure = await failure_of(gateway, "pets_put_pet", {"id": 0, "body": {"friends": 1}, "x": 1})
    assert {issue["path"]: issue["message"] for issue in failure["issues"]} == {
        "id": "The value is less than or equal to the minimum of 0",
        "body.name": "Field required",
        "body.friends": "The value is not of type 'array'",
        "x": "Unknown argument (the arguments are: id, body)",
    }


async def test_a_form_body_is_sent_as_a_form(gateway):
    seen = await gateway.call("pets_login", {"body": {"user": "a b", "stay": True}})
    assert seen["body"] == "user=a+b&stay=true"


async def test_swagger_2_with_a_key_from_utcps_numbered_variable(gateway, api):
    seen = await gateway.call("old_addNote", {"ids": [1, 2], "body": {"text": "hi"}})
    assert (seen["path"], seen["query"], seen["body"]) == (
        "/mirror/v2/notes",
        "ids=1,2",
        "text=hi",
    )
    assert api.requests[-1]["headers"]["x-old"] == "the-old-key"


async def test_a_file_needs_leave_for_http_and_a_server(api, tmp_path, caplog):
    (tmp_path / "pets.yaml").write_text(OPENAPI)
    manual = {"call_template_type": "file", "file_path": "pets.yaml"}
    allowed = manual | {"allowed_communication_protocols": ["http"]}
    based = {"base_url": f"{api.url}/mirror"}
    manuals = (
        manual | based | {"name": "a"},
        allowed | {"name": "b"},
        allowed | based | {"name": "c"},
    )
    async with serving(tmp_path, *manuals) as gateway:
        assert ({name[0] for name in contracts(gateway)}, down(gateway)) == ({"c"}, ())
        assert (await gateway.call("c_login"))["path"] == "/mirror/login"
    assert "`allowed_communication_protocols` does not list 'http'" in caplog.text
    assert "Give the manual a `base_url`" in caplog.text


async def test_a_docstring_comes_before_a_summary_that_is_a_function_s_name(api, tmp_path):
    def view(page: int = 1):
        """Show the open tickets. The newest is first."""

    app = FastAPI()
    app.get("/a", name="list_tickets")(view)
    app.get("/b", name="listTickets", operation_id="listTickets")(view)
    app.get("/c", name="read_all", operation_id="tickets")(view)
    app.get("/d", summary="The queue")(view)
    app.get("/e", name="ping")(lambda: None)
    api.documents["desk"] = app.openapi()
    async with serving(tmp_path, http_manual("desk", f"{api.url}/documents/desk")) as gateway:
        found = contracts(gateway)
    about = view.__doc__
    assert [each.description for each in found.values()] == [
        about,
        about,
        f"{about}\n\nRead All",
        f"The queue\n\n{about}",
        "Ping",
    ]
