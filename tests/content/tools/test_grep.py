import re

import pytest

from fanlight.capabilities import InvalidInput, capability
from fanlight.content.search import grep as engine
from fanlight.content.tools import grep as tool
from fanlight.gateway import Gateway, Settings

pytestmark = pytest.mark.usefixtures("retriever")

FILES = {
    "a.md": "---\ntitle: Front valve\n---\n# Ä\n\nÖl the Valve.\n\n## Care\n\n"
    "one\nshut valve, valve\nthree",
    "b/c.md": "# C\n\nvalve <!-- secret valve -->\n\n" + "x" * 5000 + " valve " + "y" * 5000,
    "draft.md": "---\ndraft: true\n---\nvalve",
    "unlisted.md": "---\nunlisted: true\n---\nvalve",
    "empty.md": "",
}


@pytest.fixture
def site(load):
    return load(FILES)


def places(site, pattern, **more):
    """Follow the cursor to its end."""
    found, cursor = [], None
    for _ in range(2000):
        part = site.call("grep", pattern=pattern, cursor=cursor, **more)
        found += [(match["routePath"], match["line"]) for match in part["matches"]]
        if not (cursor := part["nextCursor"]):
            return found
    pytest.fail("The cursor never ended.")


def test_a_match_has_its_line_its_section_and_the_lines_around_it(site):
    [match] = site.call("grep", pattern=r"^shut \w+", context=2)["matches"]
    assert (match["id"], match["text"]) == ("docs://a", "shut valve, valve")
    assert (match["before"], match["after"]) == (["", "one"], ["three"])
    assert match["section"] == {"heading": "Care", "anchor": "care"}
    assert site.call("read", id="a")["text"].split("\n")[match["line"] - 1] == match["text"]


def test_only_listed_and_published_text_is_searched(site):
    assert places(site, "valve") == [("/a", 8), ("/b/c", 3), ("/b/c", 5)]
    assert places(site, "öL the valve", ignoreCase=True) == [("/a", 3)]
    assert places(site, "valve", prefix="/b") == [("/b/c", 3), ("/b/c", 5)]
    assert places(site, r"secret|Front|three\s+#|one\nshut") == []


def test_a_long_line_is_cut_around_its_match(site):
    [match] = site.call("grep", pattern="x valve")["matches"]
    assert re.fullmatch("…x{101} valve y{192}…", match["text"])


@pytest.mark.parametrize(("seconds", "step"), [(1, 1 << 20), (1, 7), (0, 7), (0, 300)])
def test_the_cursor_gives_each_line_once_however_the_work_is_cut(load, monkeypatch, seconds, step):
    site = load({f"{n}.md": "".join(f"é{k * n % 7}\n\n" for k in range(n)) for n in range(9)})
    monkeypatch.setattr(tool, "SECONDS", seconds)
    monkeypatch.setattr(engine, "_MOST_STEP_BYTES", step)
    for pattern in "[35]$", "^$|0":
        wanted = [
            (page.route_path, number)
            for page in site.pages
            for number, line in enumerate(page.text.splitlines(), 1)
            if re.search(pattern, line)
        ]
        assert places(site, pattern, limit=3) == wanted


def test_a_reply_is_bounded_whatever_its_limit(load):
    site = load({"a.md": ("word " * 59 + "\n") * 500})
    part = site.call("grep", pattern="word", limit=200, context=10)
    assert (len(str(part)) < 50_000, bool(part["nextCursor"])) == (True, True)


def test_a_pattern_that_would_backtrack_for_ever_ends(load):
    assert places(load({"a.md": "a" * 100_000 + "!"}), "^(a+)+$") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"pattern": "fire("}, "missing \\): fire\\("),
        ({"pattern": "a(?=b)"}, "Lookaround"),
        ({"pattern": r"\Aa"}, "write \\^ and"),
        ({"pattern": ".{999}"}, "too large"),
        ({"pattern": "a", "cursor": "0.L2E"}, "not a nextCursor"),
    ],
)
def test_bad_input_is_refused_with_its_cause(site, arguments, cause):
    with pytest.raises(InvalidInput, match=cause):
        site.call("grep", **arguments)


async def test_a_capability_of_the_operators_keeps_the_name(options_for):
    @capability(read_only=True)
    def grep(word: str) -> str:
        """Look in the logs."""
        return word

    docs, settings = options_for(FILES).docs, Settings(no_watch=True)
    async with Gateway(content=docs, capabilities=[grep], settings=settings) as gateway:
        assert await gateway.call("grep", {"word": "mine"}) == "mine"
