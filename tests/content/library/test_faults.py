"""Files that fail to read, change while they are read, or break the code that handles them."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from fanlight.content import rendering
from fanlight.content.index import writing as index
from fanlight.content.library import builder, shelf
from fanlight.content.library.check import check_docs
from fanlight.content.library.service import Library
from fanlight.content.links import resolver
from fanlight.content.pages import documents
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


@pytest.fixture(params=["in memory", "cached"])
def options(request, options_for, monkeypatch):
    if request.param == "cached":
        monkeypatch.setattr(builder, "CACHED_FROM_BYTES", 0)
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


def texts(library):
    return {page.source_path: page.text for page in library.snapshot.pages}


def touch_all(root):
    for file in root.rglob("*.*"):
        os.utime(file, ns=(1, 1))


@pytest.mark.parametrize(
    ("name", "number"),
    [("b.md", errno.EACCES), ("b.md", errno.EIO), ("part.txt", errno.EMFILE), ("c", errno.ENOENT)],
)
def test_a_passing_failure_is_never_published(options, before_opening, name, number):
    library = Library(options)
    touch_all(options.docs)
    before_opening[name] = failing(number)
    library.refresh()
    assert texts(library) == OLD
    assert library.stale == "The docs folder cannot be read, so its last good build is served."
    before_opening.clear()
    library.refresh()
    assert (texts(library), library.stale, texts(Library(options))) == (OLD, None, OLD)


def test_a_folder_that_is_away_during_a_build_loses_no_page(options, before_opening):
    library, away = Library(options), options.docs.with_name("away")
    touch_all(options.docs)
    before_opening["b.md"] = lambda: options.docs.rename(away)
    library.refresh()
    assert texts(library) == OLD
    before_opening.clear()
    away.rename(options.docs)
    library.refresh()
    assert (texts(library), library.stale, texts(Library(options))) == (OLD, None, OLD)


def test_a_failure_at_the_start_is_reported_and_not_cached(options, before_opening):
    before_opening["a.md"] = failing(errno.EIO)
    library = Library(options)
    assert list(texts(library)) == ["b.md", "c/d.md"]
    assert library.stale == "Some of the docs cannot be read, and are left out."
    before_opening.clear()
    assert texts(Library(options)) == OLD
    library.refresh()
    assert (texts(library), library.stale) == (OLD, None)


def test_a_file_that_stays_unreadable_blocks_no_edit(options, before_opening, monkeypatch, caplog):
    monkeypatch.setattr(shelf, "DENIED_SECONDS", 0)
    library = Library(options)
    touch_all(options.docs)
    before_opening["b.md"] = failing(errno.EACCES)
    (options.docs / "a.md").write_text("new a")
    library.refresh()
    assert (texts(library), library.stale) == ({"a.md": "new a", "c/d.md": "d"}, None)
    assert caplog.messages == ["b.md: skipped: Permission denied"]
    assert list(map(str, check_docs(options).unreadable)) == caplog.messages
    settled = library.snapshot
    library.refresh()
    assert library.snapshot is settled


def test_a_file_that_is_always_being_written_blocks_no_edit(options, before_opening):
    library, busy = Library(options), options.docs / "c/d.md"

    def append():
        with open(busy, "a") as file:  # noqa: PTH123 (`Path.open` is what calls this)
            file.write("d")

    before_opening.update({"d.md": append, "c": append})
    (options.docs / "a.md").write_text("new a")
    library.refresh()
    assert (texts(library)["a.md"], library.stale) == ("new a", None)


@pytest.mark.parametrize("link", ["", "current"], ids=["the folder", "a folder in it"])
def test_a_link_that_flips_during_a_build_gives_one_version(options, before_opening, link):
    shutil.rmtree(options.docs)
    store = options.docs if link else options.docs.parent
    for version in "12":
        write_files(store / f"v{version}", dict.fromkeys(["a.md", "b.md", "c.md"], version))
    path = options.docs / link

    def point(version):
        (store / ".next").symlink_to(store / version)
        (store / ".next").replace(path)

    def served():
        return [text for name, text in texts(library).items() if not name.startswith("v")]

    point("v1")
    library = Library(options)
    point("v2")
    before_opening.update({"b.md": lambda: point("v1"), "c.md": lambda: point("v2")})
    library.refresh()
    assert served() in (["1"] * 3, ["2"] * 3)
    before_opening.clear()
    point("v2")
    library.refresh()
    assert served() == ["2"] * 3


@pytest.mark.parametrize(
    ("module", "function", "failure", "error"),
    [
        (documents, "read_structure", "parsed", Panic),
        (resolver, "split_target", "linked or indexed", RecursionError),
        (index, "indexed", "linked or indexed", ValueError),
    ],
)
def test_an_odd_file_is_named_and_stops_no_other(
    options, monkeypatch, caplog, module, function, failure, error
):
    real = getattr(module, function)

    def choke(value, **options):
        if "oddity" in str(value):
            raise error("too odd")
        return real(value, **options)

    monkeypatch.setattr(module, function, choke)
    warning = f"{{}}: skipped: it cannot be {failure} ({error.__name__}: too odd)".format
    (options.docs / "first.md").write_text("[oddity](oddity.md)")
    library = Library(options)
    assert texts(library) == OLD
    write_files(options.docs, {"later.md": "[oddity](oddity.md)", "a.md": "new a"})
    (options.docs / "b.md").unlink()
    library.refresh()
    assert (texts(library), library.stale) == ({"a.md": "new a", "c/d.md": "d"}, None)
    assert caplog.messages == [warning("first.md"), warning("later.md")]
    assert list(map(str, check_docs(options).unreadable)) == caplog.messages
    (options.docs / "first.md").write_text("mended")
    library.refresh()
    assert texts(library)["first.md"] == "mended"


def test_a_page_that_cannot_be_rendered_is_served_as_written(options_for, monkeypatch, caplog):
    options = options_for({"index.md": "# As written"})
    monkeypatch.setattr(rendering, "make_portable", lambda *args, **options: 1 / 0)
    snapshot = Library(options).snapshot
    for _ in range(2):
        assert rendering.portable_text(snapshot, snapshot.pages[0], "") == "# As written"
    assert caplog.messages == [
        "index.md: served as written: it cannot be rendered (ZeroDivisionError: division by zero)"
    ]
    assert list(map(str, check_docs(options).warnings)) == caplog.messages
