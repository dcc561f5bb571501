"""What a store keeps between starts, and what becomes of one that is damaged."""

import gc
import os
import shutil

import psutil
import pytest

from fanlight.content.formats import FORMATS, Format
from fanlight.content.search.retrievers import embedded
from fanlight.content.settings import DocsSettings
from support.docs import Served
from support.paths import write_files

FILES = {"a.md": "---\naliases: [x]\n---\n# Alpha\n\nwalrus [b](b.md) `c`", "b.md": "narwhal"}
DAMAGED = "The cache is damaged, and is being built again."


@pytest.fixture
def options(options_for):
    return options_for(FILES)


@pytest.fixture
def parsed(monkeypatch):
    """The texts that are given to the format's reader."""
    texts, read = [], FORMATS[".md"].read
    noting = Format("md", lambda data, reading: texts.append(data.decode()) or read(data, reading))
    monkeypatch.setitem(FORMATS, ".md", noting)
    return texts


def stored(cache, pattern="*"):
    files = (file for file in cache.rglob(pattern) if file.is_file() and file.suffix != ".lock")
    return {(file, file.stat().st_mtime_ns) for file in files}


def found(options, query):
    with Served(options) as site:
        return site.search(query)


def test_a_second_gateway_builds_nothing_and_serves_the_same_pages(served, options, parsed):
    first, written = served(options), stored(options.cache_dir)
    assert served(options).pages == first.pages
    assert (parsed, stored(options.cache_dir)) == (list(FILES.values()), written)
    assert sorted(file.name for file in options.docs.iterdir()) == ["a.md", "b.md"]


def test_one_gateway_builds_an_edit_for_all(served, options, parsed):
    sites = served(options), served(options)
    parsed.clear()
    for word in "otter", "puffin":
        write_files(options.docs, {"b.md": word})
        for site in sites:
            site.refresh()
            assert site.search(word) == ["b.md"]
            assert site.call("ask", question="narwhal")["missing"] == ["narwhal"]
    assert parsed == ["otter", "puffin"]


def test_an_edit_that_keeps_size_and_time_is_noticed_and_alone_redone(options, parsed):
    found(options, "walrus")
    segments, file = stored(options.cache_dir, "*.idx"), options.docs / "b.md"
    before = file.stat()
    file.write_text("penguin")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    parsed.clear()
    assert (found(options, "penguin"), found(options, "narwhal")) == (["b.md"], [])
    assert parsed == ["penguin"]
    assert segments < stored(options.cache_dir, "*.idx")


def test_a_change_to_one_source_rebuilds_no_other(served, tmp_path, parsed):
    cache, folders = tmp_path / "cache", [write_files(tmp_path / name, FILES) for name in "ab"]
    found(DocsSettings(sources=[f"a={folders[0]}"], cache_dir=cache), "walrus")
    untouched = stored(cache)
    parsed.clear()
    site = served(DocsSettings(sources=[f"{f.name}={f}" for f in folders], cache_dir=cache))
    write_files(folders[1], {"b.md": "otter", "new.md": "[a](../a/b.md)"})
    site.refresh()
    assert parsed == [*FILES.values(), "otter", "[a](../a/b.md)"]
    assert untouched < stored(cache)
    assert (site.search("otter"), site.links("b/new")) == (["b/b.md"], {"a/b.md": "link"})


def test_a_store_holds_no_absolute_path_and_no_withheld_text(project, tmp_path):
    files = {"mkdocs.yml": "exclude_docs: c.md", "part.txt": "Shared", "docs/c.md": "UNPUB"}
    files |= {"docs/a.md": '--8<-- "../part.txt"\n\n<!-- UNPUB -->', "docs/a.png": ""}
    options = project(files | {"docs/b.md": "---\ndraft: true\ntitle: UNPUB\n---\nUNPUB"})
    assert found(options, "shared") == ["a.md"]
    everything = b"".join(file.read_bytes() for file, _ in stored(options.cache_dir))
    assert b"Shared" in everything
    assert tmp_path.name.encode() not in everything
    assert b"unpub" not in everything.lower()


def test_nothing_is_parsed_again_once_the_docs_and_the_cache_are_copies(options, parsed, caplog):
    found(options, "walrus")
    shutil.copytree(options.docs.rename(options.docs.with_name("old")), options.docs)
    moved = shutil.copytree(options.cache_dir, options.cache_dir.with_name("moved"))
    shutil.rmtree(options.cache_dir)
    parsed.clear()
    assert found(options.model_copy(update={"cache_dir": moved}), "walrus") == ["a.md"]
    assert (parsed, caplog.messages) == ([], [])


def test_a_new_exclusion_is_not_served_from_the_cache(options):
    assert found(options, "narwhal") == ["b.md"]
    assert found(options.model_copy(update={"exclude": ("b.md",)}), "narwhal") == []


def flip_bytes(file):
    """In place, keeping the file's size and time."""
    before, data = file.stat(), file.read_bytes()
    with file.open("r+b") as opened:
        opened.write(data.replace(b"walrus", b"walrux"))
        opened.seek(len(data) // 2)
        opened.write(bytes(byte ^ 1 for byte in data[len(data) // 2 :][:8]))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("damage", [flip_bytes, os.unlink, lambda file: file.write_bytes(b"")])
@pytest.mark.parametrize("pattern", ["documents", "summary", "catalog", "*.term", "meta.json"])
def test_a_damaged_cache_is_built_again(served, options, pattern, damage, caplog):
    found(options, "walrus")
    gc.collect()
    for file, _ in stored(options.cache_dir, pattern):
        damage(file)
    site = served(options)
    assert site.search("walrus") == ["a.md"]
    assert site.find("x").text == "# Alpha\n\nwalrus [b](b.md) `c`"
    written = stored(options.cache_dir)
    assert (found(options, "narwhal"), stored(options.cache_dir)) == (["b.md"], written)
    assert caplog.messages == [DAMAGED]


def test_a_running_gateway_mends_its_store(served, options, caplog):
    site = served(options)
    flip_bytes(*options.cache_dir.rglob("documents"))
    site.refresh()
    assert ("walrus" in site.find("a").text, caplog.messages) == (True, [DAMAGED])


def test_the_cache_may_be_deleted_under_a_running_gateway(served, options):
    site = served(options)
    shutil.rmtree(options.cache_dir)
    site.refresh()
    assert (site.search("narwhal"), site.find("b").text) == (["b.md"], "narwhal")
    assert not options.cache_dir.exists()
    write_files(options.docs, {"b.md": "otter"})
    site.refresh()
    assert (site.search("otter"), site.stale) == (["b.md"], None)


def test_a_build_that_fails_midway_is_neither_served_nor_kept(served, options, monkeypatch):
    site = served(options)
    (options.docs / "b.md").write_text("penguin")
    with monkeypatch.context() as patch:
        patch.setattr(embedded, "_finish", lambda writer: 1 / 0)
        site.refresh()
    assert site.find("b").text == "narwhal"
    assert site.stale == "Rebuilding the docs failed, so their last good build is served."
    assert found(options, "penguin") == ["b.md"]
    site.refresh()
    assert (site.find("b").text, site.stale) == ("penguin", None)


def test_an_unwritable_cache_gives_way_to_a_temporary_folder(
    options, caplog, monkeypatch, tmp_path
):
    monkeypatch.setattr(
        "tempfile.tempdir", str(scratch := write_files(tmp_path / "tmp", {"a": ""}))
    )
    options.cache_dir.write_text("a file in the directory's place")
    assert found(options, "walrus") == ["a.md"]
    assert "Cannot use the cache" in caplog.text
    assert [file.name for file in scratch.iterdir()] == ["a"]


def test_many_edits_leave_no_open_file_and_a_bounded_store(served, options, monkeypatch):
    monkeypatch.setattr("fanlight.content.store.store.SETTLE_SECONDS", 0)
    site, descriptors = served(options), []
    gc.collect()
    gc.disable()
    try:
        for number in range(30):
            write_files(options.docs, {"b.md": f"edition{number} " + "filler\n\n" * 15_000})
            site.refresh()
            assert site.search(f"edition{number}") == ["b.md"]
            descriptors.append(psutil.Process().num_fds())
    finally:
        gc.enable()
    assert descriptors[-1] <= descriptors[0] + 2
    assert sum(file.stat().st_size for file, _ in stored(options.cache_dir)) < 2_000_000


def test_an_index_written_in_several_commits_ranks_the_same(options_for, monkeypatch):
    files = {f"p{n}.md": "walrus " * (n + 1) + "narwhal " * (4 - n) for n in range(4)}

    def build():
        options = options_for(files)
        before = stored(options.cache_dir, "*.idx")
        return found(options, "walrus"), len(stored(options.cache_dir, "*.idx") - before)

    at_once, few = build()
    monkeypatch.setattr(embedded, "_QUEUED_CHARS", 50)
    in_parts, more = build()
    assert in_parts == at_once == ["p3.md", "p2.md", "p1.md", "p0.md"]
    assert more > few
