import pytest

PART = "---\ntitle: Part\n---\nShared [link](target.md)\n"


@pytest.mark.parametrize(
    "directive",
    [
        '--8<-- "snippets/part.md"',
        "--8<--\ndocs/snippets/part.md\n--8<--",
        "<!--@include: ../snippets/part.md-->",
        '{{% include "/snippets/part" %}}',
        '{% include-markdown "../snippets/part.md" %}',
        '<Snippet file="part.md" />',
        "import Part from '/snippets/part.md';\n\n<Part />",
    ],
)
def test_an_include_brings_its_text_and_its_links(load, directive):
    files = {"snippets/part.md": PART, "snippets/target.md": ""}
    site = load({**files, "guide/page.md": f"{directive}\n\nAfter"})
    page = site.find("page")
    assert page.text.endswith("Shared [link](target.md)\n\nAfter")
    assert site.links("page") == {"snippets/target.md": "link", "snippets/part.md": "include"}


@pytest.mark.parametrize(
    ("directive", "text"),
    [
        ("<<< @/app.py#main{1} [App]", "```py\ntwo\n```"),
        ('```py\n--8<-- "app.py:1:1"\n```', "```py\none\n```"),
        ("<!--@include: ./app.py{3,3}-->", "two"),
        ('!!! note\n\n    --8<-- "app.py:3:4"', "!!! note\n\n    two\n    # #endregion"),
        ('```\n{{% include "app.py" %}}\n```', '```\n{{% include "app.py" %}}\n```'),
    ],
)
def test_regions_lines_and_indentation_are_honoured(load, directive, text):
    files = {"app.py": "one\n# #region main\ntwo\n# #endregion\n", "page.md": directive}
    assert load(files).pages[0].text == text


@pytest.mark.parametrize(
    "target", ["../outside.md", ".env", "draft.md", "private/key.txt", "node_modules/a.md"]
)
def test_what_may_not_be_served_may_not_be_included(load, tmp_path, caplog, target):
    (tmp_path / "outside.md").write_text("SECRET")
    hidden = dict.fromkeys([".env", "private/key.txt", "node_modules/a.md"], "SECRET")
    files = {**hidden, "draft.md": "---\ndraft: true\n---\nSECRET", "a.md": f'--8<-- "{target}"'}
    [page] = load(files, exclude=("private/",)).pages
    assert page.text == f'--8<-- "{target}"'
    warning = "1 include needs files outside" if "../" in target else f"broken include: {target}"
    assert warning in caplog.text


def test_a_cycle_ends(load):
    site = load({"a.md": 'A\n--8<-- "b.md"', "b.md": 'B\n--8<-- "a.md"'})
    assert site.find("a").text == 'A\nB\n--8<-- "a.md"'


def test_includes_cannot_multiply_without_bound(load):
    files = {f"{n}.md": "x" * 100 + f'\n--8<-- "{n + 1}.md"' * 9 for n in range(5)}
    assert len(load(files, max_file_bytes=5000).find("0").text) <= 5000


@pytest.mark.parametrize(
    "page",
    [
        " " * 300 + '--8<-- "b.txt"',
        ">" * 300 + "{{#include b.txt}}",
        ">" * 300 + "{{#include nested.md}}",
        "<<< ticks.txt",
    ],
    ids=["spaces", "quotes", "nested", "fence"],
)
def test_indentation_and_fences_count_against_the_limit(load, caplog, page):
    files = {"b.txt": "x\n" * 300, "nested.md": "{{#include b.txt}}", "ticks.txt": "`" * 2000}
    text = load({**files, "a.md": page}, max_file_bytes=5000).find("a").text
    assert text == page.replace("nested.md", "b.txt")
    assert "broken include" in caplog.text


@pytest.mark.parametrize(
    ("selector", "text"),
    [
        (":2", "2\n3"),
        ("{,2}", "1\f1\n2"),
        (f":3:{'9' * 400}", "3"),
        ("{2}", "2"),
    ],
    ids=["from", "up-to", "past-the-end", "one"],
)
def test_lines_are_counted_as_an_editor_does(load, selector, text):
    files = {"b.txt": "1\f1\n2\n3\n", "a.md": f"(<!--@include: ./b.txt{selector}-->)"}
    assert load(files).find("a").text == f"({text})"


def test_a_region_is_closed_by_its_own_name(load):
    code = "ANCHOR: a\none\nANCHOR_END: ab\ntwo\nANCHOR_END: a\n"
    page = load({"b.txt": code, "a.md": "{{#include b.txt:a}}"}).find("a")
    assert page.text == "one\ntwo"


PARTS = """---
title: Parts
---
<!--s-->
Wanted.
<!--e-->
UNPUB
<!-- #region outer.part -->
<!-- #region inner -->
Inner.
<!-- #endregion -->
Outer.
<!-- #endregion outer.part -->
<!-- #region open -->
UNPUB
## Care
Oil.
### More
## Next
UNPUB
"""


@pytest.mark.parametrize(
    ("directive", "words"),
    [
        ('{% include-markdown "b.md" start="<!--s-->" end="<!--e-->" %}', "Wanted."),
        ("{%\n  include 'b.md'\n  start='s-->\\n'\n  end='<!--e'\n  dedent=true\n%}", "Wanted."),
        ('{% include-markdown "b.md" end="UNPUB" %}', "Wanted."),
        ('{% include "n.txt" start="{two}" %}', "three four"),
        ("{!n.txt!lines=2}", "{two}"),
        ("{!n.txt!lines=1 3-4}", "one three four"),
        ("{!> n.txt [ln:1,4-] !}", "one four"),
        ('--8<-- "b.md:5:5"', "Wanted."),
        ("<!--@include: ./b.md#inner-->", "Inner."),
        ("<!--@include: ./b.md#outer.part-->", "Inner. Outer."),
        ("<!--@include: ./b.md#care-->", "Oil. ### More"),
        ("{{#playground n.txt:3}}", "```txt three ```"),
    ],
)
def test_an_include_gives_only_the_part_that_it_asks_for(load, directive, words):
    files = {"b.md": PARTS, "n.txt": "one\n{two}\nthree\nfour\n", "a.md": directive}
    assert load(files).find("a").text.split() == words.split()


def test_markers_can_be_set_for_the_whole_site_and_can_repeat(load):
    files = {
        "mkdocs.yml": "plugins:\n- include-markdown: {start: (, end: )}",
        "b.txt": "UNPUB(One. )UNPUB(Two.)UNPUB",
        "a.md": '{% include "b.txt" %}',
    }
    assert load(files).find("a").text == "One. Two."


@pytest.mark.parametrize(
    "directive",
    [
        *(
            f"<!--@include: ./b.md{selector}-->"
            for selector in ("{1}:2", "{}}1", ":1}2", "{1,2,3}", "#open", "#missing", ":70:90")
        ),
        '--8<-- "b.md:5:5,"',
        '{% include-markdown "b.md" start="<!--s-->" end="<!--gone-->" %}',
        '{% include-markdown "b.md" start="<!--gone-->" %}',
        '{% include-markdown "b.md" start= %}',
        '{% include-markdown "b.md" section="a" %}',
        "{!b.md!lines=two}",
        "{! b.md [ln:5.1-5.4] !}",
        '{{< include file="b.md" snippet="a" >}}',
        '{{% include "b.md" "a" %}}',
        "```md file=b.md start=a end=b\n```",
        "```{include} b.md\n:start-after: gone\n```",
        "```{include} b.md\n:between: a b\n```",
        "```{include} b.md\n\n:end-before: Wanted\n```",
        "```{literalinclude} b.md\n:lines: 70-\n```",
    ],
)
def test_a_part_that_is_not_understood_or_not_found_gives_only_a_report(load, caplog, directive):
    text = load({"b.md": PARTS, "a.md": directive}).find("a").text
    assert "UNPUB" not in text
    assert "Wanted." not in text
    assert "a.md:1: broken include: " in caplog.text


@pytest.mark.parametrize(
    ("options", "text"),
    [
        (":start-after: Summary:\n:end-before: Then", "Back up first."),
        (":start-after: Steps\n   -----\n:end-before: Summary", "Stop it."),
        (':start-after: "soon"\n:end-before:', "or later."),
        (":start-line: 6\n:end-before: Summary", "Stop it."),
    ],
)
def test_a_marker_of_restructuredtext_may_be_anywhere(load, options, text):
    notes = (
        'UNPUB soon\n"soon" or later.\n\nSteps\n-----\n\nStop it.\n\n'
        "Summary: Back up first. Then UNPUB\n"
    )
    page = ".. include:: notes.txt\n   " + options.replace("\n", "\n   ")
    assert load({"notes.txt": notes, "a.rst": page}).find("a").text.strip() == text
