"""The `ask` capability. Its docstring is what a model reads."""

from typing import Annotated, Any

from pydantic import Field

from fanlight.capabilities import Capability, Context, capability, inject
from fanlight.capabilities.calls.threads import quick_if

from ..docs import Docs
from ..search.answers import PAGES, choose_quotes, compose
from . import names, shapes
from .arguments import Language, OptionalText, is_quick_search, language_tag
from .question_log import QuestionLog
from .shapes import page_of, section_of


def ask_capability(max_chars: int) -> Capability[..., Any]:
    """Make `ask`, whose schema depends on a setting."""

    @capability(name=names.ASK, read_only=True)
    @quick_if(is_quick_search)
    def ask(
        question: Annotated[str, Field(min_length=1, max_length=max_chars)],
        prefix: OptionalText = None,
        language: Language = None,
        previous: Annotated[str | None, Field(max_length=max_chars)] = None,
        *,
        docs: Docs = inject(),
        questions: QuestionLog = inject(),
        context: Context = inject(),
    ) -> shapes.Answer:
        """Answer a question with exact quotes from the documentation, each cited to its section.

        Use it for a quick answer in one call; use search and read to study a topic. Nothing is
        generated. `found` is false when the docs do not cover the question. `missing` lists the
        question's key words that no page holds.

        Args:
            question: One question, in plain words. It may come with its story or pasted output.
            prefix: Answer only from the pages under this route.
            language: Quote translations in this language, such as `de`, and not in the question's.
            previous: The earlier question, if this one follows it up.
        """
        results = docs.search(question, PAGES, prefix or "", language_tag(language), previous or "")
        questions.record(names.ASK, results)
        quotes = choose_quotes(results, context.base_url)
        sources: list[shapes.Source] = [
            {
                **page_of(quote.page, context.base_url),
                "url": quote.url,
                "quote": quote.text,
                "section": section_of(quote.page, quote.heading),
            }
            for quote in quotes
        ]
        for source, quote in zip(sources, quotes, strict=True):
            if quote.published_url:
                source["publishedUrl"] = quote.published_url
        return {
            "found": bool(quotes),
            "answer": compose(quotes, results.missing),
            "sources": sources,
            "missing": results.missing,
        }

    return ask
