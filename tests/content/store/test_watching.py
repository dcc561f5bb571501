import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.docs import Served
from support.waiting import wait_until

FILES = {
    "a.md": '# Alpha\n\n[b](b.md)\n\n--8<-- "part.txt"',
    "b.md": "# Beta",
    "part.txt": "walrus",
}


@pytest.fixture
def options(options_for):
    return options_for(FILES)


def test_edits_renames_and_deletions_are_served_with_no_restart(served, options):
    site = served(options.model_copy(update={"no_watch": False}))
    before = site.snapshot
    (options.docs / "b.md").write_text("# Beta\n\nnarwhal")
    wait_until(lambda: site.search("narwhal") == ["b.md"])
    (options.docs / "b.md").rename(options.docs / "c.md")
    (options.docs / "a.md").unlink()
    wait_until(lambda: site.search("narwhal walrus") == ["c.md"])
    assert before.pages[1].text == "# Beta"


def test_a_change_to_an_included_file_reaches_the_page(served, options):
    site = served(options)
    (options.docs / "part.txt").write_text("penguins")
    site.refresh()
    assert (site.search("penguins"), site.search("walrus")) == (["a.md"], [])


def test_an_unchanged_folder_keeps_its_snapshot(served, options):
    site = served(options)
    before = site.snapshot
    site.refresh()
    assert site.snapshot is before


def test_a_failed_build_keeps_the_last_good_one_and_says_so_once(served, options, caplog):
    site = served(options)
    shutil.move(options.docs, options.docs.with_name("away"))
    site.refresh()
    site.refresh()
    assert site.search("walrus") == ["a.md"]
    assert caplog.messages == [
        f"Still serving the last good build: The docs folder {options.docs} does not exist."
    ]
    options.docs.mkdir()
    (options.docs / "new.md").write_text("walrus")
    site.refresh()
    assert site.search("walrus") == ["new.md"]


def test_pages_that_become_drafts_are_withdrawn_even_if_none_is_left(served, options):
    site = served(options)
    for name in ("a.md", "b.md"):
        (options.docs / name).write_text("---\ndraft: true\n---\nwalrus")
    site.refresh()
    assert (site.pages, site.search("walrus")) == ([], [])


def test_workers_that_start_and_search_together_all_get_right_answers(options, caplog):
    def start_and_search(_):
        with Served(options) as site:
            return {tuple(site.search("walruss")) for _ in range(10)}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(start_and_search, range(4))) == [{("a.md",)}] * 4
    assert caplog.messages == []
