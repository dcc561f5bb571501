import os
import sys
import threading

import pytest

from fanlight.content.library import ContentError, Library, open_library

FILES = {
    "pets.md": "# Pets\n\nDogs and cats need daily meals and fresh water.",
    "money.md": "# Billing\n\nInvoices are charged to your credit card each month.",
    "flags.md": "# Flags\n\nPass `--xq-zed` to the command.",
}


@pytest.fixture(scope="module")
def embedder():
    """The module, once its model is on disk. Without it these tests skip, but fail in CI."""
    try:
        from fanlight.content.search import embedder

        embedder.Embedder(embedder.DEFAULT_MODEL)
    except Exception as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no embedding model: {error}")
    return embedder


def first(library, query, prefix=""):
    return [hit.page.title for hit in library.search(query, 1, prefix).hits]


async def test_meaning_finds_a_page_that_shares_no_word(options_for, embedder):
    async with open_library(
        options_for(FILES, semantic=True, one_shot=True, watch=False)
    ) as library:
        assert first(library, "feeding a puppy") == ["Pets"]
        assert first(library, "feeding a puppy", "/money") != ["Pets"]
        assert first(library, "--xq-zed") == ["Flags"]
        assert library.search("orbital mechanics of Jupiter", 5).weak


async def test_search_is_lexical_until_the_vectors_are_ready(options_for, embedder, monkeypatch):
    release, embed = threading.Event(), embedder.Embedder.embed
    monkeypatch.setattr(embedder.Embedder, "embed", lambda *a: release.wait() and embed(*a))
    async with open_library(options_for(FILES, semantic=True, watch=False)) as library:
        assert (first(library, "invoices"), first(library, "puppy")) == (["Billing"], [])
        release.set()
        library.semantic.wait()
        assert first(library, "puppy") == ["Pets"]


async def test_only_changed_text_is_embedded_again(options_for, embedder, monkeypatch):
    async with open_library(options_for(FILES, semantic=True, one_shot=True, watch=False)):
        pass
    texts, embed = [], embedder.Embedder.embed
    monkeypatch.setattr(embedder.Embedder, "embed", lambda e, t: texts.append(t) or embed(e, t))
    options = options_for(FILES, semantic=True, one_shot=True, watch=False)
    async with open_library(options) as library:
        (options.root / "sky.md").write_text("Planets circle stars.")
        library.refresh()
        library.semantic.wait()
        assert [text for text in texts if text] == ["Sky: Planets circle stars."]
        assert first(library, "astronomy") == ["Sky"]


async def test_a_local_model_works_with_an_unwritable_cache(options_for, embedder, tmp_path):
    model = tmp_path / "model"
    model.mkdir()
    files = embedder._download(embedder.DEFAULT_MODEL)
    for name, file in zip(("tokenizer.json", "model.onnx"), files, strict=True):
        (model / name).symlink_to(file)
    options = options_for(
        FILES, semantic=True, semantic_model=str(model), one_shot=True, watch=False
    )
    options.cache_dir.write_text("a file in the directory's place")
    async with open_library(options) as library:
        assert first(library, "feeding a puppy") == ["Pets"]


async def test_a_broken_model_leaves_search_lexical(options_for, embedder, tmp_path, caplog):
    options = options_for(
        FILES, semantic=True, semantic_model=str(tmp_path), one_shot=True, watch=False
    )
    with pytest.raises(ContentError, match=r"needs a tokenizer\.json and a model\.onnx"):
        Library(options)
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("garbage")
    async with open_library(options) as library:
        assert first(library, "invoices") == ["Billing"]
    assert "Search stays lexical" in caplog.text


def test_a_missing_extra_is_named(options_for, monkeypatch):
    monkeypatch.delitem(sys.modules, "fanlight.content.search.semantic", raising=False)
    monkeypatch.setitem(sys.modules, "numpy", None)
    with pytest.raises(ContentError, match="needs the `semantic` extra"):
        Library(options_for(FILES, semantic=True))
