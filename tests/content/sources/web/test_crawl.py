"""Which pages a crawl finds, and what they say."""

import gzip
import itertools
import sys
import time

import pytest

from fanlight.capabilities.errors import SetupError
from fanlight.content.sources.web import client
from fanlight.content.sources.web import crawl as crawling
from support.paths import write_files
from support.repositories import Repository
from support.sites import Answer, html, redirect, sitemap

NOINDEX = '<meta name="ROBOTS" content="noindex">'


def test_copies_come_first_then_the_sitemap_then_links(host, open_url):
    site = host({})
    url = f"{site.url}/docs"
    site.pages |= {
        "/docs/llms.txt": f"# Kiln\n\n- [Fire]({url}/fire.md): hot\n"
        "- [Glaze](glaze.html.md)\n- [Lost](lost.md)",
        "/docs/fire.md": f"# Fire copy\n\n[a]({url}/cool/#slowly) [b](/glaze) "
        "![c](pic.png) `[d](x)`",
        "/docs/glaze.html.md": '# Glaze copy\n\n<Card href="/docs/fire" /> [Shop](/shop)',
        "/docs/sitemap.xml": sitemap(f"{url}/fire/", f"{url}/cool/", f"{site.url}/shop"),
        "/docs/": html("Home", "fire/", "linked.html?from=home", "/docs-old/", "logo.png"),
        "/docs/fire/": html("Fire page"),
        "/docs/cool/": html("Cool", f"{url}/fire/", "../../shop"),
        "/docs/linked.html": html("Linked", "index.html"),
        "/docs/lost": html("Lost page"),
    }
    docs = open_url(f"web:{url}/llms.txt")
    assert {page.route_path: (page.title, page.published_url) for page in docs.pages} == {
        "/": ("Home", f"{url}/"),
        "/fire": ("Fire copy", f"{url}/fire/"),
        "/glaze": ("Glaze copy", f"{url}/glaze.html.md"),
        "/cool": ("Cool", f"{url}/cool/"),
        "/linked": ("Linked", f"{url}/linked.html"),
        "/lost": ("Lost page", f"{url}/lost"),
    }
    assert not {"/docs/fire/", "/shop", "/docs-old/", "/docs/logo.png"} & {*site.requests}
    assert docs.links("/fire").keys() == {"cool/index.html", "glaze.md"}
    assert docs.links("/cool").keys() == docs.links("/glaze").keys() == {"fire.md"}
    assert f"![c]({url}/pic.png) `[d](x)`" in docs.find("/fire").text
    assert f"({site.url}/shop)" in docs.find("/cool").text
    assert docs.call("ask", question="Cool")["sources"][0]["publishedUrl"].startswith(
        f"{url}/cool/"
    )


def test_a_page_may_name_its_copy_and_a_refused_copy_leaves_the_page(host, crawl):
    alternate = '<link rel="alternate" type="text/markdown" href="{}.md">'.format
    pages = {
        "/": html("Home", "a", "b", "c"),
        "/a": html("A page", head=alternate("a")),
        "/a.md": "# A copy",
        "/b": html("B page", head=alternate("b")),
        "/b.md": Answer("# B copy", headers={"X-Robots-Tag": "noindex"}),
        "/c": html("C page", "c.md", head=NOINDEX + alternate("c")),
        "/c.md": "# C copy",
    }
    assert crawl(host(pages)) == {"/": "Home", "/a": "A copy", "/b": "B page"}


def test_sitemaps_may_be_nested_compressed_or_written_for_another_host(host, crawl, caplog):
    moved = sitemap("https://docs.test/kiln/a/", "https://docs.test/kiln/b/")
    pages = {
        "/robots.txt": "Sitemap: /all.xml",
        "/all.xml": sitemap("/one.xml.gz", "/all.xml", "/bomb.xml", of="sitemap"),
        "/one.xml.gz": gzip.compress(moved.encode()),
        "/bomb.xml": '<!DOCTYPE a [<!ENTITY b "c">]>' + sitemap("/&b;/"),
        **{f"/{name}/": html(name) for name in "abc"},
    }
    assert crawl(host(pages)) == {"/a": "a", "/b": "b"}
    assert "bomb.xml: a broken sitemap: it declares entities" in caplog.text


def test_robots_and_noindex_are_obeyed(host, crawl):
    def tagged(title, rule):
        return Answer(html(title), headers={"X-Robots-Tag": rule})

    rules = "\ufeffUser-agent: fanlight\nDisallow: /*secret\nAllow: /secret/open\n"
    rules += "\nUser-agent: *\nDisallow: /"
    site = host(
        {
            "/robots.txt": redirect("/rules.txt"),
            "/rules.txt": rules,
            "/": html("Home", "secret/a", "secret/open", "moved", *"abcdef"),
            "/secret/open": html("Open"),
            "/moved": redirect("/secret/b"),
            "/a": html("A", "behind", head=NOINDEX),
            "/behind": html("Behind"),
            "/b": tagged("B", "noarchive, NoIndex"),
            "/c": tagged("C", "otherbot: noindex"),
            "/d": tagged("D", "fanlight: none"),
            "/e": html("E", "unseen", head='<meta name="robots" content="nofollow">'),
            "/f": tagged("F", "max-image-preview: none"),
        }
    )
    assert sorted(crawl(site).values()) == ["Behind", "C", "E", "F", "Home", "Open"]
    assert not {"/secret/a", "/secret/b", "/unseen"} & {*site.requests}


def test_nothing_is_crawled_while_robots_txt_cannot_be_had(host, crawl):
    site = host({"/robots.txt": Answer(status=500), "/": html("Home")})
    with pytest.raises(SetupError, match=r"robots\.txt cannot be fetched: HTTP 500"):
        crawl(site)
    assert {*site.requests} == {"/robots.txt"}
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    with pytest.raises(SetupError, match=r"gives no page .* disallowed by robots\.txt"):
        crawl(site)


def test_redirects_lead_to_one_page_and_the_first_may_move_the_site(host, open_url, caplog):
    refresh = '<meta http-equiv="Refresh" content="0; URL={}">'.format
    site = host(
        {
            "/docs": redirect("/latest/"),
            "/latest/": refresh("../v2/"),
            "/v2/": html("Home", "old", "older/", "loop", "away", "new.html", "missing"),
            "/v2/old": redirect("new", 301),
            "/v2/older/": refresh("../new"),
            "/v2/new": html("New"),
            "/v2/new.html": html("New"),
            "/v2/loop": redirect("loop"),
            "/v2/away": redirect("/shop"),
        }
    )
    site.otherwise = site.pages["/v2/"]
    docs = open_url(f"web:{site.url}/docs")
    assert [page.title for page in docs.pages] == ["Home", "New"]
    assert docs.get("/index.md").text.count("(http://localhost/new.md)") == 3
    assert "/shop" not in site.requests
    assert "/v2/loop: a loop of redirects" in caplog.text


def test_odd_addresses_write_nothing_outside_the_copy(host, open_url, tmp_path):
    write_files(tmp_path, {".git/HEAD": "", ".gitignore": "*.html\n!x", "secret.txt": "SECRET"})
    good = ["a.html", "a.html/b", "agents.md/", "my page (1)", "é", "conf.py/", "mkdocs.yml/"]
    bad = ["%2e%2e/up", "..%2f..%2fup", "a%00b", ".git/x", "n" * 300, "http://[", "//u:p@/"]
    site = host({"/d/": html("Home", *good, *bad, "inc.md")})
    site.pages |= {f"/d/{name}": html(f"Page {n}") for n, name in enumerate(good)}
    site.pages["/d/inc.md"] = '# Include\n\n--8<-- "../../../../secret.txt"\n'
    docs = open_url(f"web:{site.url}/d/")
    assert len(docs.pages) == len(docs.links("/")) + 1 == len(good) + 2
    assert "SECRET" not in docs.find("/inc").text
    assert not [path for path in site.requests if "up" in path or ".git" in path]


@pytest.mark.parametrize(
    ("head", "declared", "encoding"),
    [
        ('<meta charset="iso-8859-15">', "", "iso-8859-15"),
        ('<meta charset="koi8-r">', "; charset=ISO-8859-1", "cp1252"),
        ("", "; charset=nonsense", "utf-8-sig"),
        ("", "", "utf-16"),
    ],
)
def test_a_page_is_read_in_the_encoding_that_it_declares(host, crawl, head, declared, encoding):
    body = html("5 € for an œuf", head=head).encode(encoding)
    site = host({"/": Answer(body, headers={"Content-Type": f"text/html{declared}"})})
    assert crawl(site) == {"/": "5 € for an œuf"}


def test_pages_bytes_and_time_are_bounded(host, crawl, monkeypatch, caplog):
    def drip():
        while True:
            time.sleep(0.01)
            yield b" "

    bomb = Answer(gzip.compress(b" " * 10**7), headers={"Content-Encoding": "gzip"})
    endless = Answer(itertools.repeat(b" " * 4096))
    site = host({"/": html("Home", "bomb", "endless", "1"), "/bomb": bomb, "/endless": endless})
    site.pages |= {f"/{'1' * n}": html(n, "1" * (n + 1)) for n in range(1, 9)}
    assert list(crawl(site, max_site_pages=3, max_file_bytes=50_000)) == ["/", "/1", "/11"]
    assert "/bomb and 1 more: larger than max_file_bytes" in caplog.text
    assert "/111: max_site_pages is 3" in caplog.text

    monkeypatch.setattr(crawling, "SITE_BYTES", 60_000)
    assert list(crawl(site, max_file_bytes=50_000)) == ["/"]

    monkeypatch.setattr(client, "REQUEST_SECONDS", 0.2)
    site.pages["/robots.txt"] = Answer(drip())
    with pytest.raises(SetupError, match=r"it took over 0\.2 seconds"):
        crawl(site)


def test_a_page_that_would_stall_the_parser_is_left_out(host, crawl, caplog):
    long = html("Long") + "<p>a<br><svg><path/></svg><b>c</b>" * 3001
    site = host({"/": html("Home", "deep", "long"), "/deep": "<div>" * 10**6, "/long": long})
    assert crawl(site) == {"/": "Home", "/long": "Long"}
    assert "/deep: its elements are nested more than 3,000 deep" in caplog.text


def test_the_crawl_waits_as_long_as_it_is_asked_to(host, crawl, monkeypatch):
    waits = []
    monkeypatch.setattr(client.Client, "_sleep", lambda self, seconds: waits.append(seconds))
    answers = iter([Answer(status=429, headers={"Retry-After": "50"}), html("Home")])
    rules = "User-agent: *\nCrawl-delay: 40"
    assert crawl(host({"/robots.txt": rules, "/": lambda request: next(answers)})) == {"/": "Home"}
    assert waits[2] == 50
    assert all(0 < wait <= 40 for wait in (waits[1], *waits[3:]))


def test_a_delay_that_no_crawl_could_keep_is_refused_at_once(host, crawl):
    site = host({"/robots.txt": "User-agent: *\nCrawl-delay: 86400", "/": html("Home")})
    with pytest.raises(SetupError, match="would take over 30 minutes"):
        crawl(site)


def test_a_plain_address_is_a_repository_if_it_is_one_and_else_a_site(host, open_url, tmp_path):
    repository = Repository(tmp_path / "origin")
    repository.commit({"docs/index.md": "# From git"})
    site = host({"/o/r": html("From the web"), "/ui/parts/tree/node": html("Tree")})
    site.add_repository(repository, "/o/r")
    site.pages["/o/old/info/refs"] = redirect("/o/r/info/refs?service=git-upload-pack")
    site.pages["/o/locked/info/refs"] = Answer(status=401, headers={"WWW-Authenticate": "Basic"})

    def titles(path):
        return [page.title for page in open_url(site.url + path).pages]

    assert titles("/o/r") == titles("/o/old") == ["From git"]
    assert titles("/ui/parts/tree/node") == ["Tree"]
    with pytest.raises(SetupError, match="Username"):
        titles("/o/locked")
    site.close()
    assert (titles("/o/r"), titles("/ui/parts/tree/node")) == (["From git"], ["Tree"])
    with pytest.raises(SetupError, match=r"Cannot fetch .* As a site: "):
        titles("/new")


@pytest.mark.parametrize(
    "url", ["web:docs.test", "web:file:///etc", "web:https://me:SECRET@a.test"]
)
def test_a_bad_address_is_refused_without_being_quoted(open_url, url):
    with pytest.raises(SetupError, match="A site has the form") as refused:
        open_url(url)
    assert "SECRET" not in str(refused.value)


def test_the_extra_is_named_if_it_is_missing(host, crawl, monkeypatch):
    monkeypatch.setitem(sys.modules, "fanlight.content.sources.web.refresh", None)
    with pytest.raises(SetupError, match="needs the `formats` extra"):
        crawl(host({}))
