import pytest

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
        "c.pdf: skipped: .pdf is no format of pages",
    ]
    assert check(files, formats="md,html").pages == 2


def test_a_page_that_crawlers_may_not_index_is_unlisted(load):
    files = {"a.html": "<p>One", "b.html": '<meta name="ROBOTS" content="NoIndex"><p>Two'}
    site = load(files)
    assert [page.title for page in site.pages] == [site.find("a").title]
    assert site.get("/b").headers["x-robots-tag"] == "noindex"
