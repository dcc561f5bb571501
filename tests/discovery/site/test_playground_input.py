"""What is typed into the playground is what the handler gets, and what it returns is shown."""

from decimal import Decimal
from typing import Annotated, Any, Literal

import pytest
from playwright.sync_api import expect
from pydantic import BaseModel, Field

from fanlight.capabilities import capability
from fanlight.capabilities.definition.contracts import Contract
from fanlight.gateway import Gateway, Settings
from fanlight.gateway.interest.form import Consent
from fanlight.protocols.upstreams.schemas import JsonInput, JsonOutput
from support.browser import assert_accessible, visiting
from support.servers import serve_app

BIG = 1234567890123456789
received = []


class Line(BaseModel):
    sku: int
    price: Annotated[Decimal, Field(le=1000)]


class Card(BaseModel):
    kind: Literal["card"] = "card"
    number: str


class Cash(BaseModel):
    kind: Literal["cash"] = "cash"
    amount: Decimal


class Part(BaseModel):
    name: str
    inside: "Part | None" = None


@capability()
def numbers(
    count: int,
    price: Decimal,
    plan: Literal[1234567890123456789, "1", 1] = 1,
    lines: list[Line] | None = None,
    extra: Any = None,
    ratio: float = 1,
) -> Any:
    """Take numbers."""
    received.append((count, str(price), plan, [(n.sku, str(n.price)) for n in lines or ()], extra))
    return {"10": count, "2": [1.0, extra], "price": price}


@capability()
def texts(note: str = "none", owner: str | None = "me", ref: int | str = 0) -> None:
    """Take text."""
    received.append((note, owner, ref))


@capability()
def models(
    consent: Consent,
    payment: Annotated[Card | Cash, Field(discriminator="kind")] | None = None,
    part: Part | None = None,
    sizes: list[int] | None = None,
    rates: dict[str, Decimal] | None = None,
) -> None:
    """Take models."""
    received.append((consent, payment, part, sizes, rates))


PET = {
    "$defs": {
        "Named": {"properties": {"name": {"type": "string", "description": "<b>Its</b> name"}}}
    },
    "allOf": [{"$ref": "#/$defs/Named"}, {"required": ["name"]}],
    "oneOf": [
        {"title": "Cat", "properties": {"lives": {"type": "integer"}}, "required": ["lives"]},
        {
            "title": "Dog",
            "properties": {"__proto__": {"type": "boolean"}},
            "required": ["__proto__"],
        },
    ],
}
adopt = Contract(
    name="adopt", description="", input=JsonInput(PET), output=JsonOutput({}, is_advisory=True)
).implement(lambda arguments: received.append(arguments))


@pytest.fixture(scope="module")
def page(browser):
    settings = Settings(no_code_mode=True, no_rate_limits=True)
    gateway = Gateway(capabilities=[numbers, texts, models, adopt], settings=settings)
    with serve_app(gateway) as url, visiting(browser, url, "/-/playground") as page:
        yield page


def open_form(page, name):
    page.goto(f"/-/playground#try-{name}")
    page.reload()
    return page.locator(f"#try-{name}")


def fill(form, **texts):
    for name, text in texts.items():
        form.get_by_label(name, exact=True).fill(str(text))


def field(form, name):
    return form.locator(f'.field:has(> .field-heading > label :text-is("{name}"))')


def send_as(form, name, way):
    field(form, name).get_by_label("Send as").first.select_option(way)


def submit(form, status="Done"):
    """What the handler got, if it was called."""
    received.clear()
    form.get_by_role("button", name="Call").click()
    expect(form.locator(".status")).to_contain_text(status)
    return received[0] if received else None


def test_numbers_stay_exact_both_ways_at_any_depth(page):
    form = open_form(page, "numbers")
    lines = f'[{{"sku": {BIG}, "price": 0.10000000000000000010}}]'
    fill(form, count=BIG, price="19.90", lines=lines, extra=f'{{"id": -{BIG}}}')
    form.get_by_label("plan").select_option(label=str(BIG))
    assert submit(form) == (BIG, "19.90", BIG, [(BIG, "0.10000000000000000010")], {"id": -BIG})
    shown = "".join(form.locator(".outcome code").inner_text().split())
    assert shown == f'{{"10":{BIG},"2":[1.0,{{"id":-{BIG}}}],"price":"19.90"}}'
    choices = form.get_by_label("plan").locator("option")
    expect(choices).to_have_text(["Default: 1", str(BIG), '"1"', "1"])

    fill(form, ratio=BIG)
    expect(field(form, "ratio")).to_contain_text(f"{BIG} becomes 1234567890123456800")


def test_a_mistake_is_named_at_its_field_and_nothing_is_sent(page):
    form = open_form(page, "numbers")
    for typed, fault in [
        ({"price": 1}, "count: This is required."),
        ({"count": "1.0000000000000000001"}, "count: Enter a whole number in digits."),
        ({"count": "+007", "price": "1,5"}, "price: Enter a number."),
        ({"price": ".5", "extra": '{"a": 1, "a": 2}'}, 'The key "a" is there twice'),
        ({"extra": "abc"}, "extra: Enter JSON"),
    ]:
        fill(form, **typed)
        assert submit(form, fault) is None
    expect(form.get_by_label("extra")).to_be_focused()
    assert_accessible(page)
    fill(form, extra="")
    assert submit(form) == (7, "0.5", 1, [], None)


def test_line_breaks_the_empty_string_null_and_either_side_of_a_union(page):
    form = open_form(page, "texts")
    assert submit(form) == ("none", "me", 0)
    fill(form, note=" one\n\ntwo\n", ref="abc")
    assert submit(form) == (" one\n\ntwo\n", "me", "abc")

    send_as(form, "note", "empty string")
    send_as(form, "owner", "null")
    fill(form, ref=BIG)
    expect(field(form, "ref")).to_contain_text("Read as integer.")
    assert submit(form) == ("", None, BIG)
    send_as(form, "ref", "string")
    send_as(form, "note", "string")
    assert submit(form) == (" one\n\ntwo\n", None, str(BIG))


def test_nested_models_unions_arrays_and_maps_have_fields(page):
    form = open_form(page, "models")
    contact = form.get_by_label("contact")
    expect(contact).to_have_accessible_description(
        "The person agrees to be contacted at this address."
    )
    assert submit(form, "consent.contact: This is required.") is None
    contact.select_option("true")
    assert submit(form) == (Consent(contact=True), None, None, None, None)

    send_as(form, "payment", "Cash")
    fill(form, amount="2.50", name="outer")
    form.get_by_role("button", name="Fill in").click()
    fill(field(form, "inside").first, name="inner")
    for place, size in enumerate([1, 2, BIG], 1):
        form.get_by_role("button", name="Add an item").click()
        form.get_by_label(f"Item {place}").fill(str(size))
    form.get_by_role("button", name="Remove").first.click()
    form.get_by_role("button", name="Add an entry").click()
    fill(form, **{"Key": "vat", "Entry 1": "0.20"})
    part = Part(name="outer", inside=Part(name="inner"))
    rest = Cash(amount="2.50"), part, [2, BIG], {"vat": Decimal("0.20")}
    expected = repr((Consent(contact=True), *rest))
    assert repr(submit(form)) == expected
    assert_accessible(page)

    form.get_by_label("Send as").first.select_option("JSON")
    whole = form.get_by_label("Arguments")
    whole.fill(whole.input_value().replace('"2.50"', "2.50"))
    assert repr(submit(form)) == expected


def test_an_upstream_s_references_and_combinations_become_fields(page):
    form = open_form(page, "adopt")
    form.get_by_label("Send as").select_option("Dog")
    expect(form.get_by_label("name")).to_have_accessible_description("<b>Its</b> name")
    fill(form, name="Rex")
    form.get_by_label("__proto__").select_option("false")
    assert submit(form) == {"name": "Rex", "__proto__": False}
