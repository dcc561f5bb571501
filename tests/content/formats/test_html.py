import pytest

from fanlight.content.formats.html import fragment_markdown

SITE = """<!doctype html><html lang="de"><title>Kettle - Site</title><script>track()</script>
<header>Banner</header><nav><a href="lid.html">Menu</a></nav>
<main><h1>Kettle<a class="headerlink" href="#kettle">¶</a></h1>{}</main><footer>Legal</footer>"""


@pytest.fixture
def body(page_of):
    return lambda html: page_of(SITE.format(html), "a.html").text.removeprefix("# Kettle").strip()


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<p>Only this.</p>", "Only this."),
        ("<p>Write &lt;script&gt; or *stars*.</p>", "Write \\<script> or \\*stars\\*."),
        (
            '<div class="highlight-python"><div><pre><span>a</span> &lt; 1</pre></div></div>',
            "```python\na < 1\n```",
        ),
        ('<section id="care"><h2>Looking after it</h2></section>', "## Looking after it {#care}"),
        (
            '<div class="admonition warning"><p class="admonition-title">Hot</p><p>Wait.</p></div>',
            ":::warning Hot\n\nWait.\n\n:::",
        ),
        (
            '<dl class="py"><dt class="sig" id="k.boil">k.boil(n)</dt><dd>Boil it.</dd></dl>',
            "## `k.boil` {#k.boil}\n\n```\nk.boil(n)\n```\n\nBoil it.",
        ),
        (
            r'<p>So <span class="math">\(a*b*c\)</span>.</p><div class="math">\[x_1\]</div>',
            "So $a*b*c$.\n\n\n$$\nx_1\n$$",
        ),
        (
            '<span class="katex"><math><semantics><mi>y</mi>'
            '<annotation encoding="application/x-tex">y_1</annotation></semantics></math>'
            '<span aria-hidden="true">y1</span></span>',
            "$y_1$",
        ),
        ('<div class="mermaid">graph TD; A</div>', "```mermaid\ngraph TD; A\n```"),
        ('<img alt="Plot" src="data:image/png;base64,AAAA">', "Plot"),
        pytest.param("<div>" * 190 + "Deep." + "</div>" * 190, "Deep.", id="deep"),
    ],
)
def test_the_main_content_becomes_markdown_without_the_site_around_it(body, html, markdown):
    assert body(html) == markdown


def test_a_built_site_is_linked_and_its_helper_pages_are_named(check):
    report = check(
        {
            "index.html": SITE.format('<a href="use/#on">Use</a> <a href="gone.html">Gone</a>'),
            "lid.html": SITE.format(""),
            "use/index.html": SITE.format('<p id="on">On</p>'),
            "genindex.html": SITE.format(""),
            "old.html": '<meta http-equiv="refresh" content="0; url=lid.html">',
            "app.html": '<div id="root"></div><script src="app.js"></script>',
            "deep.html": "<div>" * 300 + "Lost",
        }
    )
    assert (report.pages, report.orphans, report.broken_anchors) == (3, [], [])
    assert [link.target for link in report.broken_links] == ["gone.html"]
    assert [problem.file for problem in report.omissions + report.unreadable] == [
        "app.html",
        "genindex.html",
        "old.html",
        "deep.html",
    ]


def test_html_is_read_only_where_there_is_nothing_else_unless_it_is_asked_for(check):
    files = {"index.md": "", "b.html": "<p>Built</p>", "c.pdf": "%PDF"}
    assert list(map(str, check(files).omissions)) == [
        "b.html: skipped: --formats leaves out html",
        "c.pdf: skipped: --formats leaves out pdf",
    ]
    assert check(files, formats="md,html").pages == 2


def test_a_page_that_crawlers_may_not_index_is_unlisted(load):
    files = {"a.html": "<p>One", "b.html": '<meta name="ROBOTS" content="NoIndex"><p>Two'}
    site = load(files)
    assert [page.title for page in site.pages] == [site.find("a").title]
    assert site.get("/b").headers["x-robots-tag"] == "noindex"


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("2<sup>31</sup> H<sub>2</sub>O", "2<sup>31</sup> H<sub>2</sub>O"),
        ("<code>2<sup>n+1</sup> 10<sup>-3</sup> x<sub>i</sub></code>", "`2^(n+1) 10^-3 x_i`"),
        ('<p>Press <svg aria-label="Save"></svg> now.', "Press Save now."),
    ],
)
def test_raised_text_and_icons_keep_their_meaning(html, markdown):
    assert fragment_markdown(html) == markdown


def test_an_exponent_is_still_one_in_a_title(page_of):
    assert page_of("<h1>Up to 2<sup>31</sup></h1>", "a.html").title == "Up to 2^31"


@pytest.mark.parametrize(
    "html",
    [
        "<pre><span class=line><span class=ln>1</span>a\n</span><span class=line>\n</span>  1",
        '<pre><span style="user-select:none">1</span>a\n\n  1',
        "<table><tr><td><pre>1\n2\n3</pre><td><pre>a\n\n  1</pre></table>",
        "<pre><code><table><tr><td><pre>1\n2\n3</pre><td><pre>a\n\n  1</pre></table></code></pre>",
        "<pre><span class=line>a</span>\n<span class=line></span>\n<span class=line>  1</span>",
        "<pre><div>a<br></div><div><br></div><div>  1<br></div></pre>",
        "<pre><div><div class=gutter>1</div><div>a</div></div><div><div>\n</div></div><div>  1",
        "<div class=fragment><div class=line><span class=lineno> 1</span>a</div>\n"
        "<div class=line></div>\n<div class=line>&#160; 1</div><div class=ttc>Tip</div></div>",
    ],
)
def test_code_has_its_lines_and_not_their_numbers(html):
    assert fragment_markdown(html) == "```\na\n\n  1\n```"


def test_numbered_code_keeps_its_title():
    html = "<table><tr><th colspan=2>a.sh<tr><td><pre>1\n2</pre><td><pre>a\nb</pre></table>"
    assert fragment_markdown(html) == "a.sh\n\n```\na\nb\n```"


@pytest.mark.parametrize(
    "html",
    [
        "<button role=tab>A</button><button role=tab>B</button>"
        "<div role=tabpanel>One</div><div role=tabpanel hidden>Two</div>",
        "<ul><li><a data-toggle=tab href=#b>B</a><li><a data-toggle=tab href=#a>A</a></ul>"
        "<div class=tab-pane id=a>One</div><div class=tab-pane id=b aria-hidden=true>Two</div>",
        "<div class=tabbed-set><div class=tabbed-labels><label>A</label><label>B</label></div>"
        "<div class=tabbed-content><div class=tabbed-block>One</div><div class=tabbed-block>Two",
        "<label class=sd-tab-label>A</label><div class=sd-tab-content>One</div>"
        "<label class=sd-tab-label>B</label><div class=sd-tab-content>Two</div>",
    ],
)
def test_each_panel_has_the_label_of_its_tab(html):
    assert " ".join(fragment_markdown(html).split()) == ":::tab A One ::: :::tab B Two :::"


def test_tabs_within_tabs_keep_their_own_labels():
    tabs = "<b role=tab>{}</b><b role=tab>{}</b><div role=tabpanel>{}</div><p role=tabpanel>{}</p>"
    html = tabs.format("A", "B", tabs.format("C", "D", 1, 2), 3)
    shown = ":::tab A :::tab C 1 ::: :::tab D 2 ::: ::: :::tab B 3 :::"
    assert " ".join(fragment_markdown(html).split()) == shown


@pytest.mark.parametrize(
    ("rows", "markdown"),
    [
        ("<td><svg aria-label=No></svg><td><svg><title>Yes</title></svg>", "| No | Yes |"),
        ("<td><svg></svg><span class=sr-only>No</span><td><i title=Yes></i>", "| No | Yes |"),
        ('<td><svg class="lucide lucide-x"></svg><td><i class="fa fa-check"></i>', "| ✗ | ✓ |"),
        ("<td>a <span class=sr-only>(new tab)</span><td><i class=spacer></i>", "| a |  |"),
        ("<td rowspan=2>a<td>b<tr><td>c", "| a | b |\n| a | c |"),
        ("<td>a<td rowspan=0>b<tr><td>c", "| a | b |\n| c | b |"),
        ("<td>a<td colspan=2>b<tr><td colspan=3>Title", "| a | b | b |\n| Title |  |  |"),
    ],
)
def test_no_cell_is_empty_for_an_icon_or_a_span(rows, markdown):
    table = fragment_markdown(f"<table><tr><th>A<th>B<tr>{rows}</table>")
    assert table.split("\n", 2)[2] == markdown


def test_a_span_cannot_multiply_a_page():
    html = f"<table><tr><td rowspan=0>{'word ' * 2000}{'<tr><td>a' * 500}</table>"
    assert len(fragment_markdown(html)) < 2 * len(html)
