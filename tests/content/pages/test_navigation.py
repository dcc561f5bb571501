import json

import pytest

from fanlight.content.check import check_docs
from fanlight.content.tree.nodes import Tree

PAGES = {"docs/a.md": "# A", "docs/use/b.md": "# B", "docs/z.md": "# Z", "docs/stray.md": ""}
MINTLIFY = {"navigation": [{"group": "All", "pages": ["z", {"pages": ["use/b"]}, "a"]}]}

VITEPRESS_WITH_IMPORTS = {
    "docs/.vitepress/config.ts": "import all from './nav/all.js'\nexport default {sidebar: all}",
    "docs/.vitepress/nav/all.ts": """import { more } from '../more'
        export default [{ text: '<code>First</code>', link: '/z.html' }, ...more()]""",
    "docs/.vitepress/more/index.ts": """export const more = (): Item[] =>
        [{ base: '/use/', items: [{ link: 'b' }] }, { link: '/a#top' }]""",
}
VITEPRESS_BESIDE_PAGES = {
    "docs/.vitepress/config.ts": "export default { rewrites: { 'use/:rest*': 'how/:rest*' } }",
    "docs/config.ts": """export default { sidebar: { '/': { base: '/', items: guide() } } }
        function guide(): Item[] {
          return [{ text: 'First', link: 'z' }, { link: 'how/b' }, { link: 'a' }]
        }""",
}


@pytest.mark.parametrize(
    ("files", "title"),
    [
        ({"mkdocs.yml": "x: !ENV A\nnav:\n- First: z.md\n- Use:\n  - use/b.md\n- a.md"}, "First"),
        ({"docs/SUMMARY.md": "- [First](z.md)\n  - [B](use/b.md)\n- [A](a.md)"}, "First"),
        ({"docs/index.rst": ".. toctree::\n\n   First <z>\n   use/b\n   a"}, "First"),
        ({"docs/index.md": "```{toctree}\n:glob:\nz\nuse/*\na\n```"}, "Z"),
        ({"docs/docs.json": json.dumps(MINTLIFY | {"seo": {"indexing": "all"}})}, "Z"),
        ({"sidebars.js": "const sidebars = {docs: ['z', {type: 'doc', id: 'use/b'}, 'a']}"}, "Z"),
        (VITEPRESS_WITH_IMPORTS, "First"),
        (VITEPRESS_BESIDE_PAGES, "First"),
    ],
)
def test_listed_pages_take_their_order_and_titles_and_are_no_orphans(served, project, files, title):
    settings = project(PAGES | files, project=None)
    pages = Tree(served(settings).snapshot, lambda path: False).pages
    labels = [page.label for page in pages if f"docs/{page.source_path}" in PAGES]
    assert labels == [title, "B", "A", "Stray"]
    assert check_docs(settings).orphans == ["stray.md"]


def test_a_docusaurus_category_names_and_places_its_folder(load):
    files = {"a/x.md": "", "b/y.md": "", "b/_category_.json": '{"label": "Basics", "position": 1}'}
    tree = Tree(load(files).snapshot, lambda path: False)
    assert [node.title for node in tree.root.children] == ["Basics", "A"]


def test_a_page_with_no_title_of_its_own_takes_that_of_the_navigation(load):
    assert load({"SUMMARY.md": "[Boiling](a.md)", "a.md": "Text"}).find("a").title == "Boiling"


@pytest.mark.parametrize(
    ("config", "message"),
    [("nav: [a.md, gone.md]", "lists a page that is not there: gone.md"), ("nav: [", "not used")],
)
def test_a_fault_in_the_navigation_is_reported(project, config, message):
    (omission,) = check_docs(project({**PAGES, "mkdocs.yml": config})).omissions
    assert (omission.file, message in omission.message) == ("../mkdocs.yml", True)
