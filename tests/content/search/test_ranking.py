import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fanlight.capabilities import InvalidInput
from fanlight.content.settings import DocsSettings
from support.docs import Served
from support.paths import write_files

pytestmark = pytest.mark.usefixtures("retriever")

FILLER = "Nothing here matters much to anyone at all. " * 12
FILES = {
    "certificates.md": f"# Certificates\n\n## Proxies\n\n{FILLER}Pass **`--system-certs`** "
    f"to [trust](https://hidden.example) the store. {FILLER}",
    "flags.md": "# Flags\n\nUse `--no-sync` here, and set `ignoreDeadLinks`.",
    "sync.md": "# Syncing\n\nSync often. There is no limit, so sync and sync again.",
    "cpp.md": "# Bindings\n\nWritten in C++.",
    "c.md": "# Headers\n\nWritten in C and C only.",
    "cafe.md": "# Menu\n\nUn café, s'il vous plaît. Ｗｉｄｅ. Straße.",
    "zh.md": "# 指南\n\n如何配置代理服务器和证书。",
    "ja.md": "# ガイド\n\nパッケージをインストールします。",
    "faq.md": "# 问答\n\n为什么很慢？我们可以在哪里提问？遅いのはなぜですか？",
    "code.md": '# Sample\n\n```html title="shell.html"\n<Widget onhover>\n```\n\n<!-- unseen -->',
    "guides/deploy.md": "# Deploying\n\nShip it to Netlify.",
    "guidelines.md": "# Rules\n\nNever ship on Friday.",
    **{
        f"spec/{version}/auth.md": f"# Authorization\n\nSend a token. {extra}"
        for version, extra in {"v1.9": "Cookies work.", "v1.10": "", "draft": ""}.items()
    },
}


@pytest.fixture(scope="module")
def docs(tmp_path_factory, retriever):
    with Served(DocsSettings(docs=write_files(tmp_path_factory.mktemp("docs"), FILES))) as site:
        yield site


def routes(docs, query, prefix=""):
    return [m["routePath"] for m in docs.call("search", query=query, prefix=prefix)["matches"]]


@pytest.mark.parametrize(
    ("query", "route"),
    [
        ("how do I trust a certificate?", "/certificates"),
        ("--no-sync", "/flags"),
        ("dead links", "/flags"),
        ("IGNOREDEADLINKS", "/flags"),
        ("C++", "/cpp"),
        ("cafe plait", "/cafe"),
        ("wide strasse", "/cafe"),
        ("代理", "/zh"),
        ("书", "/zh"),
        ("怎么配置证书", "/zh"),
        ("ストール", "/ja"),
        ("なぜですか", "/faq"),
        ("netlfy", "/guides/deploy"),
        ("certifcates", "/certificates"),
        ("netl", "/guides/deploy"),
        ("widget onhover", "/code"),
        ("shell.html", "/code"),
        ("there is no", "/sync"),
    ],
)
def test_the_right_page_comes_first(docs, query, route):
    assert routes(docs, query)[0] == route


@pytest.mark.parametrize("query", ["unseen", "hidden.example", "", "?!*", "服代"])
def test_what_no_reader_sees_finds_nothing(docs, query):
    assert docs.call("search", query=query) == {"matches": [], "total": 0, "weak": True}


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.text() | st.text('"`-+:()[]*^\\ aCé代ß\u0301İﷺ'))
def test_any_text_is_a_valid_query(docs, query):
    assert "/certificates" in routes(docs, f"certificates proxies {query}")


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        ("/guides", {"/guides/deploy"}),
        ("/guide", {"/guides/deploy", "/guidelines"}),
        ("/spec", set()),
        ("/x", set()),
    ],
)
def test_a_prefix_limits_the_search(docs, prefix, expected):
    assert set(routes(docs, "ship", prefix)) == expected


@pytest.mark.parametrize(
    ("query", "prefix", "version"),
    [
        ("token", "", "v1.10"),
        ("token", "/spec/draft", "draft"),
        ("token v1.9", "", "v1.9"),
        ("cookies", "", "v1.9"),
    ],
)
def test_copies_collapse_to_the_newest_that_has_the_answer(docs, query, prefix, version):
    assert routes(docs, query, prefix) == [f"/spec/{version}/auth"]
    assert docs.call("search", query=query, prefix=prefix)["total"] == 1


def test_a_page_that_the_newest_version_dropped_ranks_lower(served, options_for):
    files = dict.fromkeys(["v1/a.md", "v2/a.md", "v3/moved.md"], "# Retry\n\nBack off.")
    assert routes(served(options_for(files)), "back off") == ["/v3/moved", "/v2/a"]


def test_a_page_is_found_by_its_file_name_alone(served, options_for):
    assert routes(served(options_for({"0.md": "# Zero\n\nText."})), "0") == ["/0"]


def test_weak_marks_a_poor_match(docs):
    assert not docs.call("search", query="trust the system store")["weak"]
    poor = docs.call("search", query="ship a crate of oranges across the Atlantic ocean")
    assert (len(poor["matches"]), poor["weak"]) == (2, True)


@pytest.mark.parametrize(
    ("query", "weak"),
    [
        ("我应该怎样配置这个代理？", False),
        ("インストールするにはどうすればいいですか？", False),
        ("我们可以在哪里买到火车票？", True),
        ("空が青いのはなぜですか？", True),
    ],
)
def test_the_grammar_of_a_chinese_or_japanese_question_is_no_evidence(docs, query, weak):
    assert docs.call("search", query=query)["weak"] is weak


async def test_a_match_shows_the_section_and_the_passage_that_answers(serve):
    call = await serve(FILES)
    [match] = (await call("search", query="trust store"))["matches"]
    assert match["section"] == {"heading": "Proxies", "anchor": "proxies"}
    assert match["excerpt"].startswith("Pass --system-certs to trust the store.")
    assert len(match["excerpt"]) <= 400
    with pytest.raises(InvalidInput):
        await call("search", query="x" * 2001)


async def test_a_page_beats_the_many_that_link_to_it_and_total_counts_all(serve):
    linking = {f"{n}.md": "Cartridges! [Cartridges](lore/cartridges.md)" for n in range(80)}
    call = await serve({**linking, "lore/cartridges.md": f"# Cartridges\n\n{FILLER}"})
    found = await call("search", query="cartridges", limit=1)
    assert ([m["id"] for m in found["matches"]], found["total"]) == (["docs://lore/cartridges"], 81)
