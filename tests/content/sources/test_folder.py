import os

import pytest

from fanlight.capabilities.errors import SetupError
from fanlight.content.settings import DocsSettings


def test_private_and_excluded_files_are_neither_pages_nor_assets(load):
    hidden = [".a.md", ".git/b.md", "node_modules/c.md", "_drafts/d.md", "x/e.wip.md", "x/f/g.md"]
    hidden += [".env", "x/f/key.png"]
    links = " ".join(f"[a]({path})" for path in hidden)
    site = load({**dict.fromkeys(hidden, "x"), "index.md": links}, exclude=("*.wip.md", "f"))
    assert [page.source_path for page in site.pages] == ["index.md"]
    assert [path for path in hidden if site.file(f"/{path}") is not None] == []


def test_links_are_followed_only_to_what_may_be_served(served, options_for, tmp_path):
    files = {"index.md": "[a](out.png) [b](draft.txt)", ".hidden.md": "x", "real/a.md": "A"}
    options = options_for({**files, "draft.md": "---\ndraft: true\n---"})
    (tmp_path / "outside.md").write_text("SECRET")
    for name, target in {
        "out.md": tmp_path / "outside.md",
        "out.png": tmp_path / "outside.md",
        "up": tmp_path,
        "dot.md": ".hidden.md",
        "draft.txt": "draft.md",
        "self.md": "self.md",
        "real/loop": "..",
        "alias": "real",
    }.items():
        (options.docs / name).symlink_to(target)
    site = served(options)
    assert [page.source_path for page in site.pages] == ["index.md", "alias/a.md", "real/a.md"]
    assert (site.file("/out.png"), site.file("/draft.txt")) == (None, None)


def test_an_asset_must_be_referred_to_and_still_lie_inside(served, options_for, tmp_path):
    files = {"a/b.md": "![](/logo.png) ![[my pic.png]]", "public/logo.png": b"1"}
    options = options_for({**files, "img/my pic.png": b"2", "unused.png": b"3"})
    site = served(options)
    paths = "/public/logo.png", "/img/my pic.png", "/unused.png"
    assert list(map(site.file, paths)) == [b"1", b"2", None]
    logo = options.docs / "public/logo.png"
    (tmp_path / "secret").write_text("SECRET")
    logo.unlink()
    logo.symlink_to(tmp_path / "secret")
    assert site.file("/public/logo.png") is None


def test_unreadable_files_are_named_and_the_rest_is_served(served, options_for, caplog):
    files = {"ok.md": "Fine", "big.md": "x" * 101, "binary.md": b"\0\1\2\3\xff\0\0\1"}
    options = options_for(files, max_file_bytes=100)
    os.mkfifo(options.docs / "pipe.md")
    assert [page.source_path for page in served(options).pages] == ["ok.md"]
    assert caplog.messages == [
        "big.md: skipped: its 101 bytes exceed the 100 limit",
        "binary.md: skipped: it is binary, not text",
    ]


@pytest.mark.parametrize(
    ("files", "inside", "message"),
    [
        ({"a.md": ""}, "missing", "does not exist"),
        ({"a.md": ""}, "a.md/b", "is a file, not a folder"),
        ({"a.txt": ""}, "", "holds no .md or .mdx files"),
        ({"a.md": "---\ndraft: true\n---"}, "", "is withheld or cannot be read"),
    ],
)
def test_a_folder_with_nothing_to_serve_says_why(served, options_for, files, inside, message):
    with pytest.raises(SetupError, match=message):
        served(DocsSettings(docs=options_for(files).docs / inside))


def test_a_file_that_stacks_thousands_of_combining_marks_is_skipped_by_name(check):
    report = check({"index.md": "─" * 5000, "zalgo.md": "a" + "\u0301" * 900 + "\u0316" * 900})
    assert (report.pages, list(map(str, report.unreadable))) == (
        1,
        ["zalgo.md: skipped: it stacks over 1,000 combining marks"],
    )
