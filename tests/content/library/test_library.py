import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from fanlight.capabilities.features.manifest import Manifest
from fanlight.content.library import builder
from fanlight.content.library.service import Library, open_library
from support.waiting import eventually

FILES = {
    "a.md": '# Alpha\n\n[b](b.md)\n\n--8<-- "part.txt"',
    "b.md": "# Beta",
    "part.txt": "walrus",
}


@pytest.fixture(params=["in memory", "cached"])
def options(request, options_for, monkeypatch):
    if request.param == "cached":
        monkeypatch.setattr(builder, "CACHED_FROM_BYTES", 0)
    return options_for(FILES)


def found(library, query):
    return [hit.page.source_path for hit in library.search(query, 10).hits]


async def test_edits_renames_and_deletions_are_served_with_no_restart(options):
    async with open_library(options, Manifest([]), one_shot=False) as library:
        await library.load()
        before = library.snapshot
        (options.docs / "b.md").write_text("# Beta\n\nnarwhal")
        await eventually(lambda: found(library, "narwhal") == ["b.md"])
        (options.docs / "b.md").rename(options.docs / "c.md")
        (options.docs / "a.md").unlink()
        await eventually(lambda: found(library, "narwhal walrus") == ["c.md"])
        assert [page.title for page in before.pages] == ["Alpha", "Beta"]
        assert [mention.page for mention in before.mentions(before.pages[0])] == []


def test_a_change_to_an_included_file_reaches_the_page(options):
    library = Library(options)
    (options.docs / "part.txt").write_text("penguins")
    library.refresh()
    assert (found(library, "penguins"), found(library, "walrus")) == (["a.md"], [])


def test_an_unchanged_folder_keeps_its_snapshot(options):
    library = Library(options)
    before = library.snapshot
    library.refresh()
    assert library.snapshot is before


def test_a_failed_build_keeps_the_last_good_one_and_says_so_once(options, caplog):
    library = Library(options)
    shutil.move(options.docs, options.docs.with_name("away"))
    library.refresh()
    library.refresh()
    assert found(library, "walrus") == ["a.md"]
    assert caplog.messages == [
        f"Still serving the last good build: The docs folder {options.docs} does not exist."
    ]
    options.docs.mkdir()
    (options.docs / "new.md").write_text("walrus")
    library.refresh()
    assert found(library, "walrus") == ["new.md"]


def test_pages_that_become_drafts_are_withdrawn_even_if_none_is_left(options):
    library = Library(options)
    for name in ("a.md", "b.md"):
        (options.docs / name).write_text("---\ndraft: true\n---\nwalrus")
    library.refresh()
    assert (library.snapshot.pages, found(library, "walrus")) == ((), [])


def test_workers_that_start_and_search_together_all_get_right_answers(options, caplog):
    def start_and_search(_):
        library = Library(options)
        return {tuple(found(library, "walruss")) for _ in range(10)}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(start_and_search, range(4))) == [{("a.md",)}] * 4
    assert caplog.messages == []
