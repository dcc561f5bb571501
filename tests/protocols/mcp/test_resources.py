import pytest

from fanlight.gateway import Gateway, Settings
from support.paths import write_files

from . import shop
from .wire import MODERN, talk_to


def read(wire, uri, **options):
    [contents] = wire.result("resources/read", {"uri": uri}, **options)["contents"]
    return contents


def test_pages_are_listed_in_parts_and_each_uri_can_be_read(wire):
    first = wire.result("resources/list")
    rest = wire.result("resources/list", {"cursor": first["nextCursor"]})
    listed = {r["uri"]: r for r in first["resources"] + rest["resources"]}
    assert (len(first["resources"]), "nextCursor" in rest) == (100, False)
    assert len(listed) == sum(name.endswith(".md") for name in shop.DOCS)
    assert listed["shop://guides/returns"] == {
        "uri": "shop://guides/returns",
        "name": "guides/returns",
        "title": "Returns",
        "description": "Send a parcel back within thirty days.",
        "mimeType": "text/markdown",
    }
    for uri, file in {
        "shop://": "index",
        "shop://guides/caf%C3%A9%20menu": "guides/café menu",
    }.items():
        assert read(wire, listed[uri]["uri"])["text"] == shop.DOCS[f"{file}.md"]


@pytest.mark.parametrize("kind", ["tools", "prompts", "resources", "resources/templates"])
def test_a_made_up_cursor_is_invalid(wire, kind):
    assert wire.error(f"{kind}/list", {"cursor": "made-up"})["code"] == -32602


def test_a_long_page_is_read_whole(wire, version):
    contents = read(wire, "shop://terms", version=version)
    assert contents == {"uri": "shop://terms", "mimeType": "text/markdown", "text": shop.LONG}


def test_the_template_spans_slashes(wire):
    [template] = wire.result("resources/templates/list")["resourceTemplates"]
    assert template["uriTemplate"] == "shop://{+path}"


def test_a_missing_page_has_its_revisions_code_and_suggestions(wire, version):
    error = wire.error("resources/read", {"uri": "shop://guides/return"}, version=version)
    assert error["code"] == (-32602 if version == MODERN else -32002)
    assert error["data"]["_tag"] == "ResourceNotFound"
    assert error["data"]["uri"] == "shop://guides/return"
    assert error["data"]["suggestions"][0] == "shop://guides/returns"


@pytest.mark.parametrize("uri", ["shop://img/logo.png", "shop://img/logo"])
def test_an_image_that_a_page_shows_is_a_blob(wire, uri):
    assert read(wire, uri) == {"uri": uri, "mimeType": "image/png", "blob": shop.PNG_TEXT}


def test_a_text_file_that_a_page_links_to_is_text(wire):
    assert read(wire, "shop://prices.csv")["text"] == "tea,3\n"


@pytest.mark.parametrize(
    "uri", ["shop://unlinked.txt", "shop://../prices.csv", "file:///prices.csv"]
)
def test_no_other_file_is_a_resource(wire, uri):
    assert wire.error("resources/read", {"uri": uri})["data"]["_tag"] == "ResourceNotFound"


def test_a_file_that_is_too_large_or_has_gone_is_refused(tmp_path):
    files = {"index.md": "[a](big.bin) [b](gone.bin)", "big.bin": bytes(101), "gone.bin": bytes(1)}
    with talk_to(shop.build(write_files(tmp_path, files), max_file_bytes=100)) as wire:
        (tmp_path / "gone.bin").unlink()
        errors = [wire.error("resources/read", {"uri": f"shop://{n}.bin"}) for n in ("big", "gone")]
    assert [error["data"]["_tag"] for error in errors] == ["TooLarge", "ResourceNotFound"]


def test_a_name_with_an_underscore_gives_valid_uris_and_its_ids_still_work(tmp_path):
    docs = write_files(tmp_path, {"a.md": "# A"})
    with talk_to(Gateway("my_shop", content=docs, settings=Settings(no_code_mode=True))) as wire:
        assert [r["uri"] for r in wire.result("resources/list")["resources"]] == ["my-shop://a"]
        assert [read(wire, uri)["text"] for uri in ("my-shop://a", "my_shop://a")] == ["# A"] * 2
