import pytest

from fanlight.capabilities import InvalidInput
from fanlight.content.failures import NoPath, UnknownPage

pytestmark = pytest.mark.usefixtures("retriever")

FILES = {
    "a.md": "[b](b.md) and [b again](b.md#x) and [myself](a.md)",
    "b.md": "",
    "c.md": "![[b]] [d](d.md)",
    "d.md": "[e](e.md)",
    "e.md": "",
    "island.md": "",
}


async def test_backlinks_list_each_linking_page_once(serve):
    call = await serve(FILES)
    found = (await call("backlinks", slug="b"))["backlinks"]
    assert [(link["page"]["id"], link["kind"]) for link in found] == [
        ("docs://a", "link"),
        ("docs://c", "embed"),
    ]
    with pytest.raises(UnknownPage):
        await call("backlinks", slug="nowhere")


async def test_neighbors_follow_links_both_ways_to_a_depth(serve):
    call = await serve(FILES)
    for depth, expected in {1: {"B": 1, "D": 1}, 2: {"B": 1, "D": 1, "A": 2, "E": 2}}.items():
        found = (await call("neighbors", slug="c", depth=depth))["neighbors"]
        assert {near["node"]["title"]: near["distance"] for near in found} == expected


async def test_a_path_is_undirected_and_its_edges_keep_their_direction(serve):
    call = await serve(FILES)
    found = await call("path", **{"from": "a", "to": "c"})
    assert [node["title"] for node in found["nodes"]] == ["A", "B", "C"]
    assert found["edges"] == [
        {"from": "docs://a", "to": "docs://b", "kind": "link"},
        {"from": "docs://c", "to": "docs://b", "kind": "embed"},
    ]
    assert (await call("path", **{"from": "a", "to": "a"}))["edges"] == []
    with pytest.raises(NoPath):
        await call("path", **{"from": "a", "to": "island"})


async def test_mentions_are_whole_words_in_prose_on_pages_that_do_not_link(serve):
    call = await serve(
        {
            "lock.md": "---\naliases: [锁文件, pin list]\n---\n# Lock file\n\nThe lock file.",
            "alias.md": "Keep a **pin list** handy.",
            "slanted.md": "Not my_pin list or pin list_id.\n\nThe _pin list_ matters.",
            "chinese.md": "请提交锁文件。",
            "wrapped.md": "# Wrapped\n\nCommit the LOCK\nfile to [git](https://git.example).",
            "linked.md": "The lock file is [here](lock.md).",
            "code.md": "`lock file`\n\n```\nlock file\n```\n<!-- lock file -->",
            "elsewhere.md": "[Lock file](https://other.example)",
            "longer.md": "Lock files, and unlock file.",
        }
    )
    found = (await call("mentions", slug="lock"))["mentions"]
    assert {mention["page"]["routePath"]: mention["excerpt"] for mention in found} == {
        "/alias": "Keep a pin list handy.",
        "/chinese": "请提交锁文件。",
        "/slanted": "The pin list matters.",
        "/wrapped": "Commit the LOCK file to git.",
    }


async def follow(call, name, **arguments):
    """Each part of a paged list."""
    parts, cursor = [], None
    while cursor or not parts:
        result = await call(name, cursor=cursor, **arguments)
        parts.append(result[name])
        cursor = result["nextCursor"]
    return parts


@pytest.mark.parametrize("name", ["backlinks", "neighbors", "mentions"])
async def test_following_the_cursor_gives_each_page_once(serve, name):
    linking = {f"link{n}.md": "[it](hub.md)" for n in range(4)}
    call = await serve({"hub.md": "", **linking, **{f"name{n}.md": "The hub." for n in range(4)}})
    (whole,) = await follow(call, name, slug="hub")
    assert len(whole) == 4
    assert await follow(call, name, slug="hub", limit=2) == [whole[:2], whole[2:]]
    assert await follow(call, name, slug="hub", limit=3) == [whole[:3], whole[3:]]
    with pytest.raises(InvalidInput, match="not a nextCursor"):
        await call(name, slug="hub", cursor="made up")


async def test_one_call_of_mentions_reads_only_so_many_pages(serve):
    in_code = {f"{n:03}.md": "`hub`" for n in range(500)}
    call = await serve({"hub.md": "", **in_code, "last.md": "İİ: the hub."})
    first, (mention,) = await follow(call, "mentions", slug="hub")
    assert (first, mention["excerpt"]) == ([], "İİ: the hub.")
