"""Turn pages into the entries of the index, and write those."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import cast

from tantivy import Document, Index, IndexWriter, Query, Searcher

from ..languages import base_of
from ..pages.page import Page
from ..progress import Progress
from ..threads import meanwhile
from .living import LivingSearcher
from .passages import chunks, heading_at, trails, words_of
from .schema import SCHEMA
from .terms import STEMS, WORDS, indexed, native

_WRITER_BYTES = 64_000_000
_QUEUED_CHARS = 24_000_000


class IndexFiles:
    """The index of pages and that of chunks, in a directory or else in memory."""

    def __init__(self, directory: Path | None = None) -> None:
        self._whole, self._parts = (
            _open(directory and directory / name) for name in ("pages", "chunks")
        )

    def write(self, added: Sequence[Page], removed: Collection[int], progress: Progress) -> None:
        """`removed` holds keys, which go before anything is added."""
        if not added and not removed:
            return
        # One thread each: with more, pages that rank alike would come in an order of chance.
        page_writer, chunk_writer = (i.writer(_WRITER_BYTES, 1) for i in (self._whole, self._parts))
        for key in removed:
            for writer in (page_writer, chunk_writer):
                writer.delete_documents_by_query(Query.term_query(SCHEMA, "key", key))
        with progress.stage("indexing", len(added)):
            queued = 0
            for page in added:
                # The slower writer would let 10,000 whole pages queue up. A commit waits for it.
                if (queued := queued + len(page.document.text)) > _QUEUED_CHARS:
                    page_writer.commit()
                    queued = 0
                page_entry, chunk_entries = _entries(page)
                page_writer.add_document(page_entry)
                for entry in chunk_entries:
                    chunk_writer.add_document(entry)
                progress.advance()
            with meanwhile(partial(_commit, chunk_writer, self._parts)):
                _commit(page_writer, self._whole)

    def searchers(self, *, has_ghosts: bool = False) -> list[Searcher]:
        found = [self._whole.searcher(), self._parts.searcher()]
        return [cast(Searcher, LivingSearcher(each)) for each in found] if has_ghosts else found


def _open(directory: Path | None) -> Index:
    if directory:
        directory.mkdir(exist_ok=True)
    index = Index(SCHEMA, path=str(directory) if directory else None)
    index.config_reader(reload_policy="manual")
    index.register_tokenizer("stems", STEMS)
    index.register_tokenizer("words", WORDS)
    return index


def _commit(writer: IndexWriter, index: Index) -> None:
    writer.commit()
    writer.wait_merging_threads()
    index.reload()


def _entries(page: Page) -> tuple[Document, list[Document]]:
    routes = list(accumulate(f"{part}/" for part in page.route_path.split("/")))[1:]

    def entry(**fields: str) -> Document:
        made = Document(under=routes, **fields)
        made.add_integer("key", page.key)
        return made

    document, front, language = page.document, page.document.front, base_of(page.language)
    title, native_title = indexed(page.title), native(page.title, language)
    about = indexed(" ; ".join((front.description, *front.keywords, *front.aliases)))
    headings = {at: indexed(" ; ".join(trail)) for at, trail in trails(document).items()}
    entries, bodies, natives = [], [], [native_title]
    for start, end in chunks(document):
        bodies.append(indexed(words := words_of(document, start, end)))
        natives.append(native(words, language))
        context = headings[heading_at(document, start)] if start else about
        entries.append(
            entry(text=f"{title}\n{context}\n{bodies[-1]}\n{native_title} {natives[-1]}")
        )
        entries[-1].add_integer("span", start << 32 | end)
    names = f"{title}\n{indexed(page.route_path)}\n{about}"
    text = "\n".join((names, *bodies))
    return entry(
        title=f"{names}\n{native_title}", text="\n".join((text, *natives)), words=text
    ), entries
