"""Declarations, stubs, the description of `execute`, and `searchTools`."""

import ast
import itertools
import random
import subprocess
from types import SimpleNamespace

import pytest

from fanlight.capabilities import Caller, Capability, Context, Contract
from fanlight.protocols.codemode.catalogue.descriptions import (
    count_tokens,
    describe_execute,
    typescript_declarations,
)
from fanlight.protocols.codemode.catalogue.toolbox import toolbox_of
from fanlight.protocols.codemode.settings import CodeModeSettings
from support.paths import write_files
from support.programs import npm_command


def tool(name, description="Do it.", takes=None, gives=None, path=()):
    """A capability with any schemas at all, as an upstream brings."""
    contract = Contract(
        name=name,
        description=description,
        input=SimpleNamespace(schema=takes or {"type": "object"}),
        output=SimpleNamespace(schema=gives or {}),
        sandbox=True,
        path=path,
    )
    return Capability(contract, lambda: None)


def holding(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def listed(gateway, *, authenticated=False):
    registry = gateway.runtime.dispatcher.registry
    context = Context(Caller("ann", authenticated), "mcp")
    return registry.visible(context), registry.describe(registry.find("execute", context), context)


TEXT = {"type": "string"}
DOUBLING = {
    f"d{n}": holding(a={"$ref": f"#/$defs/d{n + 1}"}, b={"$ref": f"#/$defs/d{n + 1}"})
    for n in range(40)
}
AWKWARD = [
    tool("new", 'Ends a comment */ and a docstring """ \\', holding(**{"from": TEXT, "a b": TEXT})),
    tool("class", takes=holding(children={"type": "array", "items": {"$ref": "#"}})),
    tool("doubling", gives={"$ref": "#/$defs/d0", "$defs": DOUBLING}),
    tool("nowhere", takes=holding(a={"$ref": "https://schemas.example/a"}, b={"$ref": 3})),
    tool(
        "nonsense", takes={"type": ["object", 7], "properties": {"a": 1, "b": False}, "required": 1}
    ),
    tool("values", takes=holding(a={"enum": ['"\n', -1.5, None, True, [1], float("nan")]})),
    tool("open", takes=holding(a=TEXT) | {"additionalProperties": {"type": "integer"}}),
    tool("merged", takes={"allOf": [holding(a=TEXT), holding(b=TEXT | {"nullable": True})]}),
    tool("either", takes=holding(a=TEXT) | {"oneOf": [holding(b=TEXT), holding(c=TEXT)]}),
    tool(
        "pair",
        takes=holding(a={"type": "array", "prefixItems": [TEXT, {}], "minItems": 2, "maxItems": 2}),
    ),
    tool("a-b"),
    tool("a_b"),
    tool("v1_2fa", path=("v1", "2fa")),
]

PROGRAM = """
async function program() {
  try {
    const order = await tools.get_order({ id: "A1" });
    const again = await tools.depot.getOrder({ id: order.id });
    await Promise.all([tools.whoami(), tools.depot_getOrder({ id: "A2" }), tools.echo_twin()]);
    await tools.new({ from: "x", "a b": "y" });
    await tools.merged({ a: "x", b: null });
    await tools.either({ a: "x", c: "y" });
    await tools.open({ a: "x", more: 1 });
    await Promise.all([tools["a-b"](), tools.a_b(), tools.v1._2fa(), tools.pair({ a: ["x", 1] })]);
    return order.cents + again.cents;
  } catch (error) {
    return (error as ToolError)._tag;
  }
}
"""
MISTAKES = """\
tools.get_order({ id: 1 });
tools.get_order({});
tools.whoami({ extra: 1 });
tools.get_order({ id: "A1" }).then((order) => order.price);
tools.execute({ code: "" });
tools.ledger();
"""


async def test_tsc_accepts_a_right_program_and_rejects_each_mistake(gateway, tmp_path):
    declarations = typescript_declarations([*listed(gateway)[0], *AWKWARD])
    files = {"tools.d.ts": declarations, "good.ts": PROGRAM, "bad.ts": MISTAKES}
    flags = ["--strict", "--noEmit", "--target", "es2020", "--lib", "es2020"]
    checked = subprocess.run(
        [*npm_command("tsc"), *flags, *files],
        cwd=write_files(tmp_path, files),
        capture_output=True,
        text=True,
    )
    places = [line.split(",")[0] for line in checked.stdout.splitlines() if line[0] != " "]
    assert places == [f"bad.ts({line}" for line in range(1, 7)], checked.stdout


WORDS = [
    "type",
    "properties",
    "required",
    "items",
    "prefixItems",
    "enum",
    "const",
    "anyOf",
    "oneOf",
    "allOf",
    "$ref",
    "$defs",
    "nullable",
    "additionalProperties",
    "description",
    "default",
    "object",
    "array",
    "string",
    "#",
    "#/$defs/type",
    "*/",
    "é",
    "\x00",
    "\\",
    "'''",
]


def any_json(rng, depth):
    if depth == 0 or rng.random() < 0.25:
        return rng.choice([*WORDS, None, True, False, -1.5, float("inf")])
    values = [any_json(rng, depth - 1) for _ in range(rng.randrange(6))]
    return values if rng.random() < 0.3 else {rng.choice(WORDS): value for value in values}


def test_any_schema_gives_a_valid_stub():
    rng = random.Random(0)
    for _ in range(500):
        schema = {"properties": any_json(rng, 4), rng.choice(WORDS): any_json(rng, 4)}
        [signature] = toolbox_of([tool("t", " ".join(WORDS), schema, schema)]).signatures
        assert ast.parse(signature.python).body[-1].name == "t"
        assert signature.typescript.endswith(">")


@pytest.mark.parametrize("signature", toolbox_of(AWKWARD).signatures, ids=lambda s: s.path[-1])
def test_an_awkward_schema_gives_a_valid_stub_of_bounded_size(signature):
    assert isinstance(ast.parse(signature.python).body[-1], ast.AsyncFunctionDef)
    assert len(signature.python) + len(signature.typescript) < 100_000


async def test_search_gives_signatures_in_either_language(gateway):
    found = await gateway.call("searchTools", {"query": "tools.get_order", "language": "python"})
    assert found["tools"][0] == {
        "name": "get_order",
        "description": "Fetch one order.",
        "signature": "GetOrderOutput = TypedDict('GetOrderOutput', {'id': str, 'cents': int})\n"
        "async def get_order(*, id: str) -> GetOrderOutput:\n"
        '    """Fetch one order. Throws NoSuchOrder.\n'
        "    Call it as: await tools.get_order(...)\n"
        "    id: Such as A1.\n"
        '    """',
    }


async def test_private_tools_are_shown_to_key_holders_only(gateway):
    assert "ledger(" in listed(gateway, authenticated=True)[1]
    assert "get_order(input: { /** Such as A1. */ id: string })" in listed(gateway)[1]
    assert not any(name in listed(gateway)[1] for name in ("ledger", "close_shop", "execute("))
    for authenticated, names in [(True, ["ledger"]), (False, [])]:
        query = {"query": "sum the accounts"}
        found = await gateway.call("searchTools", query, caller=Caller("ann", authenticated))
        assert [tool["name"] for tool in found["tools"]] == names


@pytest.fixture(scope="module")
def thousand():
    verbs = "get list create update delete archive export audit merge lock"
    areas = "billing shipping support payroll legal sales travel fleet lab press"
    things = "invoice ticket contact report policy asset budget note task file"
    return [
        tool(
            f"{area}_{verb}{thing.title()}",
            f"{verb.title()} a {thing} in the {area} system.",
            holding(id=TEXT),
            holding(id=TEXT, status=TEXT),
            (area, f"{verb}{thing.title()}"),
        )
        for area, verb, thing in itertools.product(areas.split(), verbs.split(), things.split())
    ]


@pytest.mark.parametrize("budget", [500, 2000])
def test_a_thousand_tools_stay_within_the_budget(thousand, budget):
    huge = tool("huge", "召" * 9000, gives={"$ref": "#/$defs/d0", "$defs": DOUBLING})
    text = describe_execute(toolbox_of([huge, *thousand]), CodeModeSettings(), budget)
    assert budget * 0.7 < count_tokens(text) <= budget
    assert len(text) <= budget * 4
    assert "getInvoice(input: { id: string })" in text
    assert "Find them by their job with `searchTools`" in text


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("remove a support ticket", "support_deleteTicket"),
        ("I need to export the travel budgets", "travel_exportBudget"),
        ("archiving payroll policies", "payroll_archivePolicy"),
        ("make a new shiping invoice", "shipping_createInvoice"),
        ("lab.lockFile", "lab_lockFile"),
    ],
)
def test_search_finds_one_tool_in_a_thousand_by_its_job(thousand, query, name):
    assert toolbox_of(thousand).finder.find(query)[0].contract.name == name


@pytest.mark.parametrize(("query", "total"), [("", 1000), ("the", 0), ('zzz:"(', 0)])
def test_search_takes_any_query(thousand, query, total):
    assert len(toolbox_of(thousand).finder.find(query)) == total
