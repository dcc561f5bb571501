import re

import pyromark
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fanlight.content.formats.markdown.portable import PORTABLE_OPTIONS
from fanlight.content.pages.rendering import linked_text, portable_text

OTHERS = {"ref/b c.md": "## Über all", "img/x.png": b"x"}
WARNING = '<div class="admonition warning"><p class="admonition-title">Mind</p><p>Text</p></div>'
TABS = (
    '<div class="tabs"><div class="tab"><p class="tab-title">A</p>{}</div>'
    '<div class="tab"><p class="tab-title">B</p>{}</div></div>'
)


@pytest.fixture
def render(snapshot_of):
    def html(text, name="a.md"):
        snapshot = snapshot_of({name: text, **OTHERS})
        portable = portable_text(snapshot, snapshot.find(name), "")
        return re.sub(r">\n+(?=<|$)", ">", pyromark.html(portable, options=PORTABLE_OPTIONS))

    return html


@pytest.mark.parametrize(
    ("text", "linked"),
    [
        ('é [a](<ref/b c.md#uber_all> "t")', 'é [a](http://h/ref/b%20c.md#%C3%BCber-all "t")'),
        ("[a][r]\n\n[r]: /ref/b-c", "[a][r]\n\n[r]: http://h/ref/b%20c.md"),
        ("[[b c|a]] ![[x.png]]", "[a](http://h/ref/b%20c.md) ![x.png](http://h/img/x.png)"),
        ('[a]({{< ref "b c" >}})', "[a](http://h/ref/b%20c.md)"),
        (
            "!!! tip\n\n    [![](img/x.png)](a.md)",
            "!!! tip\n\n    [![](http://h/img/x.png)](http://h/a.md)",
        ),
        ("<img src='img/x.png'>", "<img src='http://h/img/x.png'>"),
        ("`[a](a.md)` [b](gone.md) [[gone]]", "`[a](a.md)` [b](gone.md) [[gone]]"),
    ],
)
def test_links_become_urls_and_nothing_else_changes(snapshot_of, text, linked):
    snapshot = snapshot_of({"a.md": text, **OTHERS})
    assert linked_text(snapshot, snapshot.find("a"), "http://h", markdown=True) == linked


@pytest.mark.parametrize(
    "text",
    [
        '!!! warning "Mind"\n\n    Text',
        "::: warning Mind\nText\n:::",
        ":::warning[Mind]\n\nText\n\n:::",
        "/// warning | Mind\nText\n///",
        "> [!WARNING] Mind\n> Text",
        '<Warning title="Mind">Text</Warning>',
        '<Callout\n  type="warning"\n  title="Mind"\n>\n      Text\n</Callout>',
        '{{< warning "Mind" >}}\nText\n{{< /warning >}}',
    ],
)
def test_every_admonition_takes_one_form(render, text):
    assert render(f"{text}\n\nAfter") == f"{WARNING}<p>After</p>"


@pytest.mark.parametrize(
    "text",
    [
        '=== "A"\n\n    One\n\n=== "B"\n\n    Two',
        '<Tabs>\n<TabItem value="a" label="A">\nOne\n</TabItem>\n'
        '<TabItem value="B">Two</TabItem>\n</Tabs>',
        '{{< tabs >}}\n{{% tab "A" %}}One{{% /tab %}}\n'
        '{{% tab "B" %}}\nTwo\n{{% /tab %}}\n{{< /tabs >}}',
    ],
)
def test_every_set_of_tabs_takes_one_form(render, text):
    assert render(f"{text}\n\nAfter") == TABS.format("<p>One</p>", "<p>Two</p>") + "<p>After</p>"


@pytest.mark.parametrize(
    "text",
    [
        "::: code-group\n```sh [A]\nx\n```\n```sh:line-numbers [B]\nx\n```\n:::",
        "<CodeGroup>\n\n  ```sh A\n  x\n  ```\n\n  ```sh B\n  x\n  ```\n\n</CodeGroup>",
    ],
)
def test_each_block_of_a_code_group_is_a_tab(render, text):
    code = '<pre><code class="language-sh">x\n</code></pre>'
    assert render(text) == TABS.format(code, code)


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("## GET /a/{id}\n## B {#c}", '<h2 id="get-aid">GET /a/{id}</h2><h2 id="c">B</h2>'),
        (
            "???+ tip\n    Text",
            '<details class="admonition tip" id="tip" open><summary>Tip</summary>'
            "<p>Text</p></details>",
        ),
        (
            '<Card title="A & B" href="ref/b c" />',
            '<div class="card"><p class="card-title"><a href="/ref/b%20c">A &amp; B</a></p></div>',
        ),
        ("- Item\n\n  :::warning Mind\n  Text\n  :::", f"<ul><li><p>Item</p>{WARNING}</li></ul>"),
        ('<ParamField path="id">Text</ParamField>', "<p><strong>id</strong></p><p>Text</p>"),
        (
            "<Badge>Tier&nbsp;1</Badge>, it says",
            '<p><span class="badge">Tier 1</span>, it says</p>',
        ),
        ("Yes\n\n:tada: `:tada:` 1:100:2", "<p>Yes</p><p>🎉 <code>:tada:</code> 1:100:2</p>"),
        ("Yes\n\n:nope: so", "<p>Yes</p><p>:nope: so</p>"),
        ('{{% table %}}{class="wide"}\n\nText\n{class="a b"}', "<p>Text</p>"),
        (
            '<Tree>\n  <Tree.Folder name="a">\n    <Tree.File name="b" comment="c" />\n'
            "  </Tree.Folder>\n</Tree>",
            '<div class="files"><div class="folder"><p class="folder-title">a</p><div class="file">'
            '<p class="file-title">b <small>c</small></p></div></div></div>',
        ),
        (
            '<Listing number="4-2" file-name="a.rs" caption="A move">\n\nText\n\n</Listing>',
            '<p class="caption">Listing 4-2: A move <small>a.rs</small></p><p>Text</p>',
        ),
        (
            '<div class="alert alert-warning">\n`Hot`\n</div>',
            '<div class="admonition warning"><p><code>Hot</code></p></div>',
        ),
        (
            "/// version-added | v2\n///",
            '<div class="admonition note"><p class="admonition-title">Added in v2</p></div>',
        ),
        (
            "```js{1,3-4} ins={2}\n```",
            '<pre><code class="language-js;highlight=1,3-4;added=2"></code></pre>',
        ),
        ("![[x.png|300]]", '<p><img src="/img/x.png" alt="x.png" /></p>'),
        ("A {{< new-in 1.2 />}}", '<p>A <span class="badge">New in 1.2</span></p>'),
        ("import A from 'a';\n\n{/* hidden */}\n\n<Frame>\n    Text\n</Frame>", "<p>Text</p>"),
        ('A <img src="u" style={{a: 1}} />', '<p>A <img src="u" /></p>'),
        (
            '```py title="a.py"\n!!! note\n```',
            '<p class="code-title">a.py</p><pre><code class="language-py">!!! note\n</code></pre>',
        ),
        (
            "{{< highlight go >}}\n{{</* a */>}}\n{{< /highlight >}}",
            '<pre><code class="language-go">{{&lt; a &gt;}}\n</code></pre>',
        ),
    ],
)
def test_other_constructs_become_portable(render, text, html):
    assert render(text, "a.mdx") == html


@pytest.mark.parametrize(
    ("start", "filler", "end"),
    [
        ("<!--@include:", " ", "x"),
        ("{% include ", "a", ""),
        ('--8<-- "', ":", 'x"'),
        ("```\n", " ", "x\n```"),
        ("```[", "a", "\nx\n```"),
        ("{", "\n", ""),
        ("$", "a ", ""),
        ("", "\\(", ""),
        ("", "\\begin{align}", ""),
    ],
)
def test_a_long_run_in_unfinished_syntax_does_not_stall_the_reader(render, start, filler, end):
    assert render(f"{start}{filler * 100_000}{end}\n\n-->\n\nAfter").endswith("<p>After</p>")


FRAGMENTS = [
    *[
        "\n",
        "\n\n",
        "    ",
        "\t",
        "> ",
        "- ",
        "# ",
        "é😀",
        "word",
        "`",
        "```",
        "---",
        "===",
        ": ",
        "|",
    ],
    *[
        "[a](",
        ")",
        "[[",
        "]]",
        "[r]",
        "[r]: a",
        "<!--",
        "-->",
        "{#x}",
        "!!! note",
        '=== "t"',
        "[!tip]",
    ],
    *[":::", "::: tip", "<Tabs>", "</Tabs>", '<Tab title="[a](b)">', "</Tab>", "<Note/>", "<div>"],
    *[
        "{{< tab >}}",
        "{{< /tab >}}",
        "{{< code >}}",
        "{{< /code >}}",
        '--8<-- "a.md"',
        "import 'x'",
    ],
]


def test_no_mix_of_markup_breaks_the_reader(snapshot_of):
    @settings(max_examples=60, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
    def survives(text):
        snapshot = snapshot_of({"a.mdx": f"Start\n\n{text}"})
        [page] = snapshot.pages
        assert "Start" in portable_text(snapshot, page, "")
        assert all(0 <= link.start <= link.end <= len(page.text) for link in page.document.links)

    survives()
