"""Whatever a file holds, it gives a page of a size in keeping with its own."""

import random

import pyromark
import pytest

from fanlight.content.pages.rendering import portable_text

LIMIT = 2000
FRAGMENTS = (  # noqa: SIM905
    "\n|\n\n| |    |\t|a|é|😀|1|9999|---\n|+++\n|a = |title: |# |> |- |: |*|_|`|```|\\|\"|'|(|)|"
    '[|]|![|](|[a]|[a]: |[[|]]|(g)|{|}|<|>|&#|%%|<a href="|<code>|</code>|<!--|-->|<Note>|</Note>|'
    '<Tabs>|</Tabs>|<Tab title="a">|<Card/>|<Badge |!!! note|=== "a"|:::|::: code-group|> [!note]|'
    '{#a}|{{< note >}}|{{< /note >}}|{{< highlight >}}|{{% ref a %}}|import A from "0.md"\n|<A/>|'
    '--8<-- "0.md"|\n--8<--\n1.md\n2.md\n--8<--\n|<!--@include: 1.md|{{#include 2.md}}|<<< 3.md|'
    "#a|{1}|:2|#region a|#endregion"
).split("|")


@pytest.mark.parametrize("seed", range(3))
def test_any_mixture_of_markup_is_served_within_the_limit(snapshot_of, seed):
    rng = random.Random(seed)
    files = {}
    for number in range(300):
        fragments = [*rng.sample(FRAGMENTS, 8), "\n"]
        runs = (rng.choice(fragments) * rng.choice((1, 1, 1, 30)) for _ in range(25))
        files[f"{number}.{'mdx' if number % 5 == 4 else 'md'}"] = "".join(runs)[: LIMIT // 4]
    snapshot = snapshot_of(files, max_file_bytes=LIMIT)
    assert {page.document.path for page in snapshot.pages} == set(files)
    for page in snapshot.pages:
        assert len(page.text) <= LIMIT
        assert all(0 <= link.start <= link.end <= len(page.text) for link in page.document.links)
        assert len(portable_text(snapshot, page, "")) <= 50 * LIMIT


@pytest.mark.parametrize(
    ("digits", "character"), [("9" * 4400, "\ufffd"), ("0" * 4400 + "98", "b")], ids=["huge", "b"]
)
def test_a_character_reference_may_have_any_number_of_digits(snapshot_of, digits, character):
    reference = f"&#{digits};"
    (page,) = snapshot_of(
        {"a.md": f'<a id="{reference}" href="{reference}">\n\n{{{{< ref "{reference}" >}}}}'}
    ).pages
    assert [link.target for link in page.document.links] == [character] * 2
    assert page.document.anchors == (character,)


@pytest.mark.parametrize(
    "front",
    [
        f'+++\ntitle = "Kept"\nweight = 0x{"f" * 4000}\n+++',
        f'+++\ntitle = "Kept"\nweight = {"9" * 4400}\n+++',
        f'+++\ntitle = "Kept"\n{"a." * 100}a = 1\n+++',
        f'---\ntitle: Kept\na: "{"-" * 1000}\\UFFFFFFFF"\n---',
    ],
    ids=["hexadecimal", "decimal", "dotted-key", "escape"],
)
def test_front_matter_past_a_parsers_limits_gets_a_warning(page_of, caplog, front):
    page = page_of(f"{front}\nText")
    assert (page.title, page.text) == ("Kept", "Text")
    assert "page.md:1: broken front matter" in caplog.text


@pytest.mark.parametrize(
    ("opening", "line"), [("<Note>", "x"), ("> [!note]", "> x")], ids=["component", "callout"]
)
def test_a_containers_indentation_does_not_multiply_its_lines(snapshot_of, opening, line):
    snapshot = snapshot_of({"a.md": " " * 3000 + opening + f"\n{line}" * 3000})
    assert len(portable_text(snapshot, snapshot.pages[0], "")) < 150_000


def test_list_marks_past_the_deepest_level_are_text(snapshot_of):
    snapshot = snapshot_of({"a.md": "- " * 502 + "[b](b.md)", "b.md": ""})
    html = pyromark.html(portable_text(snapshot, snapshot.find("a"), ""))
    assert html.count("<ul>") == 500
    assert '<li>- - <a href="' in html
