import pytest
from jsonschema import Draft202012Validator

from fanlight.capabilities import InvalidInput
from fanlight.protocols.upstreams.schemas import JsonInput, clean


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"type": "string", "enum": None, "const": None, "items": None}, {"type": "string"}),
        ({"type": "file", "required": True, "minimum": "1", "allOf": []}, {}),
        ({"type": "int", "nullable": True}, {"type": ["integer", "null"]}),
        ({"enum": [1], "nullable": True}, {"anyOf": [{"enum": [1]}, {"type": "null"}]}),
        ({"items": [{"type": "null"}]}, {"prefixItems": [{"type": "null"}]}),
        ({"pattern": r"\p{L}", "multipleOf": 0.01, "maxLength": -1}, {}),
        ({"properties": {"a": "text", "b": False}}, {"properties": {"a": {}, "b": {"not": {}}}}),
        ({"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/a"}}}, {}),
    ],
)
def test_any_dialect_becomes_a_valid_schema(given, expected):
    assert clean(given) == expected
    Draft202012Validator.check_schema(expected)


def test_types_that_all_lead_to_one_another_keep_their_nearest_parts():
    def linked(number):
        targets = {name: (number * 7 + step) % 400 for step, name in enumerate("abcd", 1)}
        links = {name: {"$ref": f"#/$defs/{target}"} for name, target in targets.items()}
        return {"type": "object", "properties": links}

    cleaned = clean(linked(0) | {"$defs": {str(number): linked(number) for number in range(400)}})
    assert list(cleaned["properties"]["d"]["properties"]["d"]["properties"]) == list("abcd")
    assert len(str(cleaned)) < 50_000


def test_a_remote_reference_is_not_fetched(api):
    before, remote = len(api.requests), f"{api.url}/mirror"
    schema = {
        "$schema": remote,
        "properties": {"a": {"$ref": remote}, "b": {"$dynamicRef": remote}},
    }
    assert JsonInput(clean(schema)).parse({"a": 1, "b": 2}) == {"arguments": {"a": 1, "b": 2}}
    assert len(api.requests) == before


@pytest.mark.parametrize(
    "arguments", [[], {"a": float("nan")}, {"a": object()}, {"a": "\ud800"}, {"a": [{}, {}]}]
)
def test_bad_input_is_invalid_input(arguments):
    with pytest.raises(InvalidInput):
        JsonInput({"properties": {"a": {"uniqueItems": True}}}).parse(arguments)
