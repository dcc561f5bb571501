import os
from contextlib import closing

import pytest

from fanlight.content.formats import FORMATS, Format
from fanlight.content.index import writing as index
from fanlight.content.library import builder
from fanlight.content.library.service import Library
from fanlight.content.search.vector_store import VectorStore

FILES = {"a.md": "---\naliases: [x]\n---\n# Alpha\n\nwalrus [b](b.md) `c`", "b.md": "narwhal"}


@pytest.fixture
def options(options_for, monkeypatch):
    monkeypatch.setattr(builder, "CACHED_FROM_BYTES", 0)
    return options_for(FILES)


@pytest.fixture
def parsed(monkeypatch):
    """The texts that are given to the format's reader."""
    texts, read = [], FORMATS[".md"].read
    noting = Format("md", lambda text, reading: texts.append(text) or read(text, reading))
    monkeypatch.setitem(FORMATS, ".md", noting)
    return texts


def segments(options):
    """The files of the search index."""
    return {(file, file.stat().st_mtime_ns) for file in options.cache_dir.rglob("*.idx")}


def titles(options, query):
    return [hit.page.title for hit in Library(options).search(query, 10).hits]


def test_a_restart_does_no_work_again_and_gives_the_same_pages(options, parsed):
    first, written = Library(options).snapshot, segments(options)
    again = Library(options).snapshot
    assert (parsed, segments(options)) == (list(FILES.values()), written)
    assert written
    assert [page.document for page in again.pages] == [page.document for page in first.pages]
    assert sorted(file.name for file in options.docs.iterdir()) == ["a.md", "b.md"]


def test_an_edit_that_keeps_size_and_time_is_noticed_and_alone_redone(options, parsed):
    Library(options)
    written = segments(options)
    file = options.docs / "b.md"
    before = file.stat()
    file.write_text("penguin")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    parsed.clear()
    assert (titles(options, "penguin"), titles(options, "narwhal")) == (["B"], [])
    assert parsed == ["penguin"]
    assert written < segments(options)


def test_a_new_exclusion_is_not_served_from_the_cache(options):
    Library(options)
    assert titles(options.model_copy(update={"exclude": ("b.md",)}), "narwhal") == []


@pytest.mark.parametrize("pattern", ["files", "manifest", "*.idx", "meta.json"])
def test_a_damaged_cache_is_built_again(options, pattern, parsed):
    Library(options)
    for file in list(options.cache_dir.rglob(pattern)):
        size = file.stat().st_size
        file.unlink()  # The first index may still have it mapped, and truncating that is SIGBUS.
        file.write_bytes(b"\xc1" * size)
    assert titles(options, "walrus") == ["Alpha"]
    parsed.clear()
    written = segments(options)
    Library(options)
    assert (parsed, segments(options)) == ([], written)


def flip_bytes(file):
    """In place, keeping the file's size and time."""
    before, data = file.stat(), file.read_bytes()
    with file.open("r+b") as opened:
        opened.write(data.replace(b"walrus", b"walrux"))
        opened.seek(len(data) // 2)
        opened.write(bytes(byte ^ 1 for byte in data[len(data) // 2 :][:8]))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("pattern", ["files", "manifest", "*.idx", "*.term", "*.fast"])
def test_changed_bytes_reach_neither_a_running_library_nor_the_next(options, pattern, caplog):
    running = Library(options)
    for file in options.cache_dir.rglob(pattern):
        flip_bytes(file)
    for library in (running, Library(options)):
        (hit,) = library.search("walrus", 10).hits
        assert hit.page.text == "# Alpha\n\nwalrus [b](b.md) `c`"
    assert caplog.messages == ["The cache is damaged, and is being built again."]


def test_a_changed_vector_is_not_used(tmp_path):
    with closing(VectorStore(tmp_path, "model")) as store:
        store.put(b"one", b"first vector")
        store.put(b"two", b"second vector")
    (file,) = tmp_path.glob("*.sqlite")
    file.write_bytes(file.read_bytes().replace(b"first", b"worst"))
    with closing(VectorStore(tmp_path, "model")) as store:
        assert (store.get(b"one"), store.get(b"two")) == (None, b"second vector")


def test_a_build_that_fails_midway_is_not_cached(options, monkeypatch):
    library = Library(options)
    (options.docs / "b.md").write_text("penguin")
    with monkeypatch.context() as patch:
        patch.setattr(index, "indexed", lambda text: 1 / 0)
        library.refresh()
    assert library.snapshot.find("b").text == "narwhal"
    assert library.stale == "Rebuilding the docs failed, so their last good build is served."
    assert titles(options, "penguin") == ["B"]


def test_an_unwritable_cache_does_not_stop_the_server(options, caplog):
    options.cache_dir.write_text("a file in the directory's place")
    assert titles(options, "walrus") == ["Alpha"]
    assert "Cannot use the cache" in caplog.text


def test_an_index_written_in_several_commits_ranks_the_same(options_for, monkeypatch):
    monkeypatch.setattr(builder, "CACHED_FROM_BYTES", 0)
    files = {f"p{n}.md": "walrus " * (n + 1) + "narwhal " * (4 - n) for n in range(4)}

    def build():
        options = options_for(files)
        before = segments(options)
        return titles(options, "walrus"), len(segments(options) - before)

    at_once, few = build()
    monkeypatch.setattr(index, "_QUEUED_CHARS", 50)
    in_parts, more = build()
    assert in_parts == at_once == ["P3", "P2", "P1", "P0"]
    assert more > few
