"""Each generator builds a project that uses its rules, and Fanlight must agree with the result."""

import re
import subprocess
from urllib.parse import unquote

from fanlight.content.generators.anchors import anchors_by
from fanlight.content.settings import DocsSettings
from support.docs import Served
from support.paths import write_files
from support.programs import program

SITE = "https://example.com/"
MARK = re.compile(r"MARK\d+K")


def marked(folder, pages):
    """Give each page a mark of its own, after the text that it has."""
    return {
        f"{folder}/{path}": f"{text}\n\nMARK{n}K\n" for n, (path, text) in enumerate(pages.items())
    }


def front(keys):
    return f"---\n{keys}\n---"


def compare(project, docs, output, *command, copies=(), words=()):
    """Return the addresses of the marks, having checked that both sides have the same ones."""
    subprocess.run([program(command[0]), *command[1:]], cwd=project, check=True)
    theirs = set()
    for file in (project / output).rglob("*.html"):
        address = file.relative_to(project / output).as_posix()
        if address not in copies:
            address = re.sub(r"(?<![^/])index\.html$", "", address)
            theirs |= {(address, mark) for mark in MARK.findall(file.read_text())}
    settings = DocsSettings(docs=project / docs, site_url=SITE)
    with Served(settings) as site:
        pages = [site.find(page.id) for page in site.snapshot.all_pages]
        cited = [site.call("ask", question=word)["sources"][0] for word in words]
    ours = {
        (unquote(page.published_url.removeprefix(SITE)), mark)
        for page in pages
        for mark in MARK.findall(page.text)
    }
    assert sorted(ours) == sorted(theirs)
    for source in cited:
        address, _, anchor = source["publishedUrl"].removeprefix(SITE).partition("#")
        file = project / output / re.sub(r"(?<![^/])$", "index.html", unquote(address))
        assert f'id="{anchor}"' in file.read_text()
    return {address for address, _ in ours}


def test_mkdocs(tmp_path):
    names = "index README setup guide/README guide/templates/a templates/b next wip/a wip/ready"
    names += " internal/a deep/internal/a top deep/top x.tmp quiet both/README both/index"
    pages = {f"{name}.md": "" for name in names.split()}
    pages |= {"setup.md": front("id: doc-17\nslug: other"), "My Page.markdown": ""}
    headings = {"Déjà & vu": "alder", "1. `a_b`": "birch", "1 a_b": "cedar", "C {#own}": "elm"}
    pages["quiet.md"] = "".join(f"## {name}\n\n{word}\n\n" for name, word in headings.items())
    files = {
        "base.yml": "draft_docs: |\n  next.md\n  wip/*\n  !wip/ready.md\n"
        "markdown_extensions: [attr_list]",
        "mkdocs.yml": "INHERIT: base.yml\nsite_name: Kiln\ndocs_dir: pages\nnot_in_nav: quiet.md\n"
        "exclude_docs: |\n  internal/  \n  /top.md\n  # A comment\n  *.tmp.md\n  both/index.md",
    }
    write_files(tmp_path, files | marked("pages", pages))
    found = compare(
        tmp_path, "pages", "site", "mkdocs", "build", "--quiet", words=headings.values()
    )
    assert {"setup/", "both/", "wip/ready/", "My Page/"} <= found

    write_files(tmp_path, {"base.yml": "use_directory_urls: false"})
    assert "next.html" in compare(tmp_path, "pages", "site", "mkdocs", "build", "--quiet")


def test_sphinx(tmp_path):
    names = "skip.rst skip.md note.md guide/README.rst guide/index.rst a.private.rst"
    names += " guide/b.private.rst drafts/a.rst guide/drafts/a.rst later.rst more.rst own.rst"
    names += " old/deep/a.rst theme/a.rst static/a.rst top.txt.rst other/a.rst guide/_a.rst"
    names += " wip.rst guide/wip.rst"
    pages = dict.fromkeys(names.split(), "")
    pages["index.rst"] = "Kiln\n====\n\n.. include:: own.rst\n\n.. only:: internal\n\n   MARK99K"
    pages["guide/README.rst"] = "1. Déjà_vu & a.b\n================\n\nalder"
    settings = """
extensions = ["myst_parser"]
OLD = ["old"]
exclude_patterns = ["skip.*", "**.private.rst", "drafts/*", "own.rst", "**/wip.rst"] + OLD
exclude_patterns += ["later.rst"]
exclude_patterns.append("more.rst")
include_patterns = ["*", "guide/**", "old/**", "drafts/**", "theme/**", "static/**"]
templates_path = ["theme"]
html_static_path = ["static"]
"""
    write_files(tmp_path, {"docs/conf.py": settings} | marked("docs", pages))
    found = compare(tmp_path, "docs", "out", "sphinx-build", "-Q", "docs", "out", words=["alder"])
    assert {"guide/README.html", "guide/", "note.html", "wip.html"} <= found


def test_vitepress_keeps_other_scripts_and_starts_no_anchor_with_a_digit():
    headings = ["1. Déjà_vu & “a.b”", "安装", "安装"]
    assert list(anchors_by("vitepress", headings)) == ["_1-deja-vu-a-b", "安装", "安装-1"]


def test_mdbook(tmp_path):
    summary = """# Summary

[Start](README.md)

# Part

- [Guide](guide/readme.md)
  - [Spaced](<guide/my page.md>)
  - [Encoded](./guide/other%20page.md)
- [Later]()
<!-- - [Commented](commented.md) -->
- [Named][named]

[named]: named.md
"""
    pages = ["guide/readme.md", "guide/my page.md", "guide/other page.md", "named.md", "404.md"]
    pages = dict.fromkeys([*pages, "wip.md", "commented.md", "part.md"], "")
    pages["README.md"] = "{{#include part.md}}"
    files = {"book.toml": '[book]\ntitle = "Kiln"\nsrc = "text"', "text/SUMMARY.md": summary}
    write_files(tmp_path, files | marked("text", pages))
    found = compare(tmp_path, "text", "book", "mdbook", "build", copies=["print.html"])
    assert {"", "guide/", "guide/my page.html", "named.html"} <= found


HUGO_SETTINGS = """
disableKinds = ["taxonomy", "term", "rss", "sitemap"]
ignoreFiles = ['secret\\.md$', '/private/']
disableLanguages = ["fr"]
[languages.en]
weight = 1
[languages.de]
weight = 2
[languages.fr]
weight = 3
[frontmatter]
date = [":filename", ":default"]
expiryDate = ["until", ":default"]
[uglyURLs]
ugly = true
[permalinks.page]
posts = "/:year/:month/:slug/"
notes = "/n/:sections[1:]/:contentbasename/"
[permalinks.section]
posts = "/journal/"
[[cascade]]
draft = true
[cascade.target]
path = "{/labs,/labs/**}"
[[module.mounts]]
source = "content"
target = "content"
files = ["! unmounted/*"]
"""
HUGO_PAGES = {
    "_index.md": "title: Kiln",
    "Getting Started.md": "title: A",
    "Q & A (v1.2).md": "title: A",
    "README.md": "id: other",
    "_under.md": "title: A",
    "#auto.md": "title: A",
    "about.md": "title: A",
    "about.de.md": "slug: Über uns",
    "about.fr.md": "title: A",
    "secret.md": "title: A",
    "private/a.md": "title: A",
    "unmounted/a.md": "title: A",
    "moved.md": "url: /Moved\nslug: no",
    "file.md": "url: /a/b.html",
    "01-basics/x.md": "slug: y",
    "blog/one/index.md": "slug: first",
    "blog/one/part.md": "title: A",
    "blog/two/index.md": "draft: true",
    "blog/two/part.md": "title: A",
    "ugly/a.md": "title: A",
    "posts/_index.md": "title: A",
    "posts/titled.md": "title: Tea & Cake, Twice!\ndate: 2020-03-04T23:00:00-05:00",
    "posts/2020-05-06-named.md": "title: A",
    "posts/2099-05-06-soon.md": "title: A",
    "notes/deep/_index.md": "title: A",
    "notes/deep/b.md": "slug: no",
    "launch.md": "publishDate: 2099-01-01",
    "dated.md": "date: 2099-01-01",
    "early.md": "date: 2099-01-01\npublishDate: 2001-01-01",
    "edited.md": "lastmod: 2099-01-01",
    "old.md": "expiryDate: 2001-01-01",
    "older.md": "unpublishdate: 2001-01-01",
    "until.md": "until: 2001-01-01",
    "lasting.md": "expiryDate: 2099-01-01",
    "merged.md": "base: &base {draft: true}\n<<: *base",
    "never.md": "build: {render: never}",
    "link.md": "build: {render: link}",
    "quiet.md": "build: {list: never}",
    "headless/index.md": "headless: true",
    "labs/a.md": "title: A",
    "draft-section/_index.md": "draft: true",
    "draft-section/a.md": "title: A",
    "v9/_index.md": "cascade: {draft: true}",
    "v9/deep/a.md": "title: A",
    "v9/ready.md": "draft: false",
    "v10/_index.md": "cascade: [{publishDate: 2099-01-01, target: {kind: page}}]",
    "v10/a.md": "title: A",
    "parts/_index.md": "cascade: {build: {render: never}}",
    "parts/a.md": "title: A",
    "parts/shown.md": "build: {list: never}",
    "dev/_index.md": "cascade: {draft: true, target: {environment: development}}",
    "dev/a.md": "title: A",
}


def test_hugo(tmp_path):
    pages = {path: front(keys) for path, keys in HUGO_PAGES.items()}
    pages["json.md"] = '{"title": "A", "draft": true}'
    layouts = dict.fromkeys(["layouts/single.html", "layouts/list.html"], "{{ .RawContent }}")
    write_files(tmp_path, {"hugo.toml": HUGO_SETTINGS} | layouts | marked("content", pages))
    found = compare(tmp_path, "content", "public", "hugo", "--noBuildLock")
    assert {"getting-started/", "blog/first/", "Moved/", "01-basics/y/", "v9/ready/"} <= found
