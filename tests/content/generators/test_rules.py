"""The rules of the generators that the tests do not run, and those that hold in any folder."""

import json

import pytest

from fanlight.capabilities.errors import SetupError
from fanlight.content.check import check_docs
from fanlight.content.settings import DocsSettings
from support.paths import write_files

SITE = "https://example.com/"
WITHHELD = None


def front(keys):
    return f"---\n{keys}\n---\nText"


DOCUSAURUS = """
const hidden: string[] = ['internal/**'];
export default {
  title: "Kiln's // docs", // exclude: ['intro.md']
  presets: [['classic', {
    docs: {exclude: [...GlobExcludeDefault, ...hidden, '**/*.{wip,old}.md'], url: (p) => `${p}`},
    sitemap: {exclude: ['intro.md']},
  } satisfies Preset.Options]],
  plugins: [['@docusaurus/plugin-content-docs',
    {id: 'next', path: 'next', includeCurrentVersion: false}]],
};
"""
JEKYLL = """
exclude: [notes.md, "*.tmp.md", private]
include: [_pages]
permalink: pretty
collections:
  memos: {output: false}
  unsaid: {}
  docs: {output: true, permalink: "/docs/:path/"}
  guides: {output: true}
defaults:
  - {scope: {path: wip}, values: {published: false}}
  - {scope: {path: wip/done}, values: {published: true}}
"""
MINTLIFY = {"navigation": {"pages": ["index", "staff", "open"]}}

# For each generator: its settings, then each page's text and its address.
PROJECTS = {
    "docusaurus": (
        {"docusaurus.config.ts": DOCUSAURUS, "versions.json": '["2.0"]'},
        {
            "docs/intro.md": ("", "docs/next/intro"),
            "docs/_wip.md": ("", WITHHELD),
            "docs/_parts/a.md": ("", WITHHELD),
            "docs/internal/a.md": ("", WITHHELD),
            "docs/a.wip.md": ("", WITHHELD),
            "next/a.md": ("", WITHHELD),
            "blog/_a.md": ("", WITHHELD),
            "blog/2020-01-02-hello.md": ("", "blog/2020/01/02/hello"),
            "versioned_docs/version-2.0/internal/a.md": ("", WITHHELD),
            "versioned_docs/version-2.0/guides/guides.md": ("", "docs/guides/"),
            "versioned_docs/version-2.0/api/index.md": (front("id: api-home"), "docs/api/"),
            "versioned_docs/version-2.0/guides/a.md": (front("slug: sub/a"), "docs/guides/sub/a"),
            "versioned_docs/version-2.0/guides/b.md": (front("slug: /top"), "docs/top"),
            "versioned_docs/version-2.0/01-use/02-c.md": (front("id: d"), "docs/use/d"),
            "versioned_docs/version-2.0/1.0-notes.md": ("", "docs/1.0-notes"),
        },
    ),
    "jekyll": (
        {"_config.yml": JEKYLL},
        {
            "index.md": (front("title: A"), ""),
            "pages/about.md": (front("permalink: /about/"), "about/"),
            "pages/team.md": (front("slug: no"), "pages/team/"),
            "_pages/a.md": (front("permalink: /a.html"), "a.html"),
            "_docs/firing.md": (front("title: A"), "docs/firing/"),
            "_docs/soon.md": (front("date: 2099-01-01 10:00:00 +0200"), WITHHELD),
            "_docs/_part.md": (front("title: A"), WITHHELD),
            "_guides/glaze.md": (front("title: A"), "guides/glaze/"),
            "news/_posts/2020-1-2-Hi you.md": (
                front("category: Pots"),
                "news/pots/2020/01/02/Hi-you/",
            ),
            "_posts/2099-01-01-launch.md": (front("title: A"), WITHHELD),
            "_posts/2020-01-01-moved.md": (front("date: January 1, 2099"), WITHHELD),
            "_posts/undated.md": (front("title: A"), WITHHELD),
            "future-page.md": (front("date: 2099-01-01"), "future-page/"),
            "notes.md": ("", WITHHELD),
            "deep/a.tmp.md": (front("title: A"), WITHHELD),
            "private/a.md": (front("title: A"), WITHHELD),
            "_memos/pay.md": (front("title: A"), WITHHELD),
            "_unsaid/a.md": (front("title: A"), WITHHELD),
            "_includes/a.md": ("", WITHHELD),
            "wip/new.md": (front("title: A"), WITHHELD),
            "wip/own.md": (front("published: true"), "wip/own/"),
            "wip/done/a.md": (front("title: A"), "wip/done/a/"),
        },
    ),
    "mintlify": (
        {"docs.json": json.dumps(MINTLIFY), ".mintignore": "internal/\n*.draft.mdx"},
        {
            "index.mdx": ("", ""),
            "stray.mdx": (front("slug: no"), "stray"),
            "staff.mdx": (front('groups: ["admin"]'), WITHHELD),
            "open.mdx": (front("groups: [admin]\npublic: true"), "open"),
            "internal/prices.mdx": ("", WITHHELD),
            "a.draft.mdx": ("", WITHHELD),
            "snippets/a.mdx": ("", WITHHELD),
            "README.md": ("", WITHHELD),
        },
    ),
    "vitepress": (
        {
            ".vitepress/config.mts": """export default defineConfig({
                srcDir: 'src', srcExclude: ['TODO.md', '**/parts'],
                rewrites: {'en/:rest*': ':rest*'},
            })"""
        },
        {
            "src/en/guide/index.md": ("", "guide/"),
            "src/deep/TODO.md": ("", "deep/TODO.html"),
            "src/TODO.md": ("", WITHHELD),
            "src/deep/parts/a.md": ("", WITHHELD),
            "src/[name].md": ("", WITHHELD),
        },
    ),
    "starlight": (
        {"astro.config.mjs": "export default defineConfig({integrations: [starlight({})]})"},
        {
            "src/content/docs/Guides/My v1.2.mdx": ("", "guides/my-v12/"),
            "src/content/docs/a.md": (front("slug: x/y"), "x/y/"),
            "src/content/docs/_a.md": ("", WITHHELD),
        },
    ),
    "gitbook": (
        {".gitbook.yaml": "root: ./book", "book/SUMMARY.md": "* [A](use/README.md)\n* [B](b.md)"},
        {
            "book/README.md": ("", ""),
            "book/use/README.md": ("", "use"),
            "book/b.md": (front("if: visitor.claims.staff"), WITHHELD),
            "book/c.md": ("", WITHHELD),
            "book/SUMMARY.md": (None, WITHHELD),
        },
    ),
    "jupyter book": (
        {
            "_toc.yml": "root: intro\nchapters:\n- glob: use/*\n- file: old.md",
            "_config.yml": "only_build_toc_files: true\nexclude_patterns: [old.md]",
        },
        {
            "intro.md": ("", "intro.html"),
            "use/a.md": ("", "use/a.html"),
            "old.md": ("", WITHHELD),
            "stray.md": ("", WITHHELD),
        },
    ),
    "MkDocs's plugins": (
        {
            "mkdocs.yml": "plugins: [meta, exclude: {glob: ['*.tmp.md'], regex: ['old/']}]",
            "docs/wip/.meta.yml": "draft: true",
        },
        {
            "docs/wip/deep/a.md": ("", WITHHELD),
            "docs/old.md": ("", "old/"),
            "docs/deep/a.tmp.md": ("", WITHHELD),
            "docs/old/a.md": ("", WITHHELD),
        },
    ),
    "Hugo's mounts": (
        {"hugo.toml": "[[module.mounts]]\nsource = 'content/en'\ntarget = 'content/docs'"},
        {"content/en/a.md": ("", "docs/a/"), "content/LICENSE.md": ("", WITHHELD)},
    ),
    "a list that only code knows": (
        {
            "conf.py": "exclude_patterns = ['a.rst'] + find_internal()\n"
            "if x:\n  exclude_patterns += ['b*']"
        },
        {
            "index.rst": (".. toctree::\n\n   a\n   b\n   c", ""),
            "a.rst": ("", WITHHELD),
            "b.rst": ("", WITHHELD),
            "c.rst": ("", "c.html"),
            "internal/index.rst": (".. toctree::\n\n   d", WITHHELD),
            "internal/d.rst": ("", WITHHELD),
        },
    ),
    "no generator": (
        {"config.toml": "name = 'app'", "docs.json": "[]", "SUMMARY.md": "[A](a.md)"},
        {
            "SUMMARY.md": (None, "SUMMARY"),
            "_wip.md": ("", "_wip"),
            "templates/a.md": ("", "templates/a"),
            "_templates/a.rst": ("", "_templates/a"),
            "snippets/a.md": (front("groups: [admin]\nid: no"), "snippets/a"),
            "_posts/2099-01-01-a.md": (front("expiryDate: 2001-01-01"), "_posts/2099-01-01-a"),
            "broken.md": (front("title: a: b\ndate: 2099-01-01"), "broken"),
            "_drafts/a.md": ("", WITHHELD),
            "draft.md": (front("draft: true"), WITHHELD),
        },
    ),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_each_page_is_withheld_or_has_its_generators_address(served, options_for, name):
    settings, pages = PROJECTS[name]
    files = {path: text for path, (text, _) in pages.items() if text is not None}
    options = options_for(settings | files, site_url=SITE)
    published = served(options).snapshot.all_pages
    found = {page.source_path: page.published_url.removeprefix(SITE) for page in published}
    assert found == {path: address for path, (_, address) in pages.items() if address is not None}
    named = {entry["file"] for entry in check_docs(options).as_json()["withheld"]}
    assert named >= pages.keys() - found.keys()
    preview = served(options.model_copy(update={"drafts": True})).snapshot.all_pages
    assert {page.source_path for page in preview} == pages.keys()


@pytest.mark.parametrize("folder", [".", "site", "site/content", "site/content/docs"])
def test_the_rules_hold_from_whichever_folder_is_served(served, tmp_path, folder):
    files = {
        "site/hugo.yaml": "ignoreFiles: [secret]",
        "site/content/_index.md": front("cascade: {draft: true, target: {path: /docs/v9/**}}"),
        **{f"site/content/docs/{name}.md": "" for name in ("My Page", "secret", "v9/a")},
    }
    settings = DocsSettings(docs=write_files(tmp_path, files) / folder, site_url=SITE)
    found = {page.published_url for page in served(settings).pages}
    assert found - {SITE} == {f"{SITE}docs/my-page/"}


def test_the_sites_address_may_name_the_folder_that_is_served(served, tmp_path):
    files = {"docusaurus.config.js": "", "docs/guides/guides.md": ""}
    for folder, site in (
        (".", SITE),
        ("docs", f"{SITE}docs"),
        ("docs/guides", f"{SITE}docs/guides"),
    ):
        settings = DocsSettings(docs=write_files(tmp_path, files) / folder, site_url=site)
        assert served(settings).pages[0].published_url == f"{SITE}docs/guides/"


@pytest.mark.parametrize("target", ["pages", "../elsewhere"])
def test_the_rules_hold_when_the_generators_folder_is_a_link(served, tmp_path, target):
    project = write_files(tmp_path / "project", {"mkdocs.yml": "exclude_docs: b.md"})
    write_files(project / target, {"a.md": "", "b.md": ""})
    (project / "docs").symlink_to(target)
    (page,) = served(DocsSettings(docs=project / "docs")).pages
    assert page.source_path == "a.md"


def test_a_generators_own_output_can_be_served(served, tmp_path):
    write_files(tmp_path, {"_config.yml": "", "_site/_a/b.html": "<h1>Built</h1><p>Text</p>"})
    assert served(DocsSettings(docs=tmp_path / "_site")).pages[0].title == "Built"


def test_a_link_to_the_generators_address_resolves(check):
    files = {"_config.yml": JEKYLL, "_docs/firing.md": "", "index.md": "[a](/docs/firing/)"}
    assert check(files).broken_links == []


@pytest.mark.parametrize(
    "block",
    [
        '{\n  "draft": true,\n}\n',
        '{"title": "A", "draft": true,}\n',
        '{ "title": "A",\n  "draft": true }\n',
        "---\nbase: &b\n  draft: true\n<<: *b\n---\n",
        "---\n{title: a: b, draft: true}\n---\n",
        "---\ntitle: a: b\ndraft: false\n---\n",
        '+++\n"draft" = tru\n+++\n',
        "---\ntitle: Open\n\n# A comment\n",
        "\ufeff\ufeff---\ndraft: true\n---\n",
    ],
)
def test_front_matter_that_may_mean_a_draft_withholds_the_page(check, block):
    block = block.replace("\n\n# A comment\n", "\n# A comment\ndraft: true\n")
    report = check({"index.md": "", "a.md": f"{block}\nText"})
    assert (report.pages, [problem.file for problem in report.withheld]) == (1, ["a.md"])


def test_broken_front_matter_with_a_generators_key_withholds_under_that_generator(check):
    files = {
        "hugo.toml": "",
        "content/_index.md": "",
        "content/a.md": front("title: a: b\npublishDate: soon"),
        "content/v9/_index.md": front("title: a: b\ncascade:\n  draft: true"),
        "content/v9/b.md": "",
    }
    report = check(files)
    assert (report.pages, report.faulty) == (1, True)
    assert "content/a.md: withheld: its front matter has `publishdate`, and is" in report.as_text()


def test_broken_settings_that_may_exclude_pages_stop_the_start(load):
    with pytest.raises(
        SetupError, match=r"^Cannot tell which pages are published: mkdocs\.yml cannot be parsed"
    ):
        load({"mkdocs.yml": "nav: [\nexclude_docs: a.md", "docs/a.md": ""})


@pytest.mark.parametrize(
    ("extensions", "rule", "is_included"),
    [
        ("[pymdownx.snippets]", "exclude_docs", True),
        ("[]", "exclude_docs", False),
        ("[pymdownx.snippets]", "draft_docs", False),
    ],
)
def test_an_excluded_file_is_included_only_where_the_generator_would(
    load, extensions, rule, is_included
):
    files = {
        "mkdocs.yml": f"markdown_extensions: {extensions}\n{rule}: part.md",
        "docs/index.md": '--8<-- "part.md"',
        "docs/part.md": "Shared words",
    }
    (page,) = load(files).pages
    assert ("Shared words" in page.text) == is_included


def test_a_page_with_no_published_address_is_cited_by_our_own_anchor(served, project):
    files = {
        "docs/.vitepress/config.ts": "export default { rewrites: (path) => path }",
        "docs/a.md": "# A\n\n## 1. Kilns\n\nFire the kiln.",
    }
    answer = served(project(files, site_url="https://example.com")).call("ask", question="kiln")
    assert answer["sources"][0]["section"] == {"heading": "1. Kilns", "anchor": "1-kilns"}
    assert "(/a#1-kilns)" in answer["answer"]
