import pickle
import subprocess
import sys
from dataclasses import dataclass, field
from enum import Enum
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from fanlight.capabilities import DefinitionError, Failure, capability, contract, inject
from fanlight.capabilities.schemas import inline
from fanlight.gateway import Gateway


class Database:
    pass


class Tree(BaseModel):
    label: str
    children: list["Tree"] = []


class Colour(Enum):
    RED = "red"


@dataclass
class Point:
    x: int
    y: int = 0


def untyped(a) -> int: ...
def no_return(a: int): ...
def variadic(*values: int) -> int: ...
def opaque(database: Database) -> int: ...
def unresolved(a: "Missing") -> int: ...  # noqa: F821
def method(self) -> int: ...
def fine(a: int) -> int: ...
def yields(a: int) -> int:
    yield a


@pytest.mark.parametrize(
    ("function", "options", "advice"),
    [
        (untyped, {}, "`a` has no type. Add one"),
        (no_return, {}, "has no return type. Add one"),
        (variadic, {}, "`values` cannot be variadic positional"),
        (opaque, {}, r"no JSON form.*inject\(\)"),
        (unresolved, {}, "cannot resolve a type hint"),
        (yields, {}, "Return a list instead"),
        (fine, {"name": "a.b"}, "cannot name a capability"),
        (fine, {"readonly": True}, "unknown option 'readonly'"),
        (fine, {"limit": "often"}, "Write it as '5/minute'"),
        (fine, {"approval": "Use {b}?"}, r"uses \{b\}, which is not one of its parameters \(a\)"),
        (fine, {"approval": "Use {a?"}, "lone brace"),
        (fine, {"limit": 5}, "Write it as '5/minute'"),
        (fine, {"timeout": 0}, "seconds above zero"),
        (method, {}, r"register `capability\(instance.method\)`"),
        (fine, {"raises": [ValueError]}, "list of Failure subclasses"),
        (fine, {"read_only": True, "destructive": True}, "both read_only and destructive"),
    ],
)
def test_a_mistake_fails_at_definition_and_names_the_fix(function, options, advice):
    with pytest.raises(DefinitionError, match=advice):
        capability(**options)(function)


def test_a_handler_must_take_its_contracts_arguments():
    def other(b: int) -> int: ...

    with pytest.raises(
        DefinitionError, match=r"other takes \(b\), but the contract fine has \(a\)"
    ):
        contract(fine).implement(other)


@capability
def needy(*, database: Database = inject()) -> int: ...


@pytest.mark.parametrize(
    ("capabilities", "advice"),
    [
        ([capability(fine), capability(fine)], "Two capabilities are named 'fine'"),
        ([capability(name="execute")(fine)], "Two capabilities are named 'execute'"),
        ([contract(fine)], "contract with no handler"),
        ([fine], "Decorate it with @capability"),
        ([needy], r"Pass Gateway\(services=\{Database: factory\}\)"),
    ],
)
def test_a_gateway_refuses_what_cannot_run(capabilities, advice):
    with pytest.raises(DefinitionError, match=advice):
        Gateway(capabilities=capabilities)


def test_the_schema_keeps_names_and_takes_descriptions_from_the_docstring():
    @capability
    def find(
        user_id: int,
        schema: str = "x",
        start: Annotated[int, Field(alias="from", ge=0)] = 0,
        *,
        database: Database = inject(),
    ) -> None:
        """Find a user.

        It looks everywhere.

        Args:
            user_id: Whom to find,
                by number.
        """

    assert find.contract.description == "Find a user.\n\nIt looks everywhere."
    assert find.contract.input.schema == {
        "type": "object",
        "additionalProperties": False,
        "required": ["user_id"],
        "properties": {
            "user_id": {"type": "integer", "description": "Whom to find, by number."},
            "schema": {"type": "string", "default": "x"},
            "from": {"type": "integer", "minimum": 0, "default": 0},
        },
    }


async def test_models_dataclasses_enums_unions_and_recursive_types_arrive_as_themselves():
    seen = []

    @capability
    def echo(
        tree: Tree, point: Point, colour: Colour, either: int | list[str]
    ) -> list[Tree | Point]:
        seen.extend([tree, point, colour, either])
        return [tree, point]

    tree = {"label": "a", "children": [{"label": "b", "children": []}]}
    async with Gateway(capabilities=[echo]) as gateway:
        arguments = {"tree": tree, "point": {"x": 1}, "colour": "red", "either": ["z"]}
        assert await gateway.call("echo", arguments) == [tree, {"x": 1, "y": 0}]
    assert seen == [Tree(label="a", children=[Tree(label="b")]), Point(1), Colour.RED, ["z"]]


def test_inlining_cuts_a_recursive_type_and_spares_a_property_named_ref():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}, "$ref": {}}}
    assert inline({"$ref": "#/$defs/Node", "$defs": {"Node": node}}) == {
        "type": "object",
        "properties": {"next": {"type": "object"}, "$ref": {}},
    }


def test_inlining_stays_small_when_definitions_double_at_each_level():
    levels = {f"L{n}": {"anyOf": [{"$ref": f"#/$defs/L{n + 1}"}] * 2} for n in range(40)}
    assert len(str(inline({"$ref": "#/$defs/L0", "$defs": levels}))) < 50_000


def test_inlining_a_long_chain_of_types_keeps_the_properties_after_it():
    chain = {f"L{n}": {"properties": {"next": {"$ref": f"#/$defs/L{n + 1}"}}} for n in range(900)}
    properties = {"first": {"$ref": "#/$defs/L0"}, "last": {"$ref": "#/$defs/Size"}}
    plain = inline({"properties": properties, "$defs": chain | {"Size": {"enum": ["S", "M"]}}})
    assert plain["properties"]["last"] == {"enum": ["S", "M"]}


class Gone(Failure, status=410):
    """It is gone.

    This paragraph is for maintainers.
    """

    last_seen: Annotated[Point, Field(alias="lastSeen")]
    status: str = "deleted"


def test_a_failure_survives_the_wire():
    data = Gone(last_seen=Point(1)).to_json()
    assert data == {
        "_tag": "Gone",
        "message": "It is gone.",
        "lastSeen": {"x": 1, "y": 0},
        "status": "deleted",
    }
    assert (Gone.from_json(data).last_seen, Gone.http_status) == (Point(1), 410)
    assert str(Gone("Try B.", last_seen=Point(1))) == "Try B."


def test_a_failure_can_come_from_another_process():
    gone = Gone("Try B.", last_seen=Point(1))
    copy = pickle.loads(pickle.dumps(gone))
    assert (str(copy), copy.last_seen, copy.to_json()) == ("Try B.", Point(1), gone.to_json())


def test_a_failure_inherits_fields_and_holds_a_model_whose_json_cannot_be_read_back():
    class User(BaseModel):
        user_id: int = Field(serialization_alias="userId")
        password: str = Field(exclude=True)

    class Banned(Gone):
        user: User
        reasons: list[str] = field(default_factory=list)

    banned = Banned(last_seen=Point(1), user=User(user_id=3, password="x"))
    own = {"_tag": "Banned", "user": {"userId": 3}, "reasons": []}
    assert banned.to_json() == Gone(last_seen=Point(1)).to_json() | own
    assert (banned.reasons, banned.http_status) == ([], 410)


def test_a_python_call_is_bound_to_the_name_that_the_schema_shows():
    @contract
    def find(user_id: Annotated[int, Field(validation_alias="userId")]) -> None: ...

    assert find.input.bind([3], {}) == {"userId": 3}


def test_a_failure_refuses_a_field_that_it_lacks_or_cannot_have():
    with pytest.raises(TypeError, match="Gone has no field 'seen'"):
        Gone(seen=1)
    with pytest.raises(DefinitionError, match="`args` is taken"):
        type("Bad", (Failure,), {"__annotations__": {"args": int}})


def test_a_capability_is_still_its_function():
    @capability
    def double(n: int) -> int:
        return n * 2

    assert (double(4), double.__name__) == (8, "double")


def test_contracts_and_the_client_load_no_server_code():
    probe = (
        "import sys, fanlight.capabilities, fanlight.protocols.client;"
        "print({'starlette', 'uvicorn', 'mcp', 'a2a', 'redis', 'tantivy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"
