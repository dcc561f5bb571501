import os
import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from fanlight.capabilities.errors import SetupError
from fanlight.content.search.embeddings.embedder import Embedder
from support.paths import write_files

MODEL = "Xenova/all-MiniLM-L6-v2"
FILES = {
    "pets.md": "# Pets\n\nDogs and cats need daily meals and fresh water.",
    "money.md": "# Billing\n\nInvoices are charged to your credit card each month.",
    "flags.md": "# Flags\n\nPass `--xq-zed` to the command.",
}


@pytest.fixture(scope="module")
def onnx():
    """The default embedder's class, once its model is on disk. In CI, a lack of it is a failure."""
    try:
        from fanlight.content.search.embeddings.onnx import OnnxEmbedder

        OnnxEmbedder(MODEL).embed(["A test"])
    except Exception as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no embedding model: {error}")
    return OnnxEmbedder


class Noting:
    """An operator's own embedder, which notes each batch of passages, and can be held back."""

    identity = "noting"

    def __init__(self, model):
        self.model, self.batches, self.may_run = model, [], threading.Event()
        self.may_run.set()

    def embed(self, texts, *, as_queries=False):
        self.may_run.wait()
        if ": " in texts[0]:
            self.batches.append(list(texts))
        return [vector.tolist() for vector in self.model.embed(texts, as_queries=as_queries)]


@pytest.fixture
def embedded(served):
    def open_and_wait(options, **more):
        site = served(options, **more)
        site.service.semantic.wait()
        return site

    return open_and_wait


def local_model(folder):
    folder.mkdir(exist_ok=True)
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        file = Path(hf_hub_download(MODEL, name, local_files_only=True))
        (folder / file.name).symlink_to(file)
    return str(folder)


def test_meaning_finds_a_page_that_shares_no_word(options_for, embedded, onnx):
    site = embedded(options_for(FILES, semantic=True))
    assert site.search("feeding a puppy", limit=1) == ["pets.md"]
    assert "pets.md" not in site.search("feeding a puppy", prefix="/money")
    assert site.search("--xq-zed", limit=1) == ["flags.md"]
    assert site.call("search", query="orbital mechanics of Jupiter")["weak"]


def test_search_is_lexical_until_the_vectors_are_ready(served, options_for, onnx):
    own = Noting(onnx(MODEL))
    own.may_run.clear()
    site = served(options_for(FILES), services={Embedder: own})
    assert (site.search("invoices"), site.search("puppy")) == (["money.md"], [])
    own.may_run.set()
    site.service.semantic.wait()
    assert site.search("puppy", limit=1) == ["pets.md"]


def test_text_is_embedded_in_batches_and_only_once(options_for, embedded, onnx):
    own, options = Noting(onnx(MODEL)), options_for(FILES)
    embedded(options_for(FILES), services={Embedder: own})
    site = embedded(options, services={Embedder: own})
    (options.docs / "sky.md").write_text("Planets circle stars.")
    site.refresh()
    site.service.semantic.wait()
    assert (len(own.batches[0]), own.batches[1:]) == (3, [["Sky: Planets circle stars."]])
    assert site.search("astronomy", limit=1) == ["sky.md"]


@pytest.mark.parametrize("whole", [False, True], ids=["a row", "the file"])
def test_a_damaged_vector_is_embedded_again(options_for, embedded, onnx, whole):
    own, options = Noting(onnx(MODEL)), options_for({"pets.md": FILES["pets.md"]})
    embedded(options, services={Embedder: own})
    (file,) = options.cache_dir.rglob("*.sqlite")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE vectors SET vector = zeroblob(length(vector))")
    if whole:
        file.write_bytes(b"\xc1" * 5000)
    site = embedded(options, services={Embedder: own})
    assert (site.search("feeding a puppy"), len(own.batches)) == (["pets.md"], 2)


def test_a_local_model_works_with_an_unwritable_cache(options_for, embedded, onnx, tmp_path):
    options = options_for(FILES, semantic=True, semantic_model=local_model(tmp_path / "model"))
    options.cache_dir.write_text("a file in the directory's place")
    assert embedded(options).search("feeding a puppy", limit=1) == ["pets.md"]


def test_a_broken_model_leaves_search_lexical(options_for, embedded, onnx, tmp_path, caplog):
    options = options_for(FILES, semantic=True, semantic_model=str(tmp_path))
    with pytest.raises(SetupError, match=r"needs a tokenizer\.json and a model\.onnx"):
        embedded(options)
    write_files(tmp_path, dict.fromkeys(["tokenizer.json", "model.onnx"], "garbage"))
    assert embedded(options).search("invoices") == ["money.md"]
    assert "Search stays lexical" in caplog.text


def test_a_missing_extra_is_named(load, monkeypatch):
    monkeypatch.delitem(sys.modules, "fanlight.content.search.embeddings.onnx", raising=False)
    monkeypatch.setitem(sys.modules, "numpy", None)
    with pytest.raises(SetupError, match="needs the `semantic` extra"):
        load(FILES, semantic=True)


def test_a_card_changes_the_vectors_and_their_cache(onnx, tmp_path):
    def vector(embedder, text, **options):
        return embedder.embed([text], **options)[0]

    plain = onnx(local_model(tmp_path))
    identities = {plain.identity}
    write_files(tmp_path, {"README.md": 'Start with "query: " or "passage: ".'})
    prefixed = onnx(str(tmp_path))
    assert (vector(prefixed, "dogs", as_queries=True) == vector(plain, "query: dogs")).all()
    assert (vector(prefixed, "dogs") == vector(plain, "passage: dogs")).all()
    pooling = {"1_Pooling/config.json": '{"pooling_mode_cls_token": true}'}
    write_files(tmp_path, pooling | {"sentence_bert_config.json": '{"max_seq_length": 8}'})
    first_token = onnx(str(tmp_path))
    assert vector(first_token, "dogs") @ vector(prefixed, "dogs") < 0.9
    assert (vector(first_token, "a " * 9) == vector(first_token, "a " * 9 + "dogs")).all()
    assert len(identities | {prefixed.identity, first_token.identity}) == 3


def test_a_model_whose_vectors_all_lie_close_still_finds_a_query_weak(
    options_for, embedded, onnx, tmp_path
):
    model = local_model(tmp_path / "model")
    write_files(Path(model), {"1_Pooling/config.json": '{"pooling_mode_cls_token": true}'})
    site = embedded(options_for(FILES, semantic=True, semantic_model=model))
    assert site.call("search", query="orbital mechanics of Jupiter")["weak"]


def test_vectors_after_edits_are_those_of_a_fresh_start(options_for, embedded, onnx, tmp_path):
    def ranked(site):
        site.service.semantic.wait()
        return [site.call("search", query=query) for query in ("feeding a puppy", "astronomy")]

    parts = "".join(f"\n\n## Part {n}\n\nComet number {n} has a tail." for n in range(40))
    options = options_for(FILES | {"sky.md": f"# Sky{parts}"}, semantic=True)
    site = embedded(options)
    before = ranked(site)
    write_files(options.docs, {"pets.md": "# Pets\n\nKittens nap.", "a.md": "Planets orbit."})
    (options.docs / "money.md").unlink()
    site.refresh()
    fresh = embedded(options.model_copy(update={"cache_dir": tmp_path / "new"}))
    assert before != ranked(site) == ranked(fresh)
