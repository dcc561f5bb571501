import pytest

TEMPLATE = {"type": "ref/resource", "uri": "shop://{+path}"}
PROMPT = {"type": "ref/prompt", "name": "review"}


def asking(ref, value):
    return {"ref": ref, "argument": {"name": "path" if "uri" in ref else "page", "value": value}}


def complete(wire, ref, value, **options):
    return wire.result("completion/complete", asking(ref, value), **options)["completion"]


def test_routes_that_start_with_the_text_come_before_others_that_hold_it(wire, version):
    values = ["guides/café menu", "guides/returns", "old/guides"]
    completion = complete(wire, TEMPLATE, "Guid", version=version)
    assert completion == {"values": values, "total": 3, "hasMore": False}
    assert complete(wire, TEMPLATE, "t")["values"][0] == "terms"


def test_at_most_a_hundred_values_come(wire):
    completion = complete(wire, TEMPLATE, "stock/")
    assert (len(completion["values"]), completion["total"], completion["hasMore"]) == (
        100,
        120,
        True,
    )


def test_a_prompts_argument_completes_once_it_starts_like_a_page_id(wire):
    assert complete(wire, PROMPT, "ret")["values"] == []
    assert complete(wire, PROMPT, "shop://ret")["values"] == ["shop://guides/returns"]


@pytest.mark.parametrize("ref", [PROMPT | {"name": "revue"}, TEMPLATE | {"uri": "file:///{path}"}])
def test_an_unknown_reference_is_invalid_params(wire, ref):
    assert wire.error("completion/complete", asking(ref, ""))["code"] == -32602
