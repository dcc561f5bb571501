"""Titles, excerpts, mentions and quotes show a page's words, and none of its markup."""

import json

import pytest
from selectolax.lexbor import LexborHTMLParser

from fanlight.content.formats.markdown.plain import title_text
from fanlight.content.settings import DocsSettings
from support.docs import Served
from support.paths import write_files

FILLER = "Some words fill the space here. " * 37
EXCERPTS = {
    "alder": ('<Card title="Trees" icon="a">\n  An alder.\n</Card>', "Trees An alder."),
    "birch": ("| A | B |\n|---|---|\n| birch | `a\\|b` |", "A · B birch · a|b"),
    "cedar": ("A|B\n:--|:--|:--\ncedar|tall", "A · B cedar · tall"),
    "elm": ("An [elm][e][^1] or [e].\n\n[e]: a.md\n\n## Notes\n\n[^1]: Note", "An elm or e."),
    "fir": ('!!! tip "Mind"\n\n    A fir, `<b>` &amp; all.', "Mind A fir, <b> & all."),
    "gum": ("Term\n\n:   !!! tip\n\n        A gum.\n\n    More.", "Term Tip A gum. More."),
    "hazel": ("> [!NOTE]\n> A hazel :tada:", "Note A hazel 🎉"),
    "larch": ("{{< note >}}\nA [[api|larch]]{.big}\n{{< /note >}}", "Note A larch"),
    "maple": ("<aside><button>A</button> maple</aside><script>x</script>", "A maple"),
}
FILES = {
    **{f"{word}.md": f"# Page\n\n{text}\n" for word, (text, _) in EXCERPTS.items()},
    "kiln.md": "---\ntitle: The `kiln`\ndescription: A [hot](a.md) box\n---\nIt fires.",
    "cards.mdx": '# Cards\n\n<Card\n  title="Heat"\n>\n  Use the kiln\n\n  Later\n</Card>\n',
    "rows.md": "# Rows\n\n| Tool | Use |\n|--|--|\n"
    + "| a | b |\n" * 200
    + "| The kiln | Heat |\n",
    "cut.md": f'# Cut\n\n{FILLER}<a title="One. Two. Three. Four." href="a.md">Walnut</a> ends it.',
    "install.md": f"# Install\n\n::: tip\n\n{FILLER}\n\nGet pnpm first.\n\n:::\n\n"
    "::: code-group\n\n```sh [pnpm]\npnpm add\n```\n\n:::\n",
    "publish.mdx": "# Publish\n\n<CodeGroup>\n\n```sh\npublish registry\n```\n\n</CodeGroup>\n\n"
    'Any <Icon name="a" />`<Tab />` or List<Item | null> <Badge text="new" />',
    "notes.md": "# Notes\n\n```yaml\nheat: 9 # (1)!\n```\n\n1. Hot.\n\n"
    "[A](my book.ipynb) `[B](my book.ipynb)` [C](not one)\n\n"
    "```\n!!! tip\n    ```\n    ```\n```\n\n!!! tip\n\n    After.\n",
    "mole.md": '# Digging\n\nA mole <span id="a" title="x id=">"" onclick="run()" x</span> digs.',
    "my book.ipynb": json.dumps(
        {"cells": [{"cell_type": "markdown", "source": "[Me](my book.ipynb)"}]}
    ),
    "api.md": "# API\n\n## Classes\n\n### `kiln.Kiln`\n\n#### `Kiln.fire`\n\n#### Notes\n\n"
    + "### Example\n\n" * 80
    + "### `kiln.cool`\n",
}


@pytest.fixture(scope="module")
def docs(tmp_path_factory):
    with Served(DocsSettings(docs=write_files(tmp_path_factory.mktemp("docs"), FILES))) as served:
        yield served


def nodes(docs, path, selector):
    return LexborHTMLParser(docs.get(path, accept="text/html").text).css(selector)


def texts(docs, path, selector):
    return [" ".join(node.text().split()) for node in nodes(docs, path, selector)]


@pytest.mark.parametrize("word", EXCERPTS)
def test_an_excerpt_is_what_the_page_shows(docs, word):
    assert docs.call("search", query=word)["matches"][0]["excerpt"] == EXCERPTS[word][1]


def test_a_passage_that_starts_inside_a_tag_shows_none_of_it(docs):
    assert docs.call("search", query="walnut")["matches"][0]["excerpt"] == "Walnut ends it."


def test_a_mention_is_read_within_its_component_or_its_table(docs):
    card, row = (found["excerpt"] for found in docs.call("mentions", slug="kiln")["mentions"])
    assert (card, row[-27:]) == ("Heat Use the kiln", "a · b a · b The kiln · Heat")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("pnpm", "Get pnpm first.\n\n```sh [pnpm]\npnpm add\n```"),
        (
            "publish registry",
            "```sh\npublish registry\n```\n\nAny `<Tab />` or List<Item | null> (new)",
        ),
    ],
)
def test_an_answer_has_no_marks_of_containers_but_its_source_is_as_written(docs, question, answer):
    reply = docs.call("ask", question=question)
    [source] = reply["sources"]
    assert reply["answer"].partition("\n\n")[2] == answer
    assert source["quote"] in docs.find(source["id"]).text


def test_a_quote_on_the_site_has_no_mark_that_closes_nothing(docs):
    assert texts(docs, "/-/search?q=pnpm&ask=1", "blockquote") == ["Get pnpm first. pnpm pnpm add"]


@pytest.mark.parametrize(
    ("title", "words"),
    [
        ("The `<a>` **tag**, [here](a.md) &amp; <em>now</em>", "The <a> tag, here & now"),
        (
            "`a` and __init__, <div>, src/*/lib/*, C:\\_a",
            "a and __init__, <div>, src/*/lib/*, C:\\_a",
        ),
    ],
)
def test_a_title_loses_its_markup_and_keeps_its_other_signs(title, words):
    assert title_text(title) == words


def test_a_quote_has_no_id_and_none_of_its_text_becomes_an_attribute(docs):
    [span] = nodes(docs, "/-/search?q=mole&ask=1", "blockquote span")
    assert span.attributes == {"title": "x id="}


def test_a_title_and_a_description_are_shown_without_markup(docs):
    shown = texts(docs, "/kiln", "h1, .lead, .sidebar [aria-current]")
    assert shown == ["The kiln", "A hot box", "The kiln"]


def test_an_annotation_is_a_number_beside_its_line(docs):
    assert texts(docs, "/notes", "pre")[0] == "heat: 91"
    assert texts(docs, "/notes", "pre .annotation") == ["1"]


def test_an_indented_fence_does_not_close_the_block_that_shows_it(docs):
    assert texts(docs, "/notes", ".admonition") == ["Tip After."]


def test_a_links_target_may_hold_spaces(docs):
    assert "A [B](my book.ipynb) [C](not one)" in texts(docs, "/notes", "article p")
    for path in ("/notes", "/my book"):
        assert [a.attrs["href"] for a in nodes(docs, path, "article p a")] == ["/my%20book"]


def test_a_long_outline_keeps_its_objects_and_folds_their_members(docs):
    assert texts(docs, "/api.html", ".outline a") == ["Classes", "kiln.Kiln", "fire", "kiln.cool"]
    assert texts(docs, "/api.html", ".members a") == ["fire"]
