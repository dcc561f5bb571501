"""Files that fail to read, change while they are read, or break the code that handles them."""

import errno
import os
import shutil
from pathlib import Path
from pkgutil import resolve_name

import pytest

from fanlight.content.check import check_docs
from fanlight.content.pages import documents, rendering
from fanlight.content.store import store
from support.paths import write_files

FILES = {
    "a.md": "old a",
    "b.md": 'old b\n\n--8<-- "part.txt"',
    "part.txt": "old part",
    "c/d.md": "d",
}
OLD = {"a.md": "old a", "b.md": "old b\n\nold part", "c/d.md": "d"}


class Panic(BaseException):
    """As a library in Rust raises."""


@pytest.fixture
def options(options_for):
    return options_for(FILES)


@pytest.fixture
def before_opening(monkeypatch):
    """What happens just before a file or folder of some name is opened."""
    actions = {}

    def preceded(function):
        def call(path, *args, **options):
            if not isinstance(path, int) and (action := actions.get(Path(path).name)):
                action()
            return function(path, *args, **options)

        return call

    monkeypatch.setattr(Path, "open", preceded(Path.open))
    monkeypatch.setattr(os, "scandir", preceded(os.scandir))
    return actions


def failing(number):
    def fail():
        raise OSError(number, os.strerror(number))

    return fail


def texts(site):
    return {page.source_path: page.text for page in site.pages}


def touch_all(root):
    for file in root.rglob("*.*"):
        os.utime(file, ns=(1, 1))


@pytest.mark.parametrize(
    ("name", "number"),
    [("b.md", errno.EACCES), ("b.md", errno.EIO), ("part.txt", errno.EMFILE), ("c", errno.ENOENT)],
)
def test_a_passing_failure_is_never_published(served, options, before_opening, name, number):
    site = served(options)
    touch_all(options.docs)
    before_opening[name] = failing(number)
    site.refresh()
    assert texts(site) == OLD
    assert site.stale == "The docs folder cannot be read, so its last good build is served."
    before_opening.clear()
    site.refresh()
    assert (texts(site), site.stale, texts(served(options))) == (OLD, None, OLD)


def test_a_folder_that_is_away_during_a_build_loses_no_page(served, options, before_opening):
    site, away = served(options), options.docs.with_name("away")
    touch_all(options.docs)
    before_opening["b.md"] = lambda: options.docs.rename(away)
    site.refresh()
    assert texts(site) == OLD
    before_opening.clear()
    away.rename(options.docs)
    site.refresh()
    assert (texts(site), site.stale, texts(served(options))) == (OLD, None, OLD)


def test_a_failure_at_the_start_is_reported_and_not_cached(served, options, before_opening):
    before_opening["a.md"] = failing(errno.EIO)
    site = served(options)
    assert list(texts(site)) == ["b.md", "c/d.md"]
    assert site.stale == "Some of the docs cannot be read, and are left out."
    before_opening.clear()
    assert texts(served(options)) == OLD
    site.refresh()
    assert (texts(site), site.stale) == (OLD, None)


def test_a_file_that_stays_unreadable_blocks_no_edit(
    served, options, before_opening, monkeypatch, caplog
):
    monkeypatch.setattr(store, "DENIED_SECONDS", 0)
    site = served(options)
    touch_all(options.docs)
    before_opening["b.md"] = failing(errno.EACCES)
    (options.docs / "a.md").write_text("new a")
    site.refresh()
    assert (texts(site), site.stale) == ({"a.md": "new a", "c/d.md": "d"}, None)
    assert caplog.messages == ["b.md: skipped: Permission denied"]
    assert list(map(str, check_docs(options).unreadable)) == caplog.messages
    settled = site.snapshot
    site.refresh()
    assert site.snapshot is settled


def test_a_file_that_is_always_being_written_blocks_no_edit(served, options, before_opening):
    site, busy = served(options), options.docs / "c/d.md"

    def append():
        with open(busy, "a") as file:  # noqa: PTH123 (`Path.open` is what calls this)
            file.write("d")

    before_opening.update({"d.md": append, "c": append})
    (options.docs / "a.md").write_text("new a")
    site.refresh()
    assert (texts(site)["a.md"], site.stale) == ("new a", None)


@pytest.mark.parametrize("link", ["", "current"], ids=["the folder", "a folder in it"])
def test_a_link_that_flips_during_a_build_gives_one_version(served, options, before_opening, link):
    shutil.rmtree(options.docs)
    store = options.docs if link else options.docs.parent
    for version in "12":
        write_files(store / f"v{version}", dict.fromkeys(["a.md", "b.md", "c.md"], version))
    path = options.docs / link

    def point(version):
        (store / ".next").symlink_to(store / version)
        (store / ".next").replace(path)

    def shown():
        return [text for name, text in texts(site).items() if not name.startswith("v")]

    point("v1")
    site = served(options)
    point("v2")
    before_opening.update({"b.md": lambda: point("v1"), "c.md": lambda: point("v2")})
    site.refresh()
    assert shown() in (["1"] * 3, ["2"] * 3)
    before_opening.clear()
    point("v2")
    site.refresh()
    assert shown() == ["2"] * 3


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        ("pages.documents.read_structure", Panic, "skipped: it cannot be parsed"),
        ("pages.links.split_target", RecursionError, "its links cannot be followed"),
        ("search.entries.indexed", ValueError, "left out of search: it cannot be indexed"),
    ],
)
def test_an_odd_file_is_named_and_stops_no_other(
    served, options, monkeypatch, caplog, function, error, message
):
    real = resolve_name(f"fanlight.content.{function}")

    def choke(value, **options):
        if "oddity" in str(value):
            raise error("too odd")
        return real(value, **options)

    def others():
        return {path: text for path, text in texts(site).items() if "oddity" not in text}

    monkeypatch.setattr(f"fanlight.content.{function}", choke)
    warning = f"{{}}: {message} ({error.__name__}: too odd)".format
    (options.docs / "first.md").write_text("[oddity](a.md?oddity)")
    site = served(options)
    assert others() == OLD
    write_files(options.docs, {"later.md": "[oddity](a.md?oddity)", "a.md": "new a"})
    (options.docs / "b.md").unlink()
    site.refresh()
    assert (others(), site.stale) == ({"a.md": "new a", "c/d.md": "d"}, None)
    assert caplog.messages == [warning("first.md"), warning("later.md")]
    assert list(map(str, check_docs(options).unreadable)) == caplog.messages

    (options.docs / "first.md").write_text("mended")
    site.refresh()
    assert site.search("mended") == ["first.md"]


def test_a_file_on_which_a_parser_failed_is_tried_again_at_the_next_start(
    served, options, monkeypatch
):
    real = documents.read_structure
    with monkeypatch.context() as patch:
        patch.setattr(
            documents, "read_structure", lambda t, **k: real(t, **k) if t != "d" else 1 / 0
        )
        assert list(texts(served(options))) == ["a.md", "b.md"]
    assert texts(served(options)) == OLD


def test_half_a_surrogate_pair_in_a_setting_stops_nothing(load):
    navigation = '{"navigation": [{"group": "\\ud800", "pages": ["a/b", "\\ud800"]}]}'
    files = {
        "docs.json": navigation,
        "a/b.md": "walrus",
        "a/_category_.json": '{"label": "\\ud800"}',
    }
    assert load(files | {"c.md": '{"slug": "\\ud800"}\n'}).search("walrus") == ["a/b.md"]


def test_a_page_that_cannot_be_rendered_is_served_as_written(
    served, options_for, monkeypatch, caplog
):
    options = options_for({"index.md": "# As written"})
    monkeypatch.setattr(rendering, "make_portable", lambda *args, **options: 1 / 0)
    snapshot = served(options).snapshot
    for _ in range(2):
        assert rendering.portable_text(snapshot, snapshot.pages[0], "") == "# As written"
    assert caplog.messages == [
        "index.md: served as written: it cannot be rendered (ZeroDivisionError: division by zero)"
    ]
    assert list(map(str, check_docs(options).warnings)) == caplog.messages
