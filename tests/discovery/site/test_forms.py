from decimal import Decimal
from typing import Annotated, Any, Literal

import pytest
from pydantic import BaseModel, Field

from fanlight.capabilities import capability
from fanlight.capabilities.definition.contracts import Contract
from fanlight.discovery.site.forms import shapes_of
from fanlight.protocols.upstreams.schemas import JsonInput, JsonOutput


class Crew(BaseModel):
    name: str
    mates: list["Crew"]


def summary(shapes, place):
    return [variant.get("choices", variant["kind"]) for variant in shapes[place]["variants"]]


def shapes_for(schema):
    taken, given = JsonInput(schema), JsonOutput({}, is_advisory=True)
    contract = Contract(name="tool", description="", input=taken, output=given)
    return shapes_of(contract.implement(lambda arguments: arguments))


def test_each_kind_of_parameter_gets_a_fitting_shape():
    @capability()
    def sail(
        port: str,
        crew: Crew,
        knots: float | None = None,
        tack: Literal["port", "starboard"] | None = None,
        reefed: bool = False,
        cargo: Any = None,
        toll: Annotated[Decimal, Field(le=100)] = Decimal("1.50"),
    ) -> None:
        """Set sail."""

    shapes = shapes_of(sail)
    fields = [
        (f["name"], summary(shapes, f["shape"]), f["required"], shapes[f["shape"]].get("default"))
        for f in shapes[0]["variants"][0]["fields"]
    ]
    assert fields == [
        ("port", ["string"], True, None),
        ("crew", ["object"], True, None),
        ("knots", ["number", "null"], False, "null"),
        ("tack", [['"port"', '"starboard"', "null"]], False, "null"),
        ("reefed", [["true", "false"]], False, "false"),
        ("cargo", ["any"], False, "null"),
        ("toll", ["decimal"], False, '"1.50"'),
    ]


def test_a_recursive_model_refers_to_itself():
    @capability()
    def muster(crew: Crew) -> None:
        """Call the roll."""

    shapes = shapes_of(muster)
    crew = shapes[0]["variants"][0]["fields"][0]["shape"]
    mates = shapes[crew]["variants"][0]["fields"][1]["shape"]
    assert shapes[mates]["variants"][0]["each"] == crew


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (True, ["any"]),
        ({"type": ["integer", "string", "null"]}, ["integer", "string", "null"]),
        ({"allOf": [{"type": "number"}, {"type": ["integer", "string"]}]}, ["integer"]),
        ({"allOf": [{"enum": [1, 2]}, {"enum": [2, 3]}]}, [["2"]]),
        ({"oneOf": [{"const": 1}, {"anyOf": [{"const": "1"}, False]}]}, [["1", '"1"']]),
        ({"type": "string", "anyOf": [{"minLength": 3}, {"maxLength": 0}]}, ["string"]),
        ({"$ref": "#/properties/it"}, ["any"]),
        ({"$ref": "https://elsewhere.example/schema"}, ["any"]),
        ({"allOf": [{"anyOf": [{"minimum": 1}, {"maximum": 0}]}] * 40}, ["any"]),
    ],
)
def test_a_schema_is_reduced_to_its_alternatives(schema, expected):
    assert summary(shapes_for({"properties": {"it": schema}}), 1) == expected


def test_the_branches_of_a_union_keep_the_shared_fields_and_can_be_told_apart():
    branches = [{"properties": {name: {}}, "required": [name]} for name in ("id", "slug")]
    whole = shapes_for({"properties": {"owner": {}}, "oneOf": branches})[0]
    found = {
        v["label"]: [(f["name"], f["required"]) for f in v["fields"]] for v in whole["variants"]
    }
    assert found == {
        "with id": [("owner", False), ("id", True)],
        "with slug": [("owner", False), ("slug", True)],
    }
