"""The default search engine: tantivy, inside this process."""

import json
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tantivy
from tantivy import Occur

from ...text.terms import STEMS, WORDS
from ...threads import in_background
from .base import Clause, Entry, Field, Found, Query, Results

_WRITER_BYTES = 64_000_000
_QUEUED_CHARS = 24_000_000
_PAGES, _PASSAGES = "pages", "passages"
"""The two lie in separate indexes, so that each has its own BM25 statistics."""


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_integer_field("span", fast=True)
    for name in ("routes", "names"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    for name in ("title", "text", "passage"):
        builder.add_text_field(name, tokenizer_name="stems")
    builder.add_text_field("words", tokenizer_name="words", index_option="freq")
    return builder.build()


_SCHEMA = _schema()


class TantivyRetriever:
    """Keeps each source's index in files that every worker maps."""

    def write(self, folder: Path, added: Iterable[Entry], removed: Collection[int]) -> None:
        # One thread each: with more, pages that rank alike would come in an order of chance.
        pages, passages = (_index(folder / n).writer(_WRITER_BYTES, 1) for n in (_PAGES, _PASSAGES))
        for writer in (pages, passages) if removed else ():
            writer.delete_documents_by_query(_any_term("key", removed))
        queued = 0
        for key, routes, title, text, words, names, own_passages in added:
            # The slower writer would let 10,000 whole pages queue up. A commit waits for it.
            if (queued := queued + len(words)) > _QUEUED_CHARS:
                pages.commit()
                queued = 0
            document = _document(key, routes)
            for field, value in ("title", title), ("text", text), ("words", words):
                document.add_text(field, value)
            for name in names:
                document.add_text("names", name)
            pages.add_document(document)
            for start, end, passage in own_passages:
                document = _document(key, routes)
                document.add_text("passage", passage)
                document.add_integer("span", start << 32 | end)
                passages.add_document(document)
        beside = in_background(partial(_finish, passages))
        try:
            _finish(pages)
        finally:
            beside.result()

    def open(self, folders: Sequence[Path]) -> "TantivySearcher":
        return TantivySearcher(
            *(_Joined([f / name for f in folders]) for name in (_PAGES, _PASSAGES))
        )


class _Joined:
    """Opens the segments of several indexes as one, so that all sources are scored alike."""

    def __init__(self, folders: Sequence[Path]) -> None:
        metas = [json.loads((folder / "meta.json").read_bytes()) for folder in folders]
        segments = [segment for meta in metas for segment in meta["segments"]]
        self.has_deletions = any(segment["deletes"] for segment in segments)
        # An open index has mapped all of its files, so the links are needed only for a moment.
        with _scratch_folder(folders[0]) as joined:
            for file in (file for folder in folders for file in folder.glob("[0-9a-f]*.*")):
                Path(joined, file.name).symlink_to(file.absolute())
            Path(joined, "meta.json").write_text(json.dumps(metas[0] | {"segments": segments}))
            self.searcher: Any = _index(Path(joined)).searcher()


class TantivySearcher:
    """Turns queries into tantivy's own."""

    def __init__(self, pages: _Joined, passages: _Joined) -> None:
        self._pages, self._passages = pages, passages
        self.passage_count: int = passages.searcher.num_docs

    def search(self, queries: Sequence[Query]) -> list[Results]:
        return list(map(self._search, queries))

    def count(self, terms: Sequence[tuple[Field, str]]) -> list[int]:
        counts = []
        for field, term in terms:
            index = self._passages if field == "passage" else self._pages
            count = index.searcher.doc_freq(field, term)
            if count and index.has_deletions:  # Their words must not pass for known.
                holding = tantivy.Query.term_query(_SCHEMA, field, term, "basic")
                count = index.searcher.search(holding, 1).count
            counts.append(count)
        return counts

    def complete(self, field: Field, prefixes: Sequence[str], limit: int) -> list[list[str]]:
        living = tantivy.Query.all_query() if self._pages.has_deletions else None
        find = self._pages.searcher.terms_with_prefix
        return [[term for term, _ in find(field, prefix, living, limit)] for prefix in prefixes]

    def _search(self, query: Query) -> Results:
        if not query.clauses:
            return Results([], 0)
        whole = tantivy.Query.boolean_query([(Occur.Should, _clause(c)) for c in query.clauses])
        if "/" not in query.prefixes:
            whole = _filtered(whole, "routes", [*chain(*map(self._routes, query.prefixes))])
        if query.keys is not None:
            whole = _filtered(whole, "key", query.keys)
        of_pages = query.clauses[0].field != "passage"
        searcher = (self._pages if of_pages else self._passages).searcher
        result = searcher.search(whole, max(query.limit, 1), count=of_pages)
        if not (hits := result.hits):
            return Results([], 0)
        scores, addresses = zip(*hits, strict=True)
        keys = searcher.fast_field_values("key", addresses)
        if of_pages:
            return Results(list(map(Found, scores, keys)), result.count)
        spans = searcher.fast_field_values("span", addresses)
        starts, ends = [span >> 32 for span in spans], [span & 0xFFFF_FFFF for span in spans]
        return Results(list(map(Found, scores, keys, starts, ends)), 0)

    def _routes(self, prefix: str) -> list[str]:
        if prefix.endswith("/"):
            return [prefix]
        return [route for route, _ in self._pages.searcher.terms_with_prefix("routes", prefix)]


def _scratch_folder(index: Path) -> TemporaryDirectory[str]:
    """Make a temporary folder: the system's, or one in the cache if only that can be written."""
    # A thread of tantivy's may put a lock file there while it is being deleted.
    try:
        return TemporaryDirectory(prefix="fanlight-index-", ignore_cleanup_errors=True)
    except OSError:
        return TemporaryDirectory(dir=index.parents[2], ignore_cleanup_errors=True)


def _index(folder: Path) -> tantivy.Index:
    folder.mkdir(parents=True, exist_ok=True)
    index = tantivy.Index(_SCHEMA, path=str(folder))
    index.config_reader(reload_policy="manual")
    index.register_tokenizer("stems", STEMS)
    index.register_tokenizer("words", WORDS)
    return index


def _document(key: int, routes: list[str]) -> tantivy.Document:
    # Given the fields as arguments, it would try each value as every other type first.
    document = tantivy.Document()
    document.add_integer("key", key)
    for route in routes:
        document.add_text("routes", route)
    return document


def _finish(writer: tantivy.IndexWriter) -> None:
    writer.commit()
    writer.wait_merging_threads()


def _clause(clause: Clause) -> tantivy.Query:
    field, phrases, weight, slop = clause
    if len(phrases) == 1:
        best = _phrase(field, phrases[0], slop)
    else:
        best = tantivy.Query.disjunction_max_query([_phrase(field, p, slop) for p in phrases])
    return tantivy.Query.boost_query(best, weight)


def _phrase(field: Field, terms: Sequence[str], slop: int) -> tantivy.Query:
    if len(terms) == 1:
        return tantivy.Query.term_query(_SCHEMA, field, terms[0], "freq")
    return tantivy.Query.phrase_query(_SCHEMA, field, list(terms), slop)


def _any_term(field: str, values: Collection[object]) -> tantivy.Query:
    return tantivy.Query.term_set_query(_SCHEMA, field, list(values))


def _filtered(query: tantivy.Query, field: str, values: Collection[object]) -> tantivy.Query:
    unscored = tantivy.Query.const_score_query(_any_term(field, values), 0.0)
    return tantivy.Query.boolean_query([(Occur.Must, query), (Occur.Must, unscored)])
