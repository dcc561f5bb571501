import json

import pytest

from fanlight.capabilities import InvalidInput
from fanlight.content.failures import ResourceNotFound

pytestmark = pytest.mark.usefixtures("retriever")

SETUP = "## Set up\n\nFirst 😀.\n\n### Linux\n\n```\none\n\n# two\n```\n\n"
TEXT = f"# Guide\n\nIntro.\n\n{SETUP}## Use\n\nLast.\n"


@pytest.fixture
def read_part(load):
    site = load({"a.md": TEXT, "b.md": f"{TEXT} More."})

    def read(section, cursor, size, page="a"):
        part = site.call("read", id=page, section=section, cursor=cursor, maxChars=size)
        return part["text"], part["nextCursor"]

    return read


async def test_read_gives_the_page_with_its_outline(serve):
    call = await serve({"guide.md": f"---\ndescription: All of it\n---\n\n{TEXT}"})
    page = await call("read", id="guide")
    assert len(page.pop("digest")) == 32
    assert page == {
        "id": "docs://guide",
        "title": "Guide",
        "description": "All of it",
        "routePath": "/guide",
        "sourcePath": "guide.md",
        "url": "/guide",
        "kind": "page",
        "text": TEXT,
        "outline": [
            {"heading": "Guide", "anchor": "guide", "level": 1},
            {"heading": "Set up", "anchor": "set-up", "level": 2},
            {"heading": "Linux", "anchor": "linux", "level": 3},
            {"heading": "Use", "anchor": "use", "level": 2},
        ],
        "nextCursor": None,
    }
    assert (await call("read", id="guide", maxChars=20))["text"] == "# Guide\n\nIntro.\n\n"


async def test_a_long_outline_is_cut_to_fit_and_follows_the_text(serve):
    call = await serve({"a.md": "".join(f"## Part {n}\n\n" for n in range(2000))})
    page = await call("read", id="a", maxChars=5000)
    assert len(json.dumps(page, separators=",:")) < 12_000
    assert (page["outline"][0]["anchor"], page["outlineTotal"]) == ("part-0", 2000)
    rest = await call("read", id="a", maxChars=5000, cursor=page["nextCursor"])
    assert rest["text"].startswith(f"## {rest['outline'][0]['heading']}\n")
    assert len((await call("read", id="a", maxChars=200_000))["outline"]) == 2000


@pytest.mark.parametrize("name", ["set-up", "#set-up", "Set up", "## SET UP"])
def test_a_section_includes_those_below_it(read_part, name):
    assert read_part(name, None, 1000) == (SETUP, None)


def test_an_unknown_section_suggests_anchors(read_part):
    with pytest.raises(ResourceNotFound) as raised:
        read_part("linx", None, 1000)
    assert raised.value.suggestions[0] == "linux"


def test_a_wrong_page_among_many_suggests_the_one_spelled_alike(load):
    site = load({**{f"a{n}.md": "" for n in range(510)}, "zookeeper.md": "# Other"})
    with pytest.raises(ResourceNotFound) as raised:
        site.find("zokeepr")
    assert raised.value.suggestions == ["docs://zookeeper"]


@pytest.mark.parametrize(("section", "whole"), [(None, TEXT), ("set-up", SETUP)])
def test_following_the_cursor_gives_the_text_exactly_once(read_part, section, whole):
    for size in range(1, len(TEXT) + 2):
        text, cursor = read_part(section, None, size)
        parts = [text]
        while cursor:
            text, cursor = read_part(None, cursor, size)
            parts.append(text)
        assert "".join(parts) == whole
        assert all(0 < len(part) <= size for part in parts)


def test_a_stale_or_made_up_cursor_is_refused(read_part):
    _, cursor = read_part(None, None, 10)
    with pytest.raises(InvalidInput, match="The page has changed"):
        read_part(None, cursor, 10, page="b")
    with pytest.raises(InvalidInput, match="not a nextCursor"):
        read_part(None, "10", 10)


async def test_list_pages_goes_through_a_prefix_in_parts(serve):
    call = await serve(dict.fromkeys(["a/index.md", "a/é.md", "a/b.md", "a-z.md"], ""))
    first = await call("listPages", prefix="/a", limit=2)
    rest = await call("listPages", prefix="/a", limit=2, cursor=first["nextCursor"])
    assert [page["routePath"] for page in first["pages"] + rest["pages"]] == ["/a", "/a/b", "/a/é"]
    assert (rest["total"], rest["nextCursor"]) == (3, None)
    with pytest.raises(InvalidInput, match="not a nextCursor"):
        await call("listPages", cursor="é!")
