import subprocess

import pytest

from fanlight.content.check import check_docs
from fanlight.content.settings import DocsSettings
from support.paths import write_files
from support.programs import program


@pytest.fixture
def repository(tmp_path):
    def make(files, *commands):
        root = write_files(tmp_path / "repository", files)
        for command in ("init -q", *commands):
            subprocess.run([program("git"), *command.split()], cwd=root, check=True)
        return root

    return make


@pytest.fixture
def paths_in(served):
    def paths(folder, **settings):
        return {page.source_path for page in served(DocsSettings(docs=folder, **settings)).pages}

    return paths


def test_every_file_of_rules_counts_and_a_tracked_file_is_not_ignored(
    paths_in, repository, tmp_path
):
    names = ["a", "top", "own", "users", "deep/near", "deep/top", "out/b", "out/added"]
    files = {f"docs/{name}.md": "" for name in names}
    files |= {".gitignore": "top.md\nout/", "docs/deep/.gitignore": "near.md\n!top.md"}
    write_files(tmp_path, {"users-rules": "users.md"})
    root = repository(
        files, "add -f docs/out/added.md", f"config core.excludesFile {tmp_path}/users-rules"
    )
    write_files(root, {".git/info/exclude": "own.md"})
    assert paths_in(root / "docs", drafts=True) == {"a.md", "deep/top.md", "out/added.md"}
    withheld = check_docs(DocsSettings(docs=root / "docs")).as_json()["withheld"]
    assert {"file": "out/b.md", "line": None, "rule": "git ignores it"} in withheld


@pytest.mark.parametrize(
    "rules",
    [{".gitignore": "site\n*.md"}, {".gitignore": "site/*\n!site/.keep"}, {"site/.gitignore": "*"}],
)
def test_a_folder_that_is_itself_ignored_is_served_when_it_is_named(paths_in, repository, rules):
    root = repository(rules | {"site/a.md": "", "site/deep/b.md": ""})
    assert paths_in(root / "site") == paths_in(root / "site", project=root) == {"a.md", "deep/b.md"}


@pytest.mark.parametrize(
    "navigation",
    [
        {"mkdocs.yml": "nav: [index.md, made/cli.md]", "docs/index.md": ""},
        {"docs/SUMMARY.md": "[CLI](made/cli.md)"},
        {"docs/index.rst": ".. toctree::\n   :glob:\n\n   made/cli\n   made/*"},
    ],
)
def test_an_ignored_page_is_served_if_the_navigation_names_it(served, repository, navigation):
    files = {".gitignore": "made/", "docs/made/cli.md": "Flags", "docs/made/notes.md": ""}
    docs = repository(files | navigation) / "docs"
    gateway = served(DocsSettings(docs=docs))
    assert [page.source_path for page in gateway.pages if "made" in page.id] == ["made/cli.md"]
    write_files(docs, {"made/cli.md": "More flags"})
    gateway.refresh()
    assert gateway.find("made/cli").text == "More flags"


def test_content_that_is_not_there_is_reported(served, repository, caplog):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"
    files = {"docs/index.md": "![](a.png)", "docs/a.png": pointer, "docs/b.md": pointer}
    files |= {".gitmodules": '[submodule "api"]\n\tpath = docs/api\n', "examples/a.md": ""}
    docs = repository(files) / "docs"
    (docs / "api").mkdir()
    (docs / "examples").symlink_to("../examples")
    site = served(DocsSettings(docs=docs))
    assert (len(site.pages), site.file("/a.png")) == (1, None)
    causes = {
        "a.png": "LFS pointer",
        "b.md": "LFS pointer",
        "api/": "submodule",
        "examples/": "links",
    }
    for report in (caplog.text, check_docs(DocsSettings(docs=docs)).as_text()):
        for path, cause in causes.items():
            assert any(f"{path}: " in line and cause in line for line in report.splitlines())
