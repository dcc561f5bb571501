import os
import sys
import threading
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.manifest import Manifest
from fanlight.content.library.service import Library, open_library
from support.paths import write_files

MODEL = "Xenova/all-MiniLM-L6-v2"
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

        embedder.Embedder(MODEL)
    except Exception as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no embedding model: {error}")
    return embedder


@asynccontextmanager
async def opened(settings, one_shot=True):
    async with open_library(settings, Manifest([]), one_shot) as library:
        await library.load()
        yield library


def first(library, query, prefix=""):
    return [hit.page.title for hit in library.search(query, 1, prefix).hits]


async def test_meaning_finds_a_page_that_shares_no_word(options_for, embedder):
    async with opened(options_for(FILES, semantic=True)) as library:
        assert first(library, "feeding a puppy") == ["Pets"]
        assert first(library, "feeding a puppy", "/money") != ["Pets"]
        assert first(library, "--xq-zed") == ["Flags"]
        assert library.search("orbital mechanics of Jupiter", 5).weak


async def test_search_is_lexical_until_the_vectors_are_ready(options_for, embedder, monkeypatch):
    release, embed = threading.Event(), embedder.Embedder.embed
    monkeypatch.setattr(embedder.Embedder, "embed", lambda *a: release.wait() and embed(*a))
    async with opened(options_for(FILES, semantic=True), one_shot=False) as library:
        assert (first(library, "invoices"), first(library, "puppy")) == (["Billing"], [])
        release.set()
        library.semantic.wait()
        assert first(library, "puppy") == ["Pets"]


async def test_only_changed_text_is_embedded_again(options_for, embedder, monkeypatch):
    async with opened(options_for(FILES, semantic=True)):
        pass
    texts, embed = [], embedder.Embedder.embed
    monkeypatch.setattr(embedder.Embedder, "embed", lambda e, t: texts.append(t) or embed(e, t))
    options = options_for(FILES, semantic=True)
    async with opened(options) as library:
        (options.docs / "sky.md").write_text("Planets circle stars.")
        library.refresh()
        library.semantic.wait()
        assert [text for text in texts if ": " in text] == ["Sky: Planets circle stars."]
        assert first(library, "astronomy") == ["Sky"]


async def test_a_local_model_works_with_an_unwritable_cache(options_for, embedder, tmp_path):
    model = tmp_path / "model"
    model.mkdir()
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        file = Path(hf_hub_download(MODEL, name, local_files_only=True))
        (model / file.name).symlink_to(file)
    options = options_for(FILES, semantic=True, semantic_model=str(model))
    options.cache_dir.write_text("a file in the directory's place")
    async with opened(options) as library:
        assert first(library, "feeding a puppy") == ["Pets"]


async def test_a_broken_model_leaves_search_lexical(options_for, embedder, tmp_path, caplog):
    options = options_for(FILES, semantic=True, semantic_model=str(tmp_path))
    with pytest.raises(SetupError, match=r"needs a tokenizer\.json and a model\.onnx"):
        Library(options)
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("garbage")
    async with opened(options) as library:
        assert first(library, "invoices") == ["Billing"]
    assert "Search stays lexical" in caplog.text


def test_a_missing_extra_is_named(options_for, monkeypatch):
    monkeypatch.delitem(sys.modules, "fanlight.content.search.semantic", raising=False)
    monkeypatch.setitem(sys.modules, "numpy", None)
    with pytest.raises(SetupError, match="needs the `semantic` extra"):
        Library(options_for(FILES, semantic=True))


def test_a_card_changes_the_vectors_and_their_cache(embedder, tmp_path):
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        file = Path(hf_hub_download(MODEL, name, local_files_only=True))
        (tmp_path / file.name).symlink_to(file)
    plain = embedder.Embedder(str(tmp_path))
    write_files(tmp_path, {"README.md": 'Start with "query: " or "passage: ".'})
    prefixed = embedder.Embedder(str(tmp_path))
    assert (prefixed.query("dogs") == plain.query("query: dogs")).all()
    assert (prefixed.embed("dogs") == plain.embed("passage: dogs")).all()
    pooling = {"1_Pooling/config.json": '{"pooling_mode_cls_token": true}'}
    write_files(tmp_path, pooling | {"sentence_bert_config.json": '{"max_seq_length": 8}'})
    first_token = embedder.Embedder(str(tmp_path))
    assert first_token.embed("dogs") @ prefixed.embed("dogs") < 0.9
    assert (first_token.embed("a " * 9) == first_token.embed("a " * 9 + "dogs")).all()
    assert len({plain.digest, prefixed.digest, first_token.digest}) == 3
    assert first_token.floor > plain.floor + 0.3


async def test_vectors_after_edits_are_those_of_a_fresh_start(options_for, embedder, tmp_path):
    def ranked(library):
        library.semantic.wait()
        found = [library.search(query, 5).hits for query in ("feeding a puppy", "astronomy")]
        return [[(hit.page.title, hit.score) for hit in hits] for hits in found]

    parts = "".join(f"\n\n## Part {n}\n\nComet number {n} has a tail." for n in range(40))
    options = options_for(FILES | {"sky.md": f"# Sky{parts}"}, semantic=True)
    async with opened(options) as library:
        before = ranked(library)
        write_files(options.docs, {"pets.md": "# Pets\n\nKittens nap.", "a.md": "Planets orbit."})
        (options.docs / "money.md").unlink()
        library.refresh()
        async with opened(options.model_copy(update={"cache_dir": tmp_path / "new"})) as fresh:
            assert before != ranked(library) == ranked(fresh)
