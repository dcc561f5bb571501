"""Put together what `ask` returns: quotes, or a model's text with the passages that it cites."""

from dataclasses import dataclass

from fanlight.capabilities import Context
from fanlight.capabilities.calls.dispatch import Dispatcher

from ..search.answers import Quote, choose_quotes, numbered
from ..search.caveats import Caveats
from ..search.ranking import Ranking
from ..writing.checking import Checked, closed
from ..writing.evidence import Evidence
from ..writing.writer import Assignment, ModelWriter
from . import shapes
from .lookups import Lookups, reference_to, url_of

NOT_FOUND = "The documentation does not seem to cover this. Try search with other words."
_NEAREST = "These are the nearest passages, and may not answer the question."
_UNSUPPORTED = "Part of this answer rests on no passage of the documentation."
_NEAREST_PAGES = 3


@dataclass(frozen=True)
class Answering:
    """One question, with what search has found for it."""

    results: Ranking
    caveats: Caveats
    max_chars: int
    context: Context

    def quoted(self) -> shapes.Answer:
        is_weak = self.results.confidence != "high" or self.caveats.lacks_source
        lead = f"{self._notice} {_NEAREST}\n\n".lstrip() * is_weak
        if self.results.confidence == "none" or not (
            quotes := self._quotes(self.max_chars - len(lead))
        ):
            return self._declined(written=False)
        sources = list(map(self._source, quotes))
        return self._answer(lead + numbered(quotes), sources, weak=is_weak, written=False)

    def assignment(
        self, question: str, passage_chars: int, dispatcher: Dispatcher, **scope: str | None
    ) -> Assignment:
        """Gather what the model needs. It gets passages even where quotes would be declined."""
        evidence, call = Evidence[shapes.Source](), self.context.current
        pairs = ((self._source(quote), quote.cited) for quote in self._quotes(passage_chars))
        passages = evidence.add((source, url_of(source), text) for source, text in pairs)

        def stream(text: str) -> None:
            # A hook or an outer call may yet change the answer, and the text must not outrun it.
            if call and not (dispatcher.hooks or call.parent):
                for listener in call.listeners:
                    listener.on_text(call, text)

        prompt = "\n\n".join(filter(None, (passages, self._notice, question)))
        tools = Lookups(dispatcher.registry, self.context, evidence, **scope)
        return Assignment(prompt, evidence, tools, self.max_chars * 3 // 4, stream)

    async def written(
        self, writer: ModelWriter, assignment: Assignment, fallback: shapes.Answer
    ) -> shapes.Answer:
        if (checked := await writer.write(assignment, self.context)) is None:
            return fallback
        if not checked.cited:
            return self._declined(written=True)
        sources = [assignment.evidence.sources[number - 1] for number in checked.cited]
        is_weak = checked.has_invented or self.caveats.lacks_source
        return self._answer(
            self._with_references(checked, sources), sources, weak=is_weak, written=True
        )

    @property
    def _notice(self) -> str:
        return self.caveats.text[: self.max_chars // 2]

    def _with_references(self, checked: Checked, sources: list[shapes.Source]) -> str:
        """Follow the text with any warning and with its sources, as far as there is room."""
        text = closed(checked.text)[: self.max_chars]
        warnings = self._notice * self.caveats.lacks_source, _UNSUPPORTED * checked.has_invented
        references = (f"[{n}] {reference_to(source)}" for n, source in enumerate(sources, 1))
        for line in filter(None, (*warnings, *references)):
            if len(longer := f"{text}\n\n{line}") <= self.max_chars:
                text = longer
        return text

    def _quotes(self, max_chars: int) -> list[Quote]:
        return choose_quotes(self.results, self.context.base_url, max_chars)

    def _source(self, quote: Quote) -> shapes.Source:
        page = shapes.page_of(quote.page, self.context.base_url)
        return shapes.cited(page, shapes.section_of(quote.page, quote.heading), quote.text)

    def _declined(self, *, written: bool) -> shapes.Answer:
        answer = self._answer(f"{NOT_FOUND} {self._notice}".strip(), [], weak=True, written=written)
        hits = self.results.hits[:_NEAREST_PAGES]
        nearest = [shapes.page_of(hit.page, self.context.base_url) for hit in hits]
        return {**answer, "nearest": nearest} if nearest else answer

    def _answer(
        self, text: str, sources: list[shapes.Source], *, weak: bool, written: bool
    ) -> shapes.Answer:
        answer: shapes.Answer = {
            "found": bool(sources),
            "answer": text,
            "sources": sources,
            "missing": self.results.missing,
            "weak": weak,
            "written": written,
        }
        return {**answer, "notice": self._notice} if weak and self._notice else answer
