"""Which pages the navigation shows together, in the layouts that generators use."""

import json

import pytest

from fanlight.content.settings import DocsSettings
from fanlight.discovery.site.connections import connections_of
from fanlight.discovery.view import Navigation
from support.docs import Served
from support.paths import write_files

ENGLISH = "Trim the wick in the evening, and then you can light it."
GERMAN = "Der Docht wird am Abend gekürzt, und dann ist die Lampe für die Nacht bereit."
I18N = "i18n/de/docusaurus-plugin-content-docs"


class Docs:
    def __init__(self, folder, files, sources=()):
        write_files(folder, files)
        named = [{"name": name, "location": str(folder / name)} for name in sources]
        where = {"sources": named} if sources else {"docs": folder}
        with Served(DocsSettings(**where)) as site:
            self.snapshot = site.snapshot
        self.navigation = Navigation(self.snapshot, lambda path: False)
        self.tree = self.navigation.tree

    def _at(self, route):
        return self.tree.at(route), self.tree.edition_at(self.tree.at(route))

    def sidebar(self, route):
        def pages(branch):
            yield from [branch.index.route] if branch.index else []
            for child in branch.children:
                yield from pages(child)

        return list(pages(self.navigation.sidebars.at(*self._at(route))))

    def switches(self, route):
        return {
            switch.title: [(choice.name, choice.target.route) for choice in switch.choices]
            for switch in self.navigation.switches.at(*self._at(route))
        }

    def notice(self, route):
        found = self.navigation.switches.notice(*self._at(route))
        return found and (found.standing, found.latest.target.route, found.latest.is_same_page)

    def listing(self, route):
        return [node.route for node in self.navigation.sidebars.listing(self.tree.at(route))]

    def around(self, route):
        return [p and p.route_path for p in self.tree.at(route).around]

    def connections(self, route):
        return connections_of(self.tree.at(route).page, self.snapshot, self.tree)


@pytest.fixture
def docs(tmp_path):
    return lambda files, **options: Docs(tmp_path, files, **options)


def titled(*paths, text=ENGLISH):
    return {path: f"# {path.rpartition('/')[2].partition('.')[0]}\n\n{text}\n" for path in paths}


@pytest.fixture
def versioned(docs):
    copies = [f"{s}/{v}/a.md" for s in ("api", "use") for v in ("v9", "v10", "draft")]
    old = "use/v9/old/moved.md", "use/v9/deep/dropped.md"
    files = titled("about.md", *copies, *old, "use/v10/new/moved.md", "use/v10/deep/kept.md")
    return docs(files | {"use/v9/b.md": "# Before", "use/v10/b.md": "# After"})


def test_the_sidebar_shows_one_version_of_each_series_with_the_shared_pages(versioned):
    old = ["/use/v9/a", "/use/v9/b", "/use/v9/deep/dropped", "/use/v9/old/moved"]
    assert versioned.sidebar("/api/v9/a") == ["/about", "/api/v9/a", *old]
    assert versioned.sidebar("/about")[:3] == ["/about", "/api/v10/a", "/use/v10/a"]
    assert versioned.listing("/api") == ["/api/v10", "/api/v9", "/api/draft"]


def test_previous_and_next_never_cross_into_another_version(versioned):
    assert versioned.around("/api/v10/a") == ["/about", "/use/v10/a"]
    assert versioned.around("/api/v9/a") == [None, "/use/v9/a"]
    assert versioned.around("/use/v9/old/moved") == ["/use/v9/deep/dropped", None]


@pytest.mark.parametrize(
    ("route", "notice"),
    [
        ("/use/v9/a", ("old", "/use/v10/a", True)),
        ("/use/v9/b", ("old", "/use/v10/b", True)),
        ("/use/v9/old/moved", ("old", "/use/v10/new/moved", True)),
        ("/use/v9/deep/dropped", ("old", "/use/v10/deep/kept", False)),
        ("/use/v9", ("old", "/use/v10", True)),
        ("/use/draft/a", ("unreleased", "/use/v10/a", True)),
        ("/use/v10/a", None),
        ("/about", None),
    ],
)
def test_a_notice_leads_to_the_same_page_in_the_latest_version_or_the_nearest(
    versioned, route, notice
):
    assert versioned.notice(route) == notice


def test_docusaurus_keeps_versions_and_languages_apart(docs):
    german = f"{I18N}/current/a.md", f"{I18N}/version-1.0/a.md"
    english = "docs/a.md", "docs/b.md", "versioned_docs/version-1.0/a.md"
    site = docs(titled(*english) | titled(*german, text=GERMAN))
    old = f"/{I18N}/version-1.0/a"
    assert site.sidebar(old) == [old]
    assert site.sidebar("/docs/a") == ["/docs/a", "/docs/b"]
    assert site.switches(old) == {
        "Version": [("current", f"/{I18N}/current/a"), ("1.0", old)],
        "Language": [("English", "/versioned_docs/version-1.0/a"), ("Deutsch", old)],
    }


def test_translations_by_suffix_have_their_own_sidebar_in_the_originals_order(docs):
    files = titled("index.md", "use/index.md", "use/a.md", "use/z.md")
    files |= titled("index.de.md", "use/index.de.md", "use/a.de.md", "use/z.de.md", text=GERMAN)
    site = docs(files | {"mkdocs.yml": "docs_dir: .\nnav: [index.md, use/z.md, use/a.md]"})
    assert site.sidebar("/use/a.de") == ["/index.de", "/use/index.de", "/use/z.de", "/use/a.de"]
    assert site.sidebar("/use/a") == ["/", "/use", "/use/z", "/use/a"]
    assert site.listing("/use") == ["/use/z", "/use/a"]
    assert site.listing("/use/index.de") == ["/use/z.de", "/use/a.de"]
    assert site.switches("/use") == {
        "Language": [("English", "/use"), ("Deutsch", "/use/index.de")]
    }
    assert site.tree.at("/use/a").title == "a"


def test_the_source_switch_opens_the_home_of_a_source_that_has_no_index_page(docs):
    site = docs(titled("law/about/antitrust.md", "law/b.md", "book/c.md"), sources=["law", "book"])
    assert site.switches("/book/c") == {"Source": [("book", "/book"), ("law", "/law")]}


def test_an_orphan_is_in_search_but_in_no_navigation(docs):
    site = docs(
        {
            "index.rst": ":orphan:\n\nHome\n====\n\n.. toctree::\n\n   a\n   z\n",
            "a.rst": "A\n=\n",
            "b.rst": ":orphan:\n\nB\n=\n",
            "c.md": "---\norphan: true\n---\n# C",
            "d.ipynb": json.dumps({"cells": [], "metadata": {"nbsphinx": {"orphan": True}}}),
            "z.rst": ":orphan:\n\nZ\n=\n",
        }
    )
    assert site.sidebar("/b") == ["/", "/a", "/z"]
    assert (site.around("/z"), site.around("/b")) == (["/a", None], [None, None])
    assert len(site.snapshot.pages) == 6


def test_sources_that_end_in_a_version_are_one_source(docs):
    files = titled("api/v2/a.md", "api/v3/b.md", "book/index.md", "book/c.md")
    site = docs(files, sources=["api/v2", "api/v3", "book"])
    assert site.switches("/book/c") == {"Source": [("api", "/api/v3"), ("book", "/book")]}
    assert site.switches("/api/v2/a")["Version"] == [("v3", "/api/v3/b"), ("v2", "/api/v2/a")]
    assert site.sidebar("/book/c") == ["/book", "/book/c"]
    assert site.sidebar("/") == ["/api/v3/b", "/book", "/book/c"]
    assert site.around("/book") == [None, "/book/c"]


@pytest.mark.parametrize(
    "files",
    [
        {"blog/2024-01-05/index.md": "# Fog", "blog/2024-02-05/index.md": "# Ice"},
        {"releases/v1.1/index.md": "# Release 1.1", "releases/v1.2/index.md": "# Release 1.2"},
        titled("dev/setup.md", "setup.md", "next/steps.md"),
    ],
)
def test_folders_that_only_look_like_versions_stay_in_the_sidebar(docs, files):
    site = docs(files)
    assert (len(site.sidebar("/")), site.switches("/")) == (len(files), {})


def test_a_landing_page_beside_the_versions_makes_none_of_them_old(docs):
    site = docs(titled("index.md", *(f"v{n}/{p}.md" for n in (1, 2) for p in ("index", "a"))))
    assert (site.notice("/v2/a"), site.notice("/v1")) == (None, ("old", "/v2", True))
    assert site.sidebar("/") == ["/", "/v2", "/v2/a"]


def test_an_unlisted_version_is_not_the_latest(docs):
    files = titled("v1/a.md", "v2/a.md") | {"v2/_index.md": "---\ncascade: {hidden: true}\n---"}
    site = docs(files)
    assert (site.notice("/v1/a"), site.notice("/v2/a")) == (None, ("unreleased", "/v1/a", True))


@pytest.mark.parametrize(
    "front",
    [
        "build: {render: never}",
        "_build: {list: false}",
        "headless: true",
        "unlisted: true",
        "nav_exclude: true",
        "sidebar: {hidden: true}",
        "hidden: true",
        "toc_hide: true",
    ],
)
def test_an_unlisted_page_is_in_no_part_of_the_navigation(docs, front):
    files = {"a.md": "# Wick\n\n[B](b.md)", "c.md": "# Lens"}
    site = docs(files | {"b.md": f"---\n{front}\n---\n# B\n\n[A](a.md) and the lens."})
    assert site.sidebar("/b") == site.listing("/") == ["/a", "/c"]
    assert (site.around("/a"), site.around("/b")) == ([None, "/c"], [None, None])
    assert (site.connections("/a").links, site.connections("/a").backlinks) == ([], [])
    assert site.connections("/c").mentions == []


def test_a_cascade_reaches_the_pages_that_it_targets_unless_they_say_otherwise(docs):
    rules = "[{build: {list: never}, target: {path: '{/x,/x/**}'}}]"
    own = "build: {render: always}\ncascade: {build: {render: never, list: local}}"
    files = titled("x/deep/a.md", "y.md", "terms/b.md") | {
        "_index.md": f"---\ncascade: {rules}\n---",
        "x/own.md": "---\nbuild: {list: always}\n---",
        "terms/_index.md": f"---\n{own}\n---",
    }
    site = docs(files)
    assert site.sidebar("/") == ["/", "/terms", "/x/own", "/y"]
    assert (site.listing("/terms"), site.listing("/x")) == (["/terms/b"], ["/x/own"])


def test_a_hidden_group_of_the_navigation_hides_the_pages_that_no_other_lists(docs):
    groups = [{"group": "Ours", "hidden": True, "pages": ["a", "b"]}, {"pages": ["b"]}]
    site = docs(titled("a.md", "b.md") | {"docs.json": json.dumps({"navigation": groups})})
    assert site.sidebar("/") == ["/b"]


def test_parts_of_pages_are_unlisted_but_whole_pages_are_not(docs):
    files = titled("snippets/editor.md", "whole.md", "_posts/news.md", "errors/404.md", "404.md")
    includes = "".join(f'--8<-- "{name}.md"\n\n' for name in ("whole", "bare", "_titled"))
    parts = {"snippets/unused.md": "Words.", "bare.md": "More.", "_titled.md": "# Part"}
    site = docs(files | parts | {"index.md": f"# Home\n\n{includes}"})
    assert sorted(site.sidebar("/")) == [
        *("/", "/_posts/news", "/errors/404", "/snippets/editor", "/whole")
    ]


def test_a_sidebar_title_names_its_page_but_overview_names_no_folder(docs):
    files = {
        "auth/index.md": "---\ntitle: Signing in\nsidebarTitle: Overview\n---",
        "auth/a.md": "---\ntitle: All about tokens\nsidebarTitle: Tokens\n---",
    }
    tree = docs(files).tree
    assert (tree.at("/auth").title, tree.at("/auth/a").title) == ("Signing in", "Tokens")


def test_namesakes_are_told_apart_and_copies_are_shown_once(docs):
    namesakes = titled("page/use/Store.md", "site/use/Store.md", text="[Home](/index.md)")
    copies = titled("v1/a.md", "v2/a.md", text="[Home](/index.md)")
    found = docs(namesakes | copies | {"index.md": "# Home"}).connections("/")
    labels = [(page.route_path, found.places.get(page)) for page in found.backlinks]
    assert labels == [("/page/use/Store", "Page"), ("/site/use/Store", "Site"), ("/v2/a", None)]


def test_a_books_sections_are_nested_under_their_chapters(tmp_path):
    summary = "# Summary\n\n- [One](1.md)\n  - [Wicks](1-1.md)\n- [Two](2.md)\n"
    files = {"SUMMARY.md": summary, "1.md": "# One", "1-1.md": "# Wicks", "2.md": "# Two"}
    tree = Docs(tmp_path, files).tree
    assert [node.route for node in tree.root.children if node.is_nested] == ["/1-1"]
