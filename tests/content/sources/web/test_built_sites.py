"""A site that a real generator built is crawled to the same pages as its folder gives."""

import re
import subprocess

import pytest

from support.paths import write_files
from support.programs import program

PAGES = {
    "guide/fire.md": "# Fire\n\nThen [cool it](../cool.md#slowly).\n\n```sh\nkiln fire\n```",
    "guide/index.md": "# Guide\n\n| Cone | °C |\n|---|---|\n| 6 | 1222 |",
    "cool.md": "# Cool\n\n## Slowly\n\nSee the [guide](guide/index.md).",
    "my café.md": "# Café\n\nText.",
    "orphan.md": "# Orphan\n\nNothing links here.",
}
DOCS = {f"docs/{path}": text for path, text in PAGES.items()}
MKDOCS = DOCS | {
    "docs/index.md": "# Kiln\n\nHome.",
    "mkdocs.yml": "site_name: Kiln\nsite_dir: out\nsite_url: $URL\n"
    "nav: [index.md, guide/index.md, guide/fire.md, cool.md]",
}
SPHINX = DOCS | {
    "docs/index.rst": "Kiln\n====\n\n.. toctree::\n\n   guide/index\n   guide/fire\n   cool",
    "docs/conf.py": 'extensions = ["myst_parser"]\nmyst_heading_anchors = 2',
}
LAYOUT = "<main>{{ .Content }}{{ range .Pages }}<a href='{{ .RelPermalink }}'>A</a>{{ end }}</main>"
HUGO = {f"content/{path.replace('index', '_index')}": text for path, text in PAGES.items()} | {
    "content/_index.md": "---\naliases: [/start/]\n---\n# Kiln\n\n[Start](start/)",
    "hugo.toml": 'baseURL = "$URL"\npublishDir = "out"\ndisableKinds = ["taxonomy", "term"]\n'
    '[markup.goldmark.renderHooks.link]\nuseEmbedded = "always"',
    "layouts/single.html": LAYOUT,
    "layouts/list.html": LAYOUT,
}


@pytest.mark.parametrize(
    ("files", "command"),
    [(MKDOCS, "mkdocs build -q"), (SPHINX, "sphinx-build -Q docs out"), (HUGO, "hugo")],
    ids=["mkdocs", "sphinx", "hugo"],
)
def test_the_same_pages_are_served_and_none_is_downloaded_twice(
    host, open_url, tmp_path, files, command
):
    site, (name, *words) = host({}), command.split()
    url, project = f"{site.url}/kiln/", tmp_path / "project"
    write_files(project, {path: text.replace("$URL", url) for path, text in files.items()})
    subprocess.run([program(name), *words], cwd=project, check=True)
    site.add_folder(project / "out", "/kiln/")

    def pages(docs):
        return [
            (
                page.source_path,
                page.published_url.removesuffix("index.html"),
                re.sub(r"\]\([^)]*\)", "]", page.text),
                docs.links(page.id),
            )
            for page in docs.pages
        ]

    expected = pages(open_url(project / "out", site_url=url))
    assert len(expected) == len(PAGES) + 1
    assert pages(open_url(url)) == expected
    site.downloads.clear()
    site.requests.clear()
    assert pages(open_url(url)) == expected
    assert len(site.requests) > len(expected)
    assert site.downloads == []
