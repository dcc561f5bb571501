import pytest

from fanlight.content.formats.markdown.portable import make_portable
from fanlight.discovery.site.markup import to_html


@pytest.mark.parametrize(
    ("written", "served"),
    [
        ("<script>alert(1)</script>", ""),
        ("<style>p { color: red }</style>", ""),
        ('<iframe src="/">x</iframe>', ""),
        ('<p onclick="x()" style="color: red" class="masthead">a</p>', '<p class="">a</p>'),
        ("[a](javascript:x)", "<p><a>a</a></p>"),
        ('<a href=" jav&#9;ascript:x">a</a>', "<p><a>a</a></p>"),
        ('<a href=" da&#9;ta:text/html,x">a</a>', "<p><a>a</a></p>"),
        ('<a href=" da&#9;ta:image/svg+xml,x">data:image/</a>', "<p><a>data:image/</a></p>"),
        ('<form action="/"><input name="key"></form>', ""),
        ("</main></div><p>a", "<p>a</p>"),
        (
            "![a](data:image/png;base64,AA)",
            '<p><img src="data:image/png;base64,AA" alt="a" loading="lazy"></p>',
        ),
    ],
)
def test_only_harmless_html_is_kept(written, served):
    assert to_html(written).strip() == served


@pytest.mark.parametrize(
    "text",
    [
        "[Text]({{< api hooks >}})",
        "[Text][]\n\n[text]: <{{% eturl render-link %}}>",
        "[Text](https://example.com/{{ site.version }}/a)",
    ],
)
def test_a_link_whose_address_a_generator_computes_is_plain_text(text):
    assert to_html(make_portable(text, [], mdx=False)).strip() == "<p>Text</p>"


def test_an_image_keeps_its_width_and_an_object_its_own_kind_of_heading():
    assert '<img alt="" src="a" width="50%"' in to_html('<img src="a" style="width: 50%;">')
    assert to_html("## `a.b` {#a}").startswith('<h2 class="object" id="a">')
    assert to_html("## Use `a.b` {#a}").startswith('<h2 id="a">')


def test_code_is_coloured_and_stays_text():
    assert to_html('```python\nif x: print("<b>")\n```').strip() == (
        '<div class="code" data-language="python"><pre tabindex="0"><code>'
        '<span class="t-keyword">if</span> x: <span class="t-constant">print</span>('
        '<span class="t-string">"&lt;b&gt;"</span>)\n</code></pre></div>'
    )


@pytest.mark.parametrize(("language", "code"), [('"><b>', "<i>\n"), ("python", "if <i>\n" * 9000)])
def test_unknown_or_huge_code_is_shown_plain(language, code):
    html = to_html(f"```{language}\n{code}```")
    assert f"<code>{code.replace('<i>', '&lt;i&gt;')}</code>" in html


def test_a_table_scrolls_and_aligns_without_inline_style():
    html = to_html("| a |\n|--:|\n| 1 |")
    assert html.startswith('<div class="table" tabindex="0"><table>')
    assert '<td align="right">1</td>' in html


def test_a_page_nested_beyond_reason_is_shown_as_its_source():
    assert f"<code>{'&gt;' * 3000} a</code>" in to_html(">" * 3000 + " a")
    assert to_html("> a<br>\n\n" * 3000).count("<blockquote>") == 3000


def test_markdown_that_makes_the_parser_panic_is_shown_as_its_source():
    assert "&gt; --\n=\n&gt; {#a}" in to_html("\n> --\n=\n> {#a}\n> =")
