"""Turn a page into the texts that are indexed."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from ..pages.documents import Document
from ..pages.page import Loaded, Location, Page
from ..problems import Attempt
from ..progress import Progress
from ..text.languages import base_of
from ..text.terms import indexed, native
from .definitions import definitions_in, terms_of
from .passages import heading_at, passage_spans, trails, words_of
from .retrievers.base import Entry

_LINK_CHARS = 500


def entries_of(
    pages: Iterable[Page],
    load: Callable[[Location], Loaded],
    on_error: Callable[[Page, str], object],
    progress: Progress,
) -> Iterator[Entry]:
    """Yield each page's entry. A page that cannot be indexed stops no other."""
    for page in pages:
        document, _ = load(page.location)
        with Attempt() as attempt:
            entry = entry_of(page, document)
        if attempt.error:
            on_error(page, attempt.error)
        else:
            yield entry
        progress.advance()


def entry_of(page: Page, document: Document) -> Entry:
    """Make a page's entry. Each passage is indexed with the title and the headings above it."""
    front, language = document.front, base_of(page.language)
    title, native_title = indexed(page.title), native(page.title, language)
    about = indexed(" ; ".join((front.description, *front.keywords, *front.aliases)))
    headings = {at: indexed(" ; ".join(trail)) for at, trail in trails(document).items()}
    passages, bodies, natives = [], [], [native_title]
    for start, end in passage_spans(document):
        words = words_of(document, start, end)
        bodies.append(indexed(words))
        natives.append(native(words, language))
        context = headings[heading_at(document, start)] if start else about
        text = f"{title}\n{context}\n{bodies[-1]}\n{native_title} {natives[-1]}"
        passages.append((start, end, text))
    names = f"{title}\n{indexed(page.route_path)}\n{about}"
    words = "\n".join((names, *bodies))
    routes = list(accumulate(f"{part}/" for part in page.route_path.split("/")))[1:]
    text = "\n".join((words, *natives))
    exact = {term for found in definitions_in(page, document) for term in terms_of(found.name)}
    exact |= {link_term(link.target) for link in document.links if not link.embed}
    return Entry(page.key, routes, f"{names}\n{native_title}", text, words, sorted(exact), passages)


def link_term(target: str) -> str:
    """Return the term that finds the pages which hold a link."""
    return f"link {target[:_LINK_CHARS]}"
