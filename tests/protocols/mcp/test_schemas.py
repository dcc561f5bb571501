import pytest
from jsonschema import validate
from pydantic import TypeAdapter

from fanlight.protocols.mcp.schemas import input_schema, output_schema

from .shop import Box, Item, Order

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def test_alternatives_at_the_root_merge_and_require_only_what_all_require():
    by_name = {"properties": {"key": TEXT, "name": TEXT}, "required": ["key", "name"]}
    by_rank = {"properties": {"key": NUMBER, "rank": NUMBER}, "required": ["key", "rank"]}
    assert input_schema({"oneOf": [by_name, by_rank]}) == {
        "type": "object",
        "properties": {"key": {"anyOf": [TEXT, NUMBER]}, "name": TEXT, "rank": NUMBER},
        "required": ["key"],
    }


def test_all_of_at_the_root_requires_everything():
    base = {"$id": "base", "properties": {"a": TEXT}, "required": ["a"]}
    more = {"properties": {"b": NUMBER}, "required": ["b"]}
    assert input_schema({"allOf": [{"$ref": "#/$defs/base"}, more], "$defs": {"base": base}}) == {
        "type": "object",
        "properties": {"a": TEXT, "b": NUMBER},
        "required": ["a", "b"],
    }


@pytest.mark.parametrize("schema", [{}, {"properties": [], "required": True}, {"anyOf": None}])
def test_an_empty_or_malformed_schema_is_an_object_with_no_properties(schema):
    assert input_schema(schema) == {"type": "object", "properties": {}}


def test_arrays_have_items_and_properties_are_objects():
    pair = {"type": "array", "prefixItems": [TEXT, NUMBER]}
    listed = input_schema({"properties": {"pair": pair, "extra": True}})
    assert listed["properties"] == {"pair": pair | {"items": {}}, "extra": {}}


def test_a_property_named_like_a_keyword_is_kept():
    properties = {"oneOf": TEXT, "$id": TEXT, "format": TEXT}
    assert output_schema({"type": "object", "properties": properties})["properties"] == properties


@pytest.mark.parametrize(
    ("kind", "value", "wrapped"),
    [
        (Box, Box(holds=[Box(holds=[Box(holds=[Item(name="tea")])]), Item(name="cup")]), False),
        (Item | Box, Box(holds=[]), False),
        (Item | dict[str, int], {"name": 1}, False),
        (dict[str, int], {"a": 1}, False),
        (Item | None, Item(name="tea"), True),
        (Item | None, None, True),
        (list[Box], [Box(holds=[Box(holds=[])])], True),
        (tuple[int, str], (1, "a"), True),
    ],
)
def test_an_output_fits_its_listed_schema(kind, value, wrapped):
    adapter = TypeAdapter(kind)
    schema = output_schema(adapter.json_schema(mode="serialization"))
    data = adapter.dump_python(value, mode="json")
    assert (schema["type"], schema.get("required") == ["result"]) == ("object", wrapped)
    validate({"result": data} if wrapped else data, schema)


def test_an_output_does_not_promise_a_time_zone():
    assert "format" not in output_schema(Order.model_json_schema())["properties"]["placed"]
    assert input_schema(Order.model_json_schema())["properties"]["placed"]["format"] == "date-time"
