"""Answer a question by quoting the passages that search finds."""

from dataclasses import dataclass

from ..formats.markdown.headings import Heading
from ..formats.markdown.plain import shorten
from ..index.passages import heading_at, words_of
from ..pages.page import Page
from ..search.excerpts import best_blocks, body_of
from ..search.ranking import Ranking

ANSWER_CHARS = 3000
NOT_FOUND = "The documentation does not seem to cover this. Try search with other words."

_QUOTE_CHARS, _SHORTEST_QUOTE, _MAX_QUOTES = 900, 200, 5
_WORTH_QUOTING = 0.5
"""Of the best passage's score."""


@dataclass(frozen=True, slots=True)
class Quote:
    page: Page
    heading: Heading | None
    url: str
    text: str
    """Exactly as in the page's text."""

    def cited(self, number: int) -> str:
        label = self.page.title
        if self.heading and self.heading.text != label:
            label += f" › {self.heading.text}"
        return f"[{number}] {shorten(label, 120)} ({self.url})\n\n{self.text}"


def choose_quotes(results: Ranking, base_url: str) -> list[Quote]:
    """The best passages that fit in one answer, or none if the docs do not cover the question."""
    if results.weak:
        return []
    candidates = [(hit.score + score, chunk) for hit in results.hits for score, chunk in hit.chunks]
    candidates.sort(key=lambda candidate: -candidate[0])
    quotes: list[Quote] = []
    room = ANSWER_CHARS
    for score, (page, start, end) in candidates:
        if len(quotes) == _MAX_QUOTES or (quotes and score < _WORTH_QUOTING * candidates[0][0]):
            break
        heading = heading_at(page.document, start)
        url = base_url + page.url_path + (f"#{heading.anchor}" if heading else "")
        limit = min(_QUOTE_CHARS, room - len(Quote(page, heading, url, "").cited(9)))
        if limit < _SHORTEST_QUOTE:
            break
        span = best_blocks(results.query, page.document, body_of(page.document, start, end), limit)
        text = page.text[span[0] : span[1]]
        if words_of(page.document, *span).strip() and all(text != q.text for q in quotes):
            quotes.append(Quote(page, heading, url, text))
            room -= len(quotes[-1].cited(9)) + 2
    return quotes


def compose(quotes: list[Quote]) -> str:
    return "\n\n".join(quote.cited(n) for n, quote in enumerate(quotes, 1)) or NOT_FOUND
