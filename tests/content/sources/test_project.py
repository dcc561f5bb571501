import pytest

from fanlight.capabilities.errors import SetupError
from fanlight.content.check import check_docs

LISTING = "fn hidden() {}\n// ANCHOR: here\nfn boil() {}\n// ANCHOR_END: here\n"
BOOK = {
    "docs/index.md": "```rust\n{{#rustdoc_include ../code/main.rs:here}}\n```\n[](../code/main.rs)",
    "code/main.rs": LISTING,
    "NOTES.md": "No page",
}


def test_only_the_included_text_of_a_project_is_served(served, project):
    site = served(project(BOOK))
    (page,) = site.pages
    assert page.text.startswith("```rust\nfn boil() {}\n```")
    assert (site.file("/code/main.rs"), site.file("/%2E%2E/code/main.rs")) == (None, None)


def test_without_the_project_the_start_and_check_say_how_much_needs_it(served, project, caplog):
    settings = project({**BOOK, "docs/api.md": "::: a.b\n\n::: a.c"}, project=None)
    advice = "1 include and 2 API references need files outside the docs folder"
    assert "fn boil" not in served(settings).find("/").text
    assert advice in caplog.text
    assert advice in check_docs(settings).as_text()


@pytest.mark.parametrize(
    "target",
    [
        "../.env",
        "../.git/config",
        "../local.key",
        "../build/a.txt",
        "../code/own.txt",
        "../../outside.txt",
        "../to-outside.txt",
        "../to-env.txt",
        "../to-ignored.txt",
    ],
)
def test_dotfiles_ignored_files_and_all_outside_stay_unreadable(served, project, target):
    secrets = [".env", ".git/config", "local.key", "build/a.txt", "code/own.txt", "../outside.txt"]
    rules = {".gitignore": "*.key\n!public.key\nbuild/", "code/.gitignore": "own.txt"}
    page = {"docs/a.md": f'--8<-- "{target}"\n\n--8<-- "../public.key"', "public.key": "Public"}
    settings = project(dict.fromkeys(secrets, "SECRET") | rules | page)
    for name, real in {"outside": "../outside.txt", "env": ".env", "ignored": "local.key"}.items():
        (settings.project / f"to-{name}.txt").symlink_to(real)
    assert served(settings).pages[0].text == f'--8<-- "{target}"\n\nPublic'


def test_a_file_that_becomes_ignored_leaves_the_page(served, project):
    settings = project(BOOK)
    docs = served(settings)
    (settings.project / ".gitignore").write_text("code/")
    docs.refresh()
    assert "fn boil" not in docs.pages[0].text


def test_docs_outside_their_project_are_refused(served, project, tmp_path):
    with pytest.raises(SetupError, match="does not lie in the project"):
        served(project(BOOK, project=tmp_path / "project" / "code"))
